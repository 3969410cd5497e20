package apiserver

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

func (s *server) delete(req *engine.Request) (kinds.Object, error) {
	if err := s.admission.Delete(req.Resource, req.Name); err != nil {
		return nil, err
	}
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	if err := checkDeletion(req, entry.Object); err != nil {
		return nil, err
	}
	if len(req.DryRun) == 0 {
		s.beginDeletion(req, entry)
	}
	return entry.Object, nil
}

func (s *server) deleteCollection(req *engine.Request) error {
	items, _, err := s.list(req)
	for i := 0; err == nil && i < len(items); i++ {
		one := *req
		one.Namespace, one.Name = items[i].GetNamespace(), items[i].GetName()
		_, err = s.delete(&one)
	}
	return err
}

func checkDeletion(req *engine.Request, obj kinds.Object) error {
	if errs := metavalidation.ValidateDeleteOptions(req.Delete); len(errs) > 0 {
		return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "DeleteOptions"}, "", errs)
	}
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
func (s *server) beginDeletion(req *engine.Request, entry *store.Entry) {
	table, old := s.table(req), entry.Object
	obj := req.Resource.Clone(old)
	obj.SetFinalizers(propagationFinalizers(old.GetFinalizers(), req.Delete))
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
	}

	// Watchers see a pod's last grace period before it goes, even when that is zero.
	changed := obj.GetDeletionTimestamp() != old.GetDeletionTimestamp() || !slices.Equal(obj.GetFinalizers(), old.GetFinalizers())
	if changed && (graceful || !released(obj)) {
		table.Put(obj, req.Cause)
	}
	if released(obj) {
		table.Remove(entry, req.Cause)
	} else if graceful {
		table.Release(entry)
	}
}

// setGracePeriod starts a pod's grace period, or shortens it.
func (s *server) setGracePeriod(pod, old *corev1.Pod, asked *int64) {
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

// propagationFinalizers returns the finalizers with the one that tells the
// garbage collector of the asked policy, if any is asked.
func propagationFinalizers(finalizers []string, opts *metav1.DeleteOptions) []string {
	policy := ptr.Deref(opts.PropagationPolicy, "")
	if orphan := opts.OrphanDependents; orphan != nil { //nolint:staticcheck // clients still send it
		if policy = metav1.DeletePropagationBackground; *orphan {
			policy = metav1.DeletePropagationOrphan
		}
	}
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
