package props_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners"
)

func TestZooOfCounters(t *testing.T) { runZoo(t, counters()) }

func wrongCounter(name string, f props.StartupFunc, want ...props.Property) animal {
	return animal{name, func(opts ...props.Option) *props.Check { return props.Startup(f, opts...) }, want}
}

// misreading counts pods as if each had been edited.
func misreading(edit func(*corev1.Pod)) props.StartupFunc {
	return func(pods []corev1.Pod, expected int) runners.StartupStatus {
		seen := make([]corev1.Pod, len(pods))
		for i := range pods {
			pods[i].DeepCopyInto(&seen[i])
			edit(&seen[i])
		}
		return runners.Startup(seen, expected)
	}
}

// amending counts rightly, and then spoils the result.
func amending(edit func(*runners.StartupStatus, []corev1.Pod)) props.StartupFunc {
	return func(pods []corev1.Pod, expected int) runners.StartupStatus {
		s := runners.Startup(pods, expected)
		edit(&s, pods)
		return s
	}
}

func counters() []animal {
	type status = runners.StartupStatus
	return []animal{
		wrongCounter("drops a pod with an empty phase", func(pods []corev1.Pod, expected int) status {
			return runners.Startup(slices.DeleteFunc(slices.Clone(pods), func(p corev1.Pod) bool { return p.Status.Phase == "" }), expected)
		}, props.NotCountedOnce),
		wrongCounter("misses restarts of init containers and sidecars", misreading(func(p *corev1.Pod) { p.Status.InitContainerStatuses = nil }), props.RestartsMiscounted),
		wrongCounter("takes a started sidecar for initialising", misreading(func(p *corev1.Pod) {
			if p.Status.Phase == corev1.PodRunning && slices.ContainsFunc(p.Status.InitContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil }) {
				p.Status.Phase = corev1.PodPending
			}
		}), props.ReadyMiscounted, props.RunningNotReadyMiscounted),
		wrongCounter("takes Running for Ready", amending(func(s *status, _ []corev1.Pod) { s.Ready, s.RunningNotReady = s.Ready+s.RunningNotReady, 0 }), props.ReadyMiscounted),
		wrongCounter("takes Failed pods for live ones", misreading(func(p *corev1.Pod) {
			if p.Status.Phase == corev1.PodFailed {
				p.Status.Phase = corev1.PodPending
			}
		}), props.InactiveMiscounted),
		wrongCounter("overlooks readiness gates", misreading(func(p *corev1.Pod) {
			p.Status.Conditions = slices.DeleteFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
			if i := slices.IndexFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.ContainersReady }); i >= 0 {
				p.Status.Conditions[i].Type = corev1.PodReady
			}
		}), props.ReadyMiscounted),
		wrongCounter("tells pods apart by name alone", func(pods []corev1.Pod, expected int) status {
			byName := slices.SortedFunc(slices.Values(pods), func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
			return runners.Startup(slices.CompactFunc(byName, func(a, b corev1.Pod) bool { return a.Name == b.Name }), expected)
		}, props.OrderMatters, props.NotAdditive),
		wrongCounter("overlooks deletion", misreading(func(p *corev1.Pod) { p.DeletionTimestamp = nil }), props.TerminatingMiscounted),
		wrongCounter("keeps only the last pod's restarts", amending(func(s *status, pods []corev1.Pod) {
			s.Restarts = runners.Startup(pods[max(0, len(pods)-1):], 1).Restarts
		}), props.OrderMatters, props.NotAdditive),
		wrongCounter("caps Created at the expected number", amending(func(s *status, _ []corev1.Pod) { s.Created = min(s.Created, s.Expected) }), props.NotAdditive),
		wrongCounter("sorts its input", amending(func(_ *status, pods []corev1.Pod) {
			slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
		}), props.InputChanged),
		wrongCounter("expects a running pod to have container statuses", misreading(func(p *corev1.Pod) {
			if p.Status.Phase == corev1.PodRunning {
				_ = p.Status.ContainerStatuses[0]
			}
		}), props.Panicked),
	}
}
