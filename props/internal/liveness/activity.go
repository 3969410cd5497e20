package liveness

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// restlessWrites is more writes to one object than any deadline causes.
const restlessWrites = 20

// An activity is what the cluster's components have been doing. Its zero value notes nothing.
type activity struct {
	refused map[refusal]bool
	// Of the latest stretch of time:
	writes  map[writer]int
	stirred map[string]bool // namespaces in which something gives cause to write, and "" if any does
}

type refusal struct{ actor, namespace string }

type writer struct{ actor, kind, namespace, name string }

func newActivity() *activity {
	return &activity{refused: map[refusal]bool{}, writes: map[writer]int{}, stirred: map[string]bool{}}
}

func (a *activity) beginStretch() {
	clear(a.writes)
	clear(a.stirred)
}

func (a *activity) note(entry *trace.Entry) {
	switch {
	case a.writes == nil || !entry.Simulated:
	case entry.Err != nil:
		a.refused[refusal{entry.Actor, entry.Namespace}] = true
	case entry.Revision == 0 || entry.Resource.Kind == "Lease":
	case stirs(entry):
		a.stirred[entry.Namespace], a.stirred[""] = true, true
	default:
		a.writes[writer{entry.Actor, entry.Resource.Kind, entry.Namespace, entry.Name}]++
	}
}

// stirs reports whether a write shows something that may go on for ever: a schedule, an
// autoscaler, or a pod that fails, ends or loses its readiness without being deleted.
func stirs(write *trace.Entry) bool {
	if write.Actor == "cronjob-controller" || write.Actor == "horizontal-pod-autoscaler" {
		return true
	}
	old, _ := write.Old.(*corev1.Pod)
	now, _ := write.New.(*corev1.Pod)
	if old == nil || now == nil {
		return false
	}
	ended := func(s corev1.ContainerStatus) bool {
		return s.RestartCount > 0 || s.State.Waiting != nil && s.State.Waiting.Message != ""
	}
	return write.Actor == "taint-eviction-controller" || now.DeletionTimestamp == nil && write.Actor == "kubelet" &&
		(model.Finished(now) || model.Ready(old) && !model.Ready(now) ||
			slices.ContainsFunc(now.Status.ContainerStatuses, ended) || slices.ContainsFunc(now.Status.InitContainerStatuses, ended))
}

func (a *activity) restless() (problems []problem) {
	for w, count := range a.writes {
		if count >= restlessWrites && !a.stirred[w.namespace] {
			name := w.name
			if w.namespace != "" {
				name = w.namespace + "/" + name
			}
			problems = append(problems, problem{w.kind + " " + name, fmt.Sprintf("%s keeps writing it", w.actor)})
		}
	}
	slices.SortFunc(problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.object, b.object), cmp.Compare(a.message, b.message))
	})
	return problems
}
