package explain

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// collectionTime is the longest that the pods of a missing node stay.
const collectionTime = forecast.PodGCPeriod + forecast.NodeQuarantine

// terminating says why a deleted object is still there. It is never nil.
func (x *Explainer) terminating(obj kinds.Object) *cause {
	return x.once("terminating", obj, func() *cause {
		f := about(obj, "Terminating", "is terminating")
		causes := x.finalizers(obj)
		var delay time.Duration
		switch obj := obj.(type) {
		case *corev1.Pod:
			causes = append(causes, x.stopping(obj))
		case *corev1.Namespace:
			causes, delay = append(causes, x.contents(obj)...), forecast.NamespacePause
		}
		return cmp.Or(x.dueTo(f, causes...).plus(delay), f.root(unless("delete it again: it was stored as deleted, so nothing is at work on it")))
	})
}

// stopping says why a pod that is deleted, or were it deleted now, has not stopped.
func (x *Explainer) stopping(pod *corev1.Pod) *cause {
	node, collector := x.nodeNamed(pod.Spec.NodeName), x.stopped("pod-garbage-collector-controller")
	switch {
	case pod.DeletionTimestamp != nil && ptr.Deref(pod.DeletionGracePeriodSeconds, 1) == 0 && len(pod.Finalizers) > 0 && (podstate.Finished(pod) || node == nil):
		return nil
	case x.held(pod) != nil && pod.DeletionTimestamp != nil:
		return x.held(pod)
	case x.held(pod) != nil, pod.Spec.NodeName == "":
		return nil
	case node == nil && !x.entry(pod).Fixture:
		return cmp.Or(collector, nodeGone(pod).root(in(collectionTime)))
	}
	if down := x.kubeletDown(pod.Spec.NodeName); down != nil {
		if node != nil && nodestate.OutOfService(node) && collector == nil {
			return down.root(in(forecast.PodGCPeriod))
		}
		return down
	}
	return of(pod, "Stopping", "its containers have yet to stop").root(in(x.kubelets.Life(x.entry(pod), false).StopsIn))
}

// finalizers gives a cause for each of an object's, whether or not it has been deleted yet.
func (x *Explainer) finalizers(obj kinds.Object) (causes []*cause) {
	for _, name := range obj.GetFinalizers() {
		f := of(obj, "Finalizer", "the finalizer "+name+" holds it")
		var controller string
		var awaited []*cause
		switch name {
		case "batch.kubernetes.io/job-tracking":
			controller = "job-controller"
		case metav1.FinalizerOrphanDependents:
			controller = "garbage-collector-controller"
		case metav1.FinalizerDeleteDependents:
			controller, awaited = "garbage-collector-controller", x.dependents(obj)
		case "kubernetes.io/pvc-protection", "kubernetes.io/pv-protection":
			controller, awaited = "volume-protection-controller", x.protectors(obj)
		default:
			causes = append(causes, f.root(unless("have the finalizer's controller finish, or remove the finalizer")))
			continue
		}
		c := x.dueTo(f, append(awaited, x.stopped(controller))...)
		if _, isPod := obj.(*corev1.Pod); c == nil && (!isPod || podstate.Finished(obj.(*corev1.Pod))) {
			c = f.root(in(moment))
		}
		causes = append(causes, c)
	}
	return causes
}

// doomed says why an object that is or is about to be deleted will not go at once.
func (x *Explainer) doomed(obj kinds.Object) *cause {
	if obj.GetDeletionTimestamp() != nil {
		return x.terminating(obj)
	}
	if _, isClaim := obj.(*corev1.PersistentVolumeClaim); isClaim && len(obj.GetFinalizers()) == 1 {
		return nil // its pods go first
	}
	return x.once("doomed", obj, func() *cause {
		causes := x.finalizers(obj)
		if pod, isPod := obj.(*corev1.Pod); isPod && !podstate.Finished(pod) {
			causes = append(causes, x.stopping(pod))
		}
		return x.dueTo(about(obj, "WouldLinger", "would stay terminating"), causes...)
	})
}

func objectsOf(entries []*store.Entry) []kinds.Object {
	objects := make([]kinds.Object, len(entries))
	for i, e := range entries {
		objects[i] = e.Object
	}
	return store.Sort(objects)
}

func (x *Explainer) dependents(owner kinds.Object) (causes []*cause) {
	for _, obj := range objectsOf(x.engine.Store.Dependents(owner.GetUID())) {
		if slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.UID == owner.GetUID() && ptr.Deref(ref.BlockOwnerDeletion, false)
		}) {
			causes = append(causes, x.doomed(obj))
		}
	}
	return causes
}

// protectors returns the users of a claim, or the claim of a volume.
func (x *Explainer) protectors(obj kinds.Object) (causes []*cause) {
	var users []kinds.Object
	switch obj := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		for _, pod := range x.usersOf(obj) {
			users = append(users, pod)
		}
	case *corev1.PersistentVolume:
		if ref := obj.Spec.ClaimRef; ref != nil && x.storage.Claims.Get(store.Key{Namespace: ref.Namespace, Name: ref.Name}) != nil {
			users = append(users, x.storage.Claims.Get(store.Key{Namespace: ref.Namespace, Name: ref.Name}))
		}
	}
	for _, user := range users {
		causes = append(causes, x.user(user, "uses it"))
	}
	return causes
}

// user says why an object goes on using something.
func (x *Explainer) user(obj kinds.Object, how string) *cause {
	if obj.GetDeletionTimestamp() != nil {
		return x.terminating(obj)
	}
	return about(obj, "InUse", how).root(unless("delete what uses it"))
}

func (x *Explainer) contents(namespace *corev1.Namespace) (causes []*cause) {
	for _, name := range namespace.Spec.Finalizers {
		if name != corev1.FinalizerKubernetes {
			causes = append(causes, of(namespace, "Finalizer", "the finalizer "+string(name)+" holds it").root(unless("remove it from spec.finalizers")))
		}
	}
	if !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return causes
	}
	if stopped := x.stopped("namespace-controller"); stopped != nil {
		return append(causes, stopped)
	}
	var inside []*cause
	for _, resource := range x.resources() {
		for _, obj := range store.Sort(x.engine.Store.Table(resource).Select(store.Query{Namespace: namespace.Name})) {
			inside = append(inside, x.doomed(obj))
		}
	}
	emptying := of(namespace, "InProgress", "it is being emptied").root(in(moment))
	if lingering := x.dueTo(fact{}, inside...); lingering != nil {
		emptying = lingering
	}
	return append(causes, emptying)
}
