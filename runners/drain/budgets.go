package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

const unreadyHint = "; the pod is not Ready itself, so unhealthyPodEvictionPolicy: AlwaysAllow would let it go"

// foreseeBudgets finds, before the cordon, the pods that the server will refuse for good
// or for now. It does without budgets that it may not list, and returns a transient failure.
func (d *drain) foreseeBudgets(ctx context.Context) (transient error) {
	spent := map[*policyv1.PodDisruptionBudget]int32{}
	for _, p := range d.present {
		if p.Outcome == Skipped || p.Action == Wait || p.BestEffort || !guardable(p.pod) {
			continue
		}
		budgets, err := d.budgetsOf(ctx, p.pod, anyAge)
		switch {
		case err != nil && polling.Transient(err):
			transient = err
		case len(budgets) > 1:
			if block := verdict(Block, ReasonSeveralBudgets, describeOverlap(budgets)); p.Outcome == Blocked {
				p.Also = append(slices.Clip(p.Also), block)
			} else {
				p.Outcome, p.Verdict = Blocked, block
			}
		case len(budgets) == 1 && p.Outcome != Blocked && costs(p.pod, budgets[0]):
			b := budgets[0]
			if spent[b]++; b.Status.DisruptionsAllowed < 1 {
				if p.Reason, p.Message = ReasonBudget, describeSpent(b); !ready(p.pod) {
					p.Message += unreadyHint
				}
			} else if spent[b] > b.Status.DisruptionsAllowed {
				p.Reason, p.Message = ReasonBudget, fmt.Sprintf("its budget %s allows %d at a time, so it must wait for a replacement", b.Name, b.Status.DisruptionsAllowed)
			}
		}
	}
	return transient
}

// costs reports whether the pod's eviction takes a disruption from its budget.
func costs(pod *corev1.Pod, b *policyv1.PodDisruptionBudget) bool {
	healthy := b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
	return ready(pod) || !healthy && ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") != policyv1.AlwaysAllow
}

func describeSpent(b *policyv1.PodDisruptionBudget) string {
	return fmt.Sprintf("its budget %s allows no disruption: it needs %d healthy pods and has %d", b.Name, b.Status.DesiredHealthy, b.Status.CurrentHealthy)
}

func describeOverlap(budgets []*policyv1.PodDisruptionBudget) string {
	var names []string
	for _, b := range budgets {
		names = append(names, b.Name)
	}
	slices.Sort(names)
	return fmt.Sprintf("it has more than one PodDisruptionBudget (%s), so the server will not evict it", strings.Join(names, ", "))
}

// explanations say what is behind the budgets' refusals.
type explanations struct {
	behind      map[queue]string
	explainedAt time.Duration // since the start
}

func (d *drain) describeRefusal(p *trackedPod) string {
	if p.refusal.reason != ReasonBudget {
		return p.refusal.message
	}
	message := p.refusal.message + d.behind[p.queue()]
	if !ready(p.pod) {
		message += unreadyHint
	}
	return message
}

// explainAtTimes explains ever more rarely, so that a drain whose context ends has something to say.
func (d *drain) explainAtTimes(ctx context.Context) {
	if elapsed := d.elapsed(); elapsed >= max(20*time.Second, 2*d.explainedAt) && !d.outOfTime() &&
		d.anyPod(func(p *trackedPod) bool { return p.Outcome == Waiting && p.Reason == ReasonBudget }) {
		d.explainedAt = elapsed
		d.explain(ctx)
	}
}

// explain finds out why budgets refuse. It leaves out what it cannot read.
func (d *drain) explain(ctx context.Context) {
	d.behind = map[queue]string{}
	for _, p := range d.present {
		if p.Reason != p.refusal.reason || p.Reason != ReasonBudget && p.Reason != ReasonSeveralBudgets {
			continue
		}
		budgets, _ := d.budgetsOf(ctx, p.pod, current)
		if _, done := d.behind[p.queue()]; p.Reason == ReasonBudget && !done {
			d.behind[p.queue()] = d.describeUnhealthy(ctx, p.pod, budgets)
		} else if p.Reason == ReasonSeveralBudgets && len(budgets) > 1 {
			p.refusal.message = describeOverlap(budgets)
		}
		d.update(p)
	}
}

// describeUnhealthy names the pods that a pod's budget is waiting for. If the budget is
// unknown, it takes those of the same controller.
func (d *drain) describeUnhealthy(ctx context.Context, pod *corev1.Pod, budgets []*policyv1.PodDisruptionBudget) string {
	var opts metav1.ListOptions
	if len(budgets) == 1 {
		if selector, err := metav1.LabelSelectorAsSelector(budgets[0].Spec.Selector); err == nil {
			opts.LabelSelector = selector.String()
		}
	}
	list, err := call(ctx, d, func(ctx context.Context) (*corev1.PodList, error) {
		return d.client.CoreV1().Pods(pod.Namespace).List(ctx, opts)
	})
	if err != nil {
		return ""
	}
	var unhealthy []string
	for i := range list.Items {
		other := &list.Items[i]
		if ready(other) || finished(other) || other.DeletionTimestamp != nil || len(budgets) != 1 && originOf(other) != originOf(pod) {
			continue
		}
		if other.Spec.NodeName != "" {
			unhealthy = append(unhealthy, fmt.Sprintf("%s is not Ready on %s", other.Name, other.Spec.NodeName))
		} else if why := condition(other, corev1.PodScheduled).Message; why != "" {
			unhealthy = append(unhealthy, fmt.Sprintf("%s has no node (%s)", other.Name, why))
		} else {
			unhealthy = append(unhealthy, other.Name+" has no node")
		}
	}
	const shown = 3
	if len(unhealthy) == 0 {
		return ""
	}
	if slices.Sort(unhealthy); len(unhealthy) > shown {
		unhealthy = append(unhealthy[:shown], fmt.Sprintf("%d more are not Ready", len(unhealthy)-shown))
	}
	return ", because " + strings.Join(unhealthy, ", and ")
}
