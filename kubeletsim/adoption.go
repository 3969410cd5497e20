package kubeletsim

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// adopt takes the pod up from what its status says, which for a fixture may be
// little. Scripts and back-offs count from now.
func (w *worker) adopt() {
	status := &w.pod.Status
	underWay := status.Phase == corev1.PodRunning || podstate.Ready(w.pod)
	reported := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses)
	for i := range w.containers {
		c := &w.containers[i]
		var s corev1.ContainerStatus
		if j := slices.IndexFunc(reported, func(s corev1.ContainerStatus) bool { return s.Name == w.spec(c).Name }); j >= 0 {
			s = reported[j]
		}
		switch {
		case underWay && c.role == initializer && (s.State.Terminated == nil || s.State.Terminated.ExitCode != 0):
			s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: w.acceptedAt, FinishedAt: w.acceptedAt}}
		case underWay && s.State == (corev1.ContainerState{}):
			s.State.Running = &corev1.ContainerStateRunning{}
		}
		w.adoptContainer(c, &s)
		if c.state != waiting {
			w.sandbox, w.mounts.done, w.probeEpoch = true, true, w.now.Add(probeOffset)
		}
	}
	if underWay {
		w.turn, w.sandbox = len(w.pod.Spec.InitContainers), true
	}
}

func (w *worker) adoptContainer(c *container, s *corev1.ContainerStatus) {
	c.restarts, c.last = s.RestartCount, s.LastTerminationState.Terminated
	switch state := s.State; {
	case state.Running != nil:
		c.state, c.startedAt = running, state.Running.StartedAt
		if c.startedAt.IsZero() {
			c.startedAt = w.acceptedAt
		}
		c.ready = c.role != initializer && (s.Ready || podstate.Ready(w.pod))
		c.started = c.ready || ptr.Deref(s.Started, false)
		if !c.ready {
			c.recheckAt = w.now.Add(recheckTime)
		}
	case state.Terminated != nil:
		c.state, c.exit = exited, state.Terminated
	case state.Waiting != nil && (c.last != nil || state.Waiting.Reason == crashLoopBackOff):
		c.state, c.exit, c.last = exited, cmp.Or(c.last, &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"}), nil
		if w.wantsStart(c) {
			c.failure = &failure{state.Waiting.Reason, state.Waiting.Message}
			c.shown = c.failure
		}
	default:
		return
	}
	c.id, c.imageID = cmp.Or(s.ContainerID, w.rand.Hex("containerd://")), cmp.Or(s.ImageID, w.imageID(c.image))
	c.ranImage, c.since = c.image, w.now
	if c.state == exited {
		c.endedAt = w.now
		if c.restarts > 0 {
			c.crashLoop = backOff{min(firstBackOff<<min(c.restarts-1, 5), maxBackOff), w.now}
		}
	}
}
