package disruption

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/scale"
)

// expectation returns how many pods the budget expects, and how many must be healthy.
// Only a whole minAvailable counts pods; the other limits go by the owners' scale.
func (c *controller) expectation(budget *policyv1.PodDisruptionBudget, t *tally) (expected, desired int32, err error) {
	spec := &budget.Spec
	limit := cmp.Or(spec.MaxUnavailable, spec.MinAvailable)
	switch {
	case limit == nil:
		return 0, 0, nil
	case spec.MaxUnavailable == nil && limit.Type == intstr.Int:
		return t.pods, limit.IntVal, nil
	}
	if expected, err = c.totalScale(t); err != nil {
		return 0, 0, err
	}
	if t.unmanaged > 0 {
		c.events.Warning(budget, "UnmanagedPods", fmt.Sprintf("Pods selected by this PodDisruptionBudget (selector: %v) were found to be unmanaged. "+
			"As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. "+
			`To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.`, spec.Selector))
	}
	scaled, err := intstr.GetScaledValueFromIntOrPercent(limit, int(expected), true)
	if spec.MaxUnavailable != nil {
		return expected, max(0, expected-int32(scaled)), err
	}
	return expected, int32(scaled), err
}

func (c *controller) totalScale(t *tally) (total int32, err error) {
	counted := map[types.UID]bool{}
	for _, uid := range slices.Sorted(maps.Keys(t.owners)) {
		top, replicas, err := c.scaleOf(t.owners[uid])
		if err != nil {
			return 0, err
		}
		if !counted[top] {
			counted[top], total = true, total+replicas
		}
	}
	return total, nil
}

// scaleOf returns the workload that decides how many pods an owner has, and that number.
// Fixtures whose owner is missing, or does not say, stand for as many as there have been.
func (c *controller) scaleOf(o *owner) (types.UID, int32, error) {
	entry, _ := c.engine.Store.Owner(o.pod, &o.ref)
	resource := c.engine.Store.Kinds.ForOwner(&o.ref)
	switch {
	case entry == nil && o.fixtures:
		return o.ref.UID, o.peak, nil
	case resource == nil:
		c.engine.WarnAbout(o.pod, "metadata.ownerReferences", "the cluster does not serve the owner's kind, so its budget allows no disruptions: load its CRD")
		return "", 0, fmt.Errorf("no matches for kind %q in version %q", o.ref.Kind, o.ref.APIVersion)
	case !resource.HasScale:
		return "", 0, fmt.Errorf("%s does not implement the scale subresource", resource.GroupResource())
	case entry == nil:
		return "", 0, fmt.Errorf("found no controllers for pod %q", o.pod.Name)
	}
	top := resource.View(entry.Object)
	if ref := metav1.GetControllerOfNoCopy(top); ref != nil && ref.Kind == "Deployment" && resource == kinds.For[*appsv1.ReplicaSet]() {
		if deployment, _ := c.engine.Store.Owner(top, ref); deployment != nil && deployment.Resource().Definition == nil {
			entry, top = deployment, deployment.Object
		}
	}
	switch replicas, _ := scale.Replicas(top); {
	case replicas != nil:
		return top.GetUID(), *replicas, nil
	case entry.Fixture || resource.Definition == nil:
		return o.ref.UID, o.peak, nil
	}
	return "", 0, scale.Unset(resource)
}
