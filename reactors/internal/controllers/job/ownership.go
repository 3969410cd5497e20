package job

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

func tracked(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

// untracked returns a deep copy of the pod without the finalizer.
func untracked(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Finalizers = slices.DeleteFunc(pod.Finalizers, func(f string) bool { return f == batchv1.JobTrackingFinalizer })
	return pod
}

// untrack removes the finalizer from the pod as it is now.
func (c *controller) untrack(key store.Key) error {
	if pod := c.Pods.Get(key); pod != nil && tracked(pod) {
		return c.Client.Update(untracked(pod))
	}
	return nil
}

// claim has the Job release the pods that it no longer selects, and adopt the orphans that
// it does. A fixture cannot know a generated selector, so a Job that came without one
// keeps the pods that name it, and so does any Job the fixtures that it does not track.
func (c *controller) claim(job *batchv1.Job) (err error) {
	selector := c.Selectors.Of(store.KeyOf(job))
	if selector == nil || job.DeletionTimestamp != nil {
		return nil
	}
	disowned := func(pod *corev1.Pod) *corev1.Pod {
		pod = untracked(pod)
		pod.OwnerReferences = slices.DeleteFunc(pod.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == job.UID })
		return pod
	}
	for _, pod := range c.Pods.ControlledBy(job) {
		if !(*selector).Matches(labels.Set(pod.Labels)) && (tracked(pod) || !c.Pods.Entry(store.KeyOf(pod)).Fixture) {
			err = cmp.Or(err, c.Client.Update(disowned(pod)))
		}
	}
	for _, pod := range c.Pods.List(store.Query{Namespace: job.Namespace, Labels: *selector}) {
		if workload.Orphan(pod) {
			pod = disowned(pod)
			pod.OwnerReferences = append(pod.OwnerReferences, workload.ControllerRef(job))
			pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
			err = cmp.Or(err, c.Client.Update(pod))
		}
	}
	return err
}

func (c *controller) noteOrphan(pod *corev1.Pod) {
	if tracked(pod) {
		c.orphans.Add(store.KeyOf(pod))
	}
}

func (c *controller) syncOrphan(key store.Key) error {
	if pod := c.Pods.Get(key); pod == nil || c.awaited(pod) {
		return nil
	}
	return c.untrack(key)
}

// awaited reports whether some controller has yet to count the pod.
func (c *controller) awaited(pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return false
	}
	if ref.Kind != "Job" || cmp.Or(ref.APIVersion, "batch/v1") != "batch/v1" {
		return true
	}
	key := store.Key{Namespace: pod.Namespace, Name: ref.Name}
	job := c.jobs.Get(key)
	if job == nil || job.UID != ref.UID {
		return false
	}
	_, runs := c.get(key)
	// The pod of a fixture that cannot run is left alone until it is deleted.
	return runs || managedElsewhere(job) || jobstate.End(job) == nil && pod.DeletionTimestamp == nil
}
