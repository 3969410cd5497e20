package sim

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A PodState is a stage of a pod's life. Every pod is in exactly one. It is both
// an option of [Pod] and a [PodSelector].
type PodState string

// The states of a pod.
const (
	Pending     PodState = "Pending"     // not yet running, with or without a node
	Unready     PodState = "Unready"     // running, or of unknown phase, and not Ready
	Ready       PodState = "Ready"       // Ready and not terminating
	Terminating PodState = "Terminating" // deleted, whatever its phase
	Succeeded   PodState = "Succeeded"
	Failed      PodState = "Failed"
)

func stateOf(pod *corev1.Pod) PodState {
	switch phase := pod.Status.Phase; {
	case pod.DeletionTimestamp != nil:
		return Terminating
	case podstate.Finished(pod):
		return PodState(phase)
	case podstate.Ready(pod):
		return Ready
	case phase == corev1.PodRunning || phase == corev1.PodUnknown:
		return Unready
	}
	return Pending
}

func (s PodState) check() error {
	switch s {
	case Pending, Unready, Ready, Terminating, Succeeded, Failed:
		return nil
	}
	return fmt.Errorf("%q is not a PodState: use a constant such as sim.Ready", string(s))
}

func (s PodState) build(b *blueprint) error {
	if b.state = s; b.age == nil {
		b.age = new(time.Duration)
	}
	if err := s.check(); err != nil {
		return err
	}
	return b.only("a PodState", "Pod")
}

func (s PodState) narrow(*store.Query) error { return s.check() }

func (s PodState) matches(_ *store.Store, pod *corev1.Pod) bool { return stateOf(pod) == s }

// Pod returns a pod in the default namespace, with one container and the label app=name:
//
//	sim.Pod("a", sim.Ready, sim.OnNode("node-1"), sim.Age(time.Hour), sim.OwnedBy(replicaSet))
//
// With a state or an age it is a fixture, and has the status of a pod that has been
// in that state, or Pending, all its life. A Terminating one was Ready and has its
// grace period ahead; it stays so until it is deleted again, evicted or handed over.
func Pod(name string, opts ...ObjectOption) *corev1.Pod {
	b := newBlueprint("Pod", name, opts)
	pod := &corev1.Pod{ObjectMeta: b.meta, Spec: b.spec}
	if b.age != nil {
		setState(pod, cmp.Or(b.state, Pending))
	}
	return pod
}

func setState(pod *corev1.Pod, state PodState) {
	status, since := &pod.Status, pod.CreationTimestamp
	if status.Phase = corev1.PodPending; state == Pending && pod.Spec.NodeName == "" {
		return
	}
	main := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image, Ready: state == Ready || state == Terminating}
	switch state {
	case Pending:
		main.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case Succeeded:
		status.Phase, main.State.Terminated = corev1.PodSucceeded, &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: since, FinishedAt: since}
	case Failed:
		status.Phase, main.State.Terminated = corev1.PodFailed, &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, StartedAt: since, FinishedAt: since}
	default:
		status.Phase, main.State.Running = corev1.PodRunning, &corev1.ContainerStateRunning{StartedAt: since}
	}
	main.Started = ptr.To(main.State.Running != nil)
	ready := corev1.ConditionFalse
	if main.Ready {
		ready = corev1.ConditionTrue
	}
	status.StartTime, status.ContainerStatuses = &since, []corev1.ContainerStatus{main}
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: since},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: since},
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: since},
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: since},
	}
	if state == Terminating {
		const grace = corev1.DefaultTerminationGracePeriodSeconds
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = ptr.To(metav1.Unix(kinds.Epoch().Unix()+grace, 0)), ptr.To[int64](grace)
	}
}
