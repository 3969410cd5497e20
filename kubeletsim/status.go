package kubeletsim

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// status derives the pod's status, keeping the fields and conditions that others own.
func (w *worker) status(pod *corev1.Pod) corev1.PodStatus {
	status := pod.Status
	status.ObservedGeneration, status.Phase = pod.Generation, w.phase(pod)
	if status.StartTime == nil {
		status.StartTime = ptr.To(w.startTime)
	}
	if status.HostIP != w.hostIP && w.hostIP != "" {
		status.HostIP, status.HostIPs = w.hostIP, []corev1.HostIP{{IP: w.hostIP}}
	}
	if status.PodIP != w.podIP && w.podIP != "" {
		status.PodIP, status.PodIPs = w.podIP, []corev1.PodIP{{IP: w.podIP}}
	}
	all := make([]corev1.ContainerStatus, len(w.containers))
	for i := range all {
		w.containerStatus(pod, i, &all[i])
	}
	inits := len(pod.Spec.InitContainers)
	status.InitContainerStatuses, status.ContainerStatuses = nil, all[inits:]
	if inits > 0 {
		status.InitContainerStatuses = all[:inits:inits]
	}
	status.Conditions = w.conditions(pod, status.Phase)
	return status
}

func (w *worker) phase(pod *corev1.Pod) corev1.PodPhase {
	phase := corev1.PodRunning
	if w.stopped {
		phase = corev1.PodSucceeded
	}
	for i := len(pod.Spec.InitContainers); i < len(w.containers); i++ {
		switch c := &w.containers[i]; {
		case w.stopped && c.exitCode != 0:
			return corev1.PodFailed
		case c.state == waiting || c.state == lost:
			phase = corev1.PodPending
		}
	}
	return phase
}

func (w *worker) containerStatus(pod *corev1.Pod, i int, status *corev1.ContainerStatus) {
	c := &w.containers[i]
	spec, _ := containerAt(pod, i)
	*status = corev1.ContainerStatus{
		Name: spec.Name, Image: spec.Image, Ready: c.ready, Started: ptr.To(c.state == running), RestartCount: c.restarts, ContainerID: c.id,
		VolumeMounts: mountStatuses(spec),
	}
	if c.id != "" {
		status.ImageID, status.AllocatedResources, status.Resources = w.imageID(spec.Image), spec.Resources.Requests, &spec.Resources
	}
	switch c.state {
	case waiting:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
		if len(pod.Spec.InitContainers) > 0 {
			status.State.Waiting.Reason = "PodInitializing"
		}
	case running:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: c.startedAt}
	case exited:
		status.State.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: c.exitCode, Reason: "Completed", StartedAt: c.startedAt, FinishedAt: c.finishedAt, ContainerID: c.id,
		}
		if c.exitCode != 0 {
			status.State.Terminated.Reason = "Error"
		}
	case lost:
		status.State.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: c.exitCode, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated",
		}
	}
}

func mountStatuses(spec *corev1.Container) []corev1.VolumeMountStatus {
	var mounts []corev1.VolumeMountStatus
	for _, m := range spec.VolumeMounts {
		mount := corev1.VolumeMountStatus{Name: m.Name, MountPath: m.MountPath, ReadOnly: m.ReadOnly}
		if m.ReadOnly {
			mount.RecursiveReadOnly = ptr.To(corev1.RecursiveReadOnlyDisabled)
		}
		mounts = append(mounts, mount)
	}
	return mounts
}
