package validation

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// specChanges checks that an update changes only what it may.
func (c *podCheck) specChanges(old *corev1.PodSpec) {
	const fixedCount = "pod updates may not add or remove containers"
	switch {
	case len(c.spec.Containers) != len(old.Containers):
		c.add(field.Forbidden(specPath.Child("containers"), fixedCount))
		return
	case len(c.spec.InitContainers) != len(old.InitContainers):
		c.add(field.Forbidden(specPath.Child("initContainers"), fixedCount))
		return
	case !c.deadlineChange(old.ActiveDeadlineSeconds):
		return
	}
	c.tolerationChanges(old.Tolerations)
	for i, gate := range c.spec.SchedulingGates {
		if !slices.Contains(old.SchedulingGates, gate) {
			c.add(field.Forbidden(specPath.Child("schedulingGates").Index(i).Child("name"),
				fmt.Sprintf("only deletion is allowed, but found new scheduling gate '%s'", gate.Name)))
		}
	}

	// Undo the changes that are allowed; what is left must be the old spec.
	rest := *c.spec
	rest.Containers, rest.InitContainers = withImagesOf(rest.Containers, old.Containers), withImagesOf(rest.InitContainers, old.InitContainers)
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = old.ActiveDeadlineSeconds, old.Tolerations, old.SchedulingGates
	if len(old.SchedulingGates) > 0 {
		c.narrowing(old)
		rest.NodeSelector = old.NodeSelector
		now, before := ptr.Deref(rest.Affinity, corev1.Affinity{}), ptr.Deref(old.Affinity, corev1.Affinity{})
		if now.NodeAffinity = before.NodeAffinity; kinds.Equal(now, before) {
			rest.Affinity = old.Affinity
		}
	}
	if !kinds.Equal(&rest, old) {
		c.add(field.Forbidden(specPath, "pod updates may not change fields other than `spec.containers[*].image`,"+
			"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
			"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"))
	}
}

func withImagesOf(containers, old []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range containers {
		containers[i].Image = old[i].Image
	}
	return containers
}

// deadlineChange checks that a deadline only comes closer, and reports whether the other checks go on.
func (c *podCheck) deadlineChange(old *int64) bool {
	switch seconds, at := c.spec.ActiveDeadlineSeconds, podSpecPath.child("activeDeadlineSeconds"); {
	case seconds == nil:
		if old != nil {
			c.add(field.Invalid(at.Path, seconds, "must not update from a positive integer to nil value"))
		}
	case *seconds < 0 || *seconds > math.MaxInt32:
		c.invalidNumber(at, *seconds, utilvalidation.InclusiveRangeError(0, math.MaxInt32))
		return false
	case old != nil && *seconds > *old:
		c.invalidNumber(at, *seconds, "must be less than or equal to previous value")
		return false
	}
	return true
}

func (c *podCheck) tolerationChanges(old []corev1.Toleration) {
	for i := range old {
		if !slices.ContainsFunc(c.spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&old[i]) }) {
			c.add(field.Forbidden(specPath.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds"))
			return
		}
	}
}

// narrowing checks that a gated pod's choice of nodes only shrinks.
func (c *podCheck) narrowing(old *corev1.PodSpec) {
	for key, before := range old.NodeSelector {
		if value, kept := c.spec.NodeSelector[key]; !kept || value != before {
			c.add(field.Invalid(specPath.Child("nodeSelector"), c.spec.NodeSelector, "only additions to spec.nodeSelector are allowed (no mutations or deletions)"))
			break
		}
	}
	terms, oldTerms := requiredNodeTerms(c.spec), requiredNodeTerms(old)
	path := specPath.Child("affinity", "nodeAffinity", requiredAffinity, "nodeSelectorTerms")
	if len(oldTerms) > 0 && len(terms) != len(oldTerms) {
		c.add(field.Invalid(path, internalJSON(terms), "no additions/deletions to non-empty NodeSelectorTerms list are allowed"))
		return
	}
	extends := func(now, before []corev1.NodeSelectorRequirement) bool {
		return len(now) >= len(before) && kinds.Equal(now[:len(before)], before)
	}
	for i, before := range oldTerms {
		// An empty term matches no node, so adding to it would widen the choice.
		widened := len(before.MatchExpressions)+len(before.MatchFields) == 0 && len(terms[i].MatchExpressions)+len(terms[i].MatchFields) > 0
		if widened || !extends(terms[i].MatchExpressions, before.MatchExpressions) || !extends(terms[i].MatchFields, before.MatchFields) {
			c.add(field.Invalid(path.Index(i), internalJSON(terms[i]), "only additions are allowed (no mutations or deletions)"))
		}
	}
}

func requiredNodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// ephemeralChanges checks that ephemeral containers are only added.
func (c *podCheck) ephemeralChanges(old []corev1.EphemeralContainer) {
	now, path := c.spec.EphemeralContainers, specPath.Child("ephemeralContainers")
	for _, before := range old {
		switch i := slices.IndexFunc(now, func(e corev1.EphemeralContainer) bool { return e.Name == before.Name }); {
		case i < 0:
			c.add(field.Forbidden(path, fmt.Sprintf("existing ephemeral containers %q may not be removed\n", before.Name)))
		case !kinds.Equal(now[i], before):
			c.add(field.Forbidden(path, fmt.Sprintf("existing ephemeral containers %q may not be changed\n", before.Name)))
		}
	}
}
