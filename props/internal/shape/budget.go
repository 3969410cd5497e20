package shape

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/plain"
	"github.com/fakecluster/fakecluster/props/internal/draw"
)

// Budget returns a budget that lets so many of the workload's pods go while all are Ready. The die picks how it says so.
func (w *Workload) Budget(allowed int, form draw.Die) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: w.Meta(w.Name), Spec: policyv1.PodDisruptionBudgetSpec{Selector: w.selector()}}
	allowed = min(allowed, w.Replicas)
	kept, spec := w.Replicas-allowed, &budget.Spec
	// A budget rounds a percentage up, so one that was rounded down gives the same count, up to 100 replicas.
	percent := func(n int) *intstr.IntOrString {
		count := intstr.FromInt(100 * n / max(1, w.Replicas))
		return ptr.To(intstr.FromString(count.String() + "%"))
	}
	switch choice := form.Below(6); {
	case !w.Scales() || choice == 2 || choice == 3:
		spec.MinAvailable = ptr.To(intstr.FromInt(kept))
	case choice < 2 || w.Replicas > 100:
		spec.MaxUnavailable = ptr.To(intstr.FromInt(allowed))
	case choice == 4:
		spec.MaxUnavailable = percent(allowed)
	default:
		spec.MinAvailable = percent(kept)
	}
	return budget
}

// AnyBudget returns a budget that mostly allows one disruption or none.
func (w *Workload) AnyBudget(limit, form, policy draw.Die) *policyv1.PodDisruptionBudget {
	budget := w.Budget(draw.Pick(limit, 1, 1, 1, 1, 0, 0, 2, w.Replicas), form)
	if policy.Chance(15) {
		budget.Spec.UnhealthyPodEvictionPolicy = ptr.To(policyv1.AlwaysAllow)
	}
	return budget
}

// CoveredBy reports whether the budget selects the workload's pods.
func (w *Workload) CoveredBy(budget *policyv1.PodDisruptionBudget) bool {
	selector, err := plain.Selector(budget.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(w.Template.Labels)) &&
		cmp.Or(w.Namespace, metav1.NamespaceDefault) == cmp.Or(budget.Namespace, metav1.NamespaceDefault)
}
