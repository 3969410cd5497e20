package tables

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

var podLayouts = []layout{
	define(pod, name, text("Ready", "Status", "Restarts", "Age"), wide("IP", "Node", "Nominated Node", "Readiness Gates")),
	define(podTemplate, name, text("Containers", "Images", "Pod Labels")),
}

func podTemplate(t *corev1.PodTemplate, _ clock) []any {
	return []any{t.Name, containerNames(&t.Template.Spec), images(&t.Template.Spec), labels.FormatLabels(t.Template.Labels)}
}

func pod(p *corev1.Pod, now clock) []any {
	view := viewOf(p)
	ip := p.Status.PodIP
	if ip == "" && len(p.Status.PodIPs) > 0 {
		ip = p.Status.PodIPs[0].IP
	}
	return []any{
		p.Name, view.ready(), view.status(), view.restarts(now), now.age(p),
		cmp.Or(ip, none), cmp.Or(p.Spec.NodeName, none), cmp.Or(p.Status.NominatedNodeName, none), view.readinessGates(),
	}
}

func podRowConditions(p *corev1.Pod) []metav1.TableRowCondition {
	condition := metav1.TableRowCondition{Type: metav1.RowCompleted, Status: metav1.ConditionTrue, Reason: string(p.Status.Phase)}
	switch p.Status.Phase {
	case corev1.PodSucceeded:
		condition.Message = "The pod has completed successfully."
	case corev1.PodFailed:
		condition.Message = "The pod failed."
	default:
		return nil
	}
	return []metav1.TableRowCondition{condition}
}

// A podView is a pod with the containers that its row speaks of.
type podView struct {
	*corev1.Pod
	inits   []corev1.ContainerStatus // as far as the first that holds up the others
	holding bool                     // whether the last of inits is such a one
}

func viewOf(p *corev1.Pod) podView {
	v := podView{Pod: p, inits: p.Status.InitContainerStatuses}
	for i, c := range v.inits {
		if !succeeded(c) && !v.startedSidecar(c) {
			v.inits, v.holding = v.inits[:i+1], true
			break
		}
	}
	return v
}

func succeeded(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

func serving(c corev1.ContainerStatus) bool {
	return c.Ready && c.State.Running != nil && stateReason(c) == ""
}

func restartsAlways(c corev1.Container) bool {
	return podstate.Sidecar(&c)
}

func (v podView) sidecar(status corev1.ContainerStatus) bool {
	return podstate.HasSidecar(v.Pod, status.Name)
}

func (v podView) startedSidecar(c corev1.ContainerStatus) bool {
	return v.sidecar(c) && ptr.Deref(c.Started, false)
}

// initialized reports whether the row speaks of the main containers.
func (v podView) initialized() bool { return !v.holding || v.has(corev1.PodInitialized) }

func (v podView) has(condition corev1.PodConditionType) bool {
	return slices.ContainsFunc(v.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

func (v podView) ready() string {
	ready := count(v.inits, func(c corev1.ContainerStatus) bool { return c.Ready && v.startedSidecar(c) && !succeeded(c) })
	if v.initialized() {
		ready += count(v.Status.ContainerStatuses, serving)
	}
	return fmt.Sprintf("%d/%d", ready, len(v.Spec.Containers)+count(v.Spec.InitContainers, restartsAlways))
}

// restarts leaves out those of plain init containers once the pod is initialized.
func (v podView) restarts(now clock) string {
	counted := v.inits
	if v.initialized() {
		sidecars := slices.DeleteFunc(slices.Clone(v.inits), func(c corev1.ContainerStatus) bool { return !v.sidecar(c) })
		counted = slices.Concat(sidecars, v.Status.ContainerStatuses)
	}
	var total int64
	var latest time.Time
	for _, c := range counted {
		total += int64(c.RestartCount)
		if end := c.LastTerminationState.Terminated; end != nil && end.FinishedAt.After(latest) {
			latest = end.FinishedAt.Time
		}
	}
	if total == 0 || latest.IsZero() {
		return fmt.Sprint(total)
	}
	return fmt.Sprintf("%d (%s ago)", total, now.since(latest))
}

// status is the first that applies of: deletion, the main containers, the init containers, the pod as a whole.
func (v podView) status() string {
	if v.DeletionTimestamp != nil && v.Status.Reason == "NodeLost" {
		return "Unknown"
	}
	if v.DeletionTimestamp != nil && podRowConditions(v.Pod) == nil {
		return "Terminating"
	}
	status := cmp.Or(v.initStatus(), v.gated(), v.Status.Reason, string(v.Status.Phase))
	if !v.initialized() {
		return status
	}
	containers := v.Status.ContainerStatuses
	if status = cmp.Or(append(each(containers, stateReason), status)...); status != "Completed" {
		return status
	}
	// One container's success does not speak for another that still serves.
	switch {
	case !slices.ContainsFunc(containers, serving):
		return status
	case v.has(corev1.PodReady):
		return "Running"
	default:
		return "NotReady"
	}
}

func (v podView) gated() string {
	for _, c := range v.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonSchedulingGated {
			return c.Reason
		}
	}
	return ""
}

func (v podView) initStatus() string {
	if !v.holding {
		return ""
	}
	done := len(v.inits) - 1
	if reason := stateReason(v.inits[done]); reason != "" && reason != "PodInitializing" {
		return "Init:" + reason
	}
	return fmt.Sprintf("Init:%d/%d", done, len(v.Spec.InitContainers))
}

// stateReason says why a container is not running, or nothing.
func stateReason(c corev1.ContainerStatus) string {
	switch end := c.State.Terminated; {
	case c.State.Waiting != nil && c.State.Waiting.Reason != "":
		return c.State.Waiting.Reason
	case end == nil:
		return ""
	case end.Reason != "":
		return end.Reason
	case end.Signal != 0:
		return fmt.Sprintf("Signal:%d", end.Signal)
	default:
		return fmt.Sprintf("ExitCode:%d", end.ExitCode)
	}
}

func (v podView) readinessGates() string {
	gates := v.Spec.ReadinessGates
	if len(gates) == 0 {
		return none
	}
	return fmt.Sprintf("%d/%d", count(gates, func(g corev1.PodReadinessGate) bool { return v.has(g.ConditionType) }), len(gates))
}
