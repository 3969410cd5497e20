package apiserver

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Readmit implements engine.Server. A user's hook may change each pod in its own way,
// and the condition of a gated one has the time in it.
func (s *Server) Readmit(model *corev1.Pod) *corev1.Pod {
	revision, err := parseVersion(model.ResourceVersion)
	if err != nil || s.admission.ChangedSince(revision) || len(model.Status.Conditions) > 0 ||
		slices.ContainsFunc(s.hooks, func(h Hook) bool { return h.Mutating }) {
		return nil
	}
	pod := *model
	pod.Name, pod.UID, pod.ResourceVersion = "", "", ""
	s.admission.RenameToken(&pod.Spec)
	return &pod
}
