package kubeletsim

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// status derives the pod's status, keeping the fields and conditions that others own.
func (w *worker) status() corev1.PodStatus {
	status := w.pod.Status
	status.ObservedGeneration, status.Phase = w.pod.Generation, w.phase()
	if w.terminal() && w.stop.reason != "" {
		status.Reason, status.Message = w.stop.reason, w.stop.message
	}
	if status.StartTime == nil {
		status.StartTime = ptr.To(w.acceptedAt)
	}
	if status.HostIP != w.hostIP && w.hostIP != "" {
		status.HostIP, status.HostIPs = w.hostIP, []corev1.HostIP{{IP: w.hostIP}}
	}
	if status.PodIP != w.podIP {
		if status.PodIP, status.PodIPs = w.podIP, nil; w.podIP != "" {
			status.PodIPs = []corev1.PodIP{{IP: w.podIP}}
		}
	}
	all, inits := make([]corev1.ContainerStatus, len(w.containers)), len(w.pod.Spec.InitContainers)
	for i := range all {
		w.containerStatus(&w.containers[i], &all[i])
		var before []corev1.VolumeMountStatus
		if i >= inits && i-inits < len(status.ContainerStatuses) {
			before = status.ContainerStatuses[i-inits].VolumeMounts
		}
		all[i].VolumeMounts = mountStatuses(w.spec(&w.containers[i]), before)
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, all[inits:]
	if inits > 0 {
		status.InitContainerStatuses = all[:inits:inits]
	}
	if status.Conditions = w.conditions(); w.terminal() && w.stop.eviction != "" {
		w.markEvicted(&status)
	}
	return status
}

func (w *worker) terminal() bool { return w.stop != nil && w.stop.terminal }

// phase is the one that the status gives, which is not terminal until the sandbox is gone.
func (w *worker) phase() corev1.PodPhase {
	switch {
	case !w.terminal() || w.unlisted():
		return w.livePhase()
	case w.truePhase() == corev1.PodSucceeded:
		return corev1.PodSucceeded
	}
	return corev1.PodFailed
}

func (w *worker) livePhase() corev1.PodPhase {
	if slices.ContainsFunc(w.regulars(), func(c container) bool { return c.state == waiting }) ||
		!w.initialized() && w.containers[w.turn].role == initializer && w.containers[w.turn].state == running { // again, after a reboot
		return corev1.PodPending
	}
	return corev1.PodRunning
}

// truePhase is the one that the conditions go by.
func (w *worker) truePhase() corev1.PodPhase {
	switch phase := w.livePhase(); {
	case w.stop == nil || w.unlisted():
		return phase
	case w.stop.reason != "" || w.initFailed():
		return corev1.PodFailed
	case !w.stop.stopped || phase == corev1.PodPending:
		return phase
	case slices.ContainsFunc(w.regulars(), func(c container) bool { return c.exit.ExitCode != 0 }):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

func (c *container) seenReady() bool { return c.seenRunning() && c.ready || c.completed() }

func (w *worker) containerStatus(c *container, status *corev1.ContainerStatus) {
	spec := w.spec(c)
	*status = corev1.ContainerStatus{
		Name: spec.Name, Image: cmp.Or(c.ranImage, spec.Image), Ready: c.seenReady(), Started: ptr.To(c.seenRunning() && c.started),
		RestartCount: c.restarts, ContainerID: c.id, ImageID: c.imageID,
		LastTerminationState: corev1.ContainerState{Terminated: c.last},
	}
	if c.id != "" {
		status.AllocatedResources, status.Resources = spec.Resources.Requests, &spec.Resources
	}
	switch state := &status.State; {
	case c.seenRunning():
		state.Running = &corev1.ContainerStateRunning{StartedAt: c.startedAt}
	case c.shown != nil:
		state.Waiting = &corev1.ContainerStateWaiting{Reason: c.shown.reason, Message: c.shown.message}
		status.LastTerminationState.Terminated = c.exit
	case c.state == exited:
		state.Terminated = c.exit
	case w.terminal() && w.initialized():
		state.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: killedExitCode, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated",
		}
	case len(w.pod.Spec.InitContainers) > 0:
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	default:
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	}
}

func (w *worker) initialized() bool { return w.turn == len(w.pod.Spec.InitContainers) }

// mountStatuses returns those of the last status, if they are still right.
func mountStatuses(spec *corev1.Container, before []corev1.VolumeMountStatus) (mounts []corev1.VolumeMountStatus) {
	if slices.EqualFunc(spec.VolumeMounts, before, func(m corev1.VolumeMount, s corev1.VolumeMountStatus) bool {
		return m.Name == s.Name && m.MountPath == s.MountPath && m.ReadOnly == s.ReadOnly &&
			m.ReadOnly == (s.RecursiveReadOnly != nil) && (!m.ReadOnly || *s.RecursiveReadOnly == corev1.RecursiveReadOnlyDisabled)
	}) {
		return before
	}
	for _, m := range spec.VolumeMounts {
		mount := corev1.VolumeMountStatus{Name: m.Name, MountPath: m.MountPath, ReadOnly: m.ReadOnly}
		if m.ReadOnly {
			mount.RecursiveReadOnly = ptr.To(corev1.RecursiveReadOnlyDisabled)
		}
		mounts = append(mounts, mount)
	}
	return mounts
}
