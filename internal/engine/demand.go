package engine

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/jobstate"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// maxPods is the most that workloads may ask for. It keeps a slip of the keyboard from using up the machine's memory.
const maxPods = 500_000

// A demand is what the workloads ask for. One that is over the limit by itself gets no
// new pods, and the others go on. While those are over it together, none of them gets any.
type demand struct {
	pods      int64 // of the others
	oversized int   // counts workloads
	sources   []demandSource
}

type demandSource struct {
	resource *kinds.Resource
	relieved func()
}

// podsAskedBy returns how many pods a workload wants at once. A Deployment or a CronJob asks through what it makes.
func podsAskedBy(obj kinds.Object) int64 {
	var n int32
	switch w := obj.(type) {
	case *appsv1.ReplicaSet:
		n = ptr.Deref(w.Spec.Replicas, 1)
	case *corev1.ReplicationController:
		n = ptr.Deref(w.Spec.Replicas, 1)
	case *appsv1.StatefulSet:
		n = ptr.Deref(w.Spec.Replicas, 1)
	case *appsv1.DaemonSet:
		n = w.Status.DesiredNumberScheduled
	case *batchv1.Job:
		n = podsOfJob(w)
	}
	if n <= 0 || obj.GetDeletionTimestamp() != nil {
		return 0
	}
	return int64(n)
}

func podsOfJob(job *batchv1.Job) int32 {
	if jobstate.End(job) != nil || ptr.Deref(job.Spec.Suspend, false) || ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return 0
	}
	parallelism := ptr.Deref(job.Spec.Parallelism, 1)
	return min(parallelism, ptr.Deref(job.Spec.Completions, parallelism))
}

func (d *demand) count(obj kinds.Object, sign int) {
	if n := podsAskedBy(obj); n > maxPods {
		d.oversized += sign
	} else {
		d.pods += int64(sign) * n
	}
}

// LimitPods counts the workloads of a resource, whose controller runs, toward the limit on
// pods. It calls relieved when all workloads together have come back within that.
func (e *Engine) LimitPods(resource *kinds.Resource, relieved func()) {
	d, table := &e.demand, e.Store.Table(resource)
	if d.sources == nil {
		e.OnClose(func() { *d = demand{} })
	}
	d.sources = append(d.sources, demandSource{resource, relieved})
	for _, obj := range table.Select(store.Query{}) {
		d.count(obj, +1)
	}
	table.Subscribe(func(c store.Change) {
		wasOver := d.pods > maxPods
		d.count(c.Old, -1)
		if d.count(c.New, +1); wasOver && d.pods <= maxPods {
			for _, source := range d.sources {
				source.relieved()
			}
		}
	})
}

// CheckPodLimit returns why a workload may not have a new pod, and warns of that.
func (e *Engine) CheckPodLimit(workload kinds.Object) (err error) {
	switch {
	case e.demand.oversized > 0 && podsAskedBy(workload) > maxPods:
		err = fmt.Errorf("fakecluster simulates at most %d pods, and this workload asks for more", maxPods)
		e.WarnAbout(workload, "", err.Error())
	case e.demand.pods > maxPods:
		err = fmt.Errorf("fakecluster simulates at most %d pods, and the workloads together ask for more", maxPods)
		e.Warn(Warning{Message: err.Error()})
	}
	return err
}

// overLimit names the workload that asks for most, if the limit holds any back.
func (e *Engine) overLimit() error {
	if e.demand.oversized == 0 && e.demand.pods <= maxPods {
		return nil
	}
	var largest kinds.Object
	for _, source := range e.demand.sources {
		for _, obj := range store.Sort(e.Store.Table(source.resource).Select(store.Query{})) {
			if podsAskedBy(obj) > podsAskedBy(largest) {
				largest = obj
			}
		}
	}
	name := kinds.ForObject(largest).Describe(largest.GetNamespace(), largest.GetName())
	if owner := metav1.GetControllerOfNoCopy(largest); owner != nil {
		name = fmt.Sprintf("%s, of %s %s,", name, owner.Kind, owner.Name)
	}
	if e.demand.oversized > 0 {
		return fmt.Errorf("fakecluster: %s asks for %d pods, and the limit is %d: it gets no new pods until it is scaled down or deleted", name, podsAskedBy(largest), maxPods)
	}
	return fmt.Errorf("fakecluster: the workloads together ask for %d pods, and the limit is %d: none gets new pods until some are scaled down or deleted; %s asks for most, %d",
		e.demand.pods, maxPods, name, podsAskedBy(largest))
}
