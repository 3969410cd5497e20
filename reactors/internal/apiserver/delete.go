package apiserver

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// delete answers with the object while it lingers and, for most kinds, with a Status once it is gone.
func (s *Server) delete(req *engine.Request) (runtime.Object, error) {
	warnOfOrphans(req)
	obj, err := s.deleteOne(req)
	if err != nil || !released(obj) || strategyOf(req.Resource).has(returnsDeleted) {
		return obj, err
	}
	status := success(0)
	status.Details = &metav1.StatusDetails{Name: req.Name, Group: req.Resource.Group, Kind: req.Resource.Resource, UID: obj.GetUID()}
	return status, nil
}

func (s *Server) deleteOne(req *engine.Request) (kinds.Object, error) {
	if err := s.admission.Delete(req.Resource, req.Name); err != nil {
		return nil, err
	}
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	if err := checkPreconditions(req, entry.Object); err != nil {
		return nil, err
	}
	if _, err := s.mutate(&write{Request: req}, entry.Object); err != nil {
		return nil, err
	}
	if err := s.validate(req, nil, entry.Object); err != nil {
		return nil, err
	}
	return s.beginDeletion(req, entry), nil
}

// deleteCollection deletes what it can, and returns the first refusal.
func (s *Server) deleteCollection(req *engine.Request) (engine.Response, error) {
	warnOfOrphans(req)
	resp, err := s.list(req)
	for _, item := range resp.Items {
		one := *req
		one.Namespace, one.Name = item.GetNamespace(), item.GetName()
		_, refusal := s.deleteOne(&one)
		err = cmp.Or(err, refusal)
	}
	return resp, err
}

func warnOfOrphans(req *engine.Request) {
	if only[*batchv1.Job](req.Resource) && req.Delete.PropagationPolicy == nil && req.Delete.OrphanDependents == nil { //nolint:staticcheck // clients still send it
		req.Warnings = append(req.Warnings, "child pods are preserved by default when jobs are deleted; "+
			"set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning")
	}
}

func checkPreconditions(req *engine.Request, obj kinds.Object) error {
	var err error
	switch p := req.Delete.Preconditions; {
	case p == nil:
		return nil
	case p.UID != nil && *p.UID != obj.GetUID():
		err = fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s). "+
			"The object might have been deleted and then recreated", *p.UID, obj.GetUID())
	case p.ResourceVersion != nil && *p.ResourceVersion != obj.GetResourceVersion():
		err = fmt.Errorf("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). "+
			"The object might have been modified", *p.ResourceVersion, obj.GetResourceVersion())
	default:
		return nil
	}
	return apierrors.NewConflict(schema.GroupResource{Group: req.Resource.Group, Resource: req.Resource.Kind}, req.Name, err)
}

// beginDeletion marks an object as deleted, and removes it unless a grace period
// or a finalizer holds it.
func (s *Server) beginDeletion(req *engine.Request, entry *store.Entry) kinds.Object {
	table, old := s.table(req), entry.Object
	obj := kinds.Clone(old)
	if _, isEvent := obj.(*corev1.Event); !isEvent { // the garbage collector ignores them
		obj.SetFinalizers(propagationFinalizers(old.GetFinalizers(), propagation(req, old)))
	}
	if old.GetDeletionTimestamp() == nil {
		obj.SetDeletionTimestamp(ptr.To(s.engine.Timestamp()))
		obj.SetDeletionGracePeriodSeconds(ptr.To[int64](0))
		if old.GetGeneration() > 0 {
			obj.SetGeneration(old.GetGeneration() + 1)
		}
	}
	pod, graceful := obj.(*corev1.Pod)
	if graceful {
		s.setGracePeriod(pod, old.(*corev1.Pod), req.Delete.GracePeriodSeconds)
	} else if ns, ok := obj.(*corev1.Namespace); ok && old.GetDeletionTimestamp() == nil {
		ns.Status.Phase, ns.DeletionGracePeriodSeconds = corev1.NamespaceTerminating, nil
		if entry.Fixture && !s.apiOnly && len(ns.Spec.Finalizers) == 0 { // it is emptied like any other
			ns.Spec.Finalizers = []corev1.FinalizerName{corev1.FinalizerKubernetes}
		}
	} else if crd, ok := obj.(*kinds.CRD); ok && old.GetDeletionTimestamp() == nil {
		s.beginCleanUp(crd, old.GetGeneration())
	}
	if req.DryRun() {
		return obj
	}

	// Watchers see a pod's last grace period before it goes, even when that is zero.
	timed := obj.GetDeletionTimestamp() != old.GetDeletionTimestamp()
	if timed && graceful || !released(obj) && (timed || !slices.Equal(obj.GetFinalizers(), old.GetFinalizers())) {
		table.Put(obj, req.Cause)
	}
	if released(obj) {
		table.Remove(entry, req.Cause)
	} else if graceful {
		table.Release(entry)
	}
	return obj
}

// setGracePeriod starts a pod's grace period, or shortens it.
func (s *Server) setGracePeriod(pod, old *corev1.Pod, asked *int64) {
	const longest = 1 << 33 // seconds; keeps the arithmetic from overflowing
	period := min(longest, ptr.Deref(asked, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)))
	if period < 0 {
		period = 1
	}
	now := s.engine.Timestamp().Unix()
	deadline := now + period
	switch running := ptr.Deref(old.DeletionGracePeriodSeconds, 0); {
	case old.DeletionTimestamp == nil && (pod.Spec.NodeName == "" || podstate.Finished(pod)):
		return
	case old.DeletionTimestamp == nil:
	case asked == nil || period >= running:
		return
	default:
		if deadline = old.DeletionTimestamp.Unix() - running + period; deadline < now {
			deadline, period = now, min(period, 1)
		}
	}
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = ptr.To(metav1.Unix(deadline, 0)), &period
}

// propagation returns the policy that a deletion asks for, or else the kind's own. It is
// empty if that is the background policy, or if the object's finalizers say which it is.
func propagation(req *engine.Request, obj kinds.Object) metav1.DeletionPropagation {
	if orphan := req.Delete.OrphanDependents; orphan != nil && *orphan { //nolint:staticcheck // clients still send it
		return metav1.DeletePropagationOrphan
	} else if orphan != nil {
		return metav1.DeletePropagationBackground
	}
	if policy := req.Delete.PropagationPolicy; policy != nil {
		return *policy
	}
	_, isJob := obj.(*batchv1.Job)
	if _, isController := obj.(*corev1.ReplicationController); (isJob || isController) &&
		!slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents) {
		return metav1.DeletePropagationOrphan
	}
	return ""
}

// propagationFinalizers returns the finalizers with the one that tells the garbage collector of the policy.
func propagationFinalizers(finalizers []string, policy metav1.DeletionPropagation) []string {
	wanted := ""
	switch policy {
	case "":
		return finalizers
	case metav1.DeletePropagationOrphan:
		wanted = metav1.FinalizerOrphanDependents
	case metav1.DeletePropagationForeground:
		wanted = metav1.FinalizerDeleteDependents
	}
	finalizers = slices.DeleteFunc(slices.Clone(finalizers), func(f string) bool {
		return f != wanted && (f == metav1.FinalizerOrphanDependents || f == metav1.FinalizerDeleteDependents)
	})
	if wanted != "" && !slices.Contains(finalizers, wanted) {
		finalizers = append(finalizers, wanted)
	}
	return finalizers
}
