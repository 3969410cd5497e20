package kubeletsim

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

type condition = corev1.PodCondition

var holds = condition{Status: corev1.ConditionTrue}

func fails(reason, message string) condition {
	return condition{Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

// ownConditions are those that the kubelet writes, in its order.
var ownConditions = [...]corev1.PodConditionType{
	corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
}

// recentConditions are the latest lists that were reported. Times are in whole seconds, so pods that start together can share theirs.
type recentConditions struct {
	lists [8][]condition
	next  int
}

// share returns a list that is equal to conditions, and must not be changed.
func (r *recentConditions) share(conditions []condition) []condition {
	for _, list := range r.lists {
		if slices.Equal(list, conditions) {
			return list
		}
	}
	list := slices.Clip(slices.Clone(conditions))
	r.lists[r.next], r.next = list, (r.next+1)%len(r.lists)
	return list
}

// othersConditions appends those that the kubelet does not own.
func othersConditions(conditions []condition, pod *corev1.Pod) []condition {
	for _, c := range pod.Status.Conditions {
		if !slices.Contains(ownConditions[:], c.Type) {
			conditions = append(conditions, c)
		}
	}
	return conditions
}

// conditions returns everybody else's conditions, and then the kubelet's.
func (w *worker) conditions() []condition {
	pod, phase := w.pod, w.truePhase()
	sandbox, containersReady := fails("", ""), w.containersReady(phase)
	if w.sandbox {
		sandbox = holds
	}
	ready := containersReady
	if ready.Status == corev1.ConditionTrue {
		ready = readinessGates(pod)
	}
	conditions, now := othersConditions(make([]condition, 0, 8), pod), w.engine.Timestamp()
	for i, c := range [len(ownConditions)]condition{sandbox, w.initializedCondition(phase), ready, containersReady, holds} {
		c.Type, c.ObservedGeneration, c.LastTransitionTime = ownConditions[i], pod.Generation, now
		if old := podstate.Condition(pod, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
		conditions = append(conditions, c)
	}
	return w.recent.share(conditions)
}

// names lists the containers for which include is true.
func (w *worker) names(include func(*container) bool) string {
	var names []string
	for i := range w.containers {
		if c := &w.containers[i]; include(c) {
			names = append(names, w.spec(c).Name)
		}
	}
	return strings.Join(names, " ")
}

func (w *worker) initializedCondition(phase corev1.PodPhase) condition {
	if phase == corev1.PodSucceeded {
		return condition{Status: corev1.ConditionTrue, Reason: "PodCompleted"}
	}
	if slices.ContainsFunc(w.regulars(), func(c container) bool { return c.state != waiting }) { // init containers run again after a reboot
		return holds
	}
	if names := w.names(func(c *container) bool { return c.role != regular && c.index >= w.turn && !c.completed() }); names != "" {
		return fails("ContainersNotInitialized", "containers with incomplete status: ["+names+"]")
	}
	return holds
}

func (w *worker) containersReady(phase corev1.PodPhase) condition {
	switch phase {
	case corev1.PodSucceeded:
		return fails("PodCompleted", "")
	case corev1.PodFailed:
		return fails("PodFailed", "")
	}
	if names := w.names(func(c *container) bool { return c.role != initializer && !c.seenReady() }); names != "" {
		return fails("ContainersNotReady", "containers with unready status: ["+names+"]")
	}
	return holds
}

func readinessGates(pod *corev1.Pod) condition {
	var problems []string
	for _, gate := range pod.Spec.ReadinessGates {
		if c := podstate.Condition(pod, gate.ConditionType); c == nil {
			problems = append(problems, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		} else if c.Status != corev1.ConditionTrue {
			problems = append(problems, fmt.Sprintf(`the status of pod readiness gate %q is not "True", but %s`, gate.ConditionType, c.Status))
		}
	}
	if len(problems) > 0 {
		return fails("ReadinessGatesNotReady", strings.Join(problems, ", "))
	}
	return holds
}
