package safety

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// Forward finds a pod whose phase or restart counts go back.
func Forward(c invariant.Cluster, report func(invariant.Breach)) error {
	model.Follow(c.Engine, func(write *trace.Entry, old, now *corev1.Pod) {
		if old == nil || now == nil || model.Staged(write) {
			return
		}
		if message := cmp.Or(
			phaseBack(old, now),
			restartsBack(old.Status.InitContainerStatuses, now.Status.InitContainerStatuses),
			restartsBack(old.Status.ContainerStatuses, now.Status.ContainerStatuses),
		); message != "" {
			report(invariant.Breach{Write: *write, Object: now, Message: message})
		}
	})
	return nil
}

func phaseBack(old, now *corev1.Pod) string {
	from, to := old.Status.Phase, now.Status.Phase
	// After a reboot, a pod is Pending while its init containers run again.
	if from != to && (model.Finished(old) || from == corev1.PodRunning && to == corev1.PodPending && len(now.Spec.InitContainers) == 0) {
		return fmt.Sprintf("its phase went from %s to %s", from, cmp.Or(to, "none"))
	}
	return ""
}

func restartsBack(old, now []corev1.ContainerStatus) string {
	for i := range old {
		if before := &old[i]; before.RestartCount > 0 {
			for j := range now {
				if after := &now[j]; after.Name == before.Name && after.RestartCount < before.RestartCount {
					return fmt.Sprintf("the restart count of container %s went from %d to %d", before.Name, before.RestartCount, after.RestartCount)
				}
			}
		}
	}
	return ""
}
