package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// warnOfUnsimulated names the fields by which a real scheduler might place the pod elsewhere, or nowhere.
func (s *scheduler) warnOfUnsimulated(pod *corev1.Pod) {
	spec := &pod.Spec
	ignored := func(field string, present bool) {
		if present {
			s.engine.WarnAbout(pod, field, "is not simulated: the scheduler ignores it")
		}
	}
	ignored("spec.affinity.podAffinity", spec.Affinity != nil && spec.Affinity.PodAffinity != nil)
	ignored("spec.affinity.podAntiAffinity", spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil)
	ignored("spec.topologySpreadConstraints", len(spec.TopologySpreadConstraints) > 0)
	ignored("spec.runtimeClassName", spec.RuntimeClassName != nil)
	ignored("spec.resourceClaims", len(spec.ResourceClaims) > 0)
	for i := range spec.Volumes {
		ignored("spec.volumes.persistentVolumeClaim", spec.Volumes[i].PersistentVolumeClaim != nil)
		ignored("spec.volumes.ephemeral", spec.Volumes[i].Ephemeral != nil)
	}
	for i := range spec.Containers {
		ignored("spec.containers.ports.hostPort", slices.ContainsFunc(spec.Containers[i].Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 }))
	}
}
