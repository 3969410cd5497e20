package validation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	requiredAffinity  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredAffinity = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (c *podCheck) affinity(at podPath) {
	affinity := c.spec.Affinity
	if affinity == nil {
		return
	}
	if affinity.NodeAffinity != nil {
		c.nodeAffinity(at.child("nodeAffinity"), affinity.NodeAffinity)
	}
	if affinity.PodAffinity != nil {
		c.podAffinity(at.child("podAffinity"), affinity.PodAffinity)
	}
	if affinity.PodAntiAffinity != nil {
		c.podAffinity(at.child("podAntiAffinity"), (*corev1.PodAffinity)(affinity.PodAntiAffinity))
	}
}

func (c *podCheck) nodeAffinity(at podPath, affinity *corev1.NodeAffinity) {
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms := at.child(requiredAffinity).child("nodeSelectorTerms")
		if len(required.NodeSelectorTerms) == 0 {
			c.add(field.Required(terms.Path, "must have at least one node selector term"))
		}
		for i, term := range required.NodeSelectorTerms {
			c.nodeTerm(terms.index(i), term, true)
		}
	}
	for i, preferred := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := at.child(preferredAffinity).index(i)
		c.weight(at, preferred.Weight)
		c.nodeTerm(at.child("preference"), preferred.Preference, false)
	}
}

func (c *podCheck) weight(term podPath, weight int32) {
	if weight < 1 || weight > 100 {
		c.invalidNumber(term.child("weight"), int64(weight), "must be in the range 1-100")
	}
}

// nodeTerm checks a term. One that is not required may have values that no label could.
func (c *podCheck) nodeTerm(at podPath, term corev1.NodeSelectorTerm, required bool) {
	for i, r := range term.MatchExpressions {
		at := at.child("matchExpressions").index(i)
		if r.Operator != corev1.NodeSelectorOpGt && r.Operator != corev1.NodeSelectorOpLt {
			c.setOperator(at, string(r.Operator), r.Values)
		} else if len(r.Values) != 1 {
			c.add(field.Required(at.child("values").Path, "must be specified single value when `operator` is 'Lt' or 'Gt'"))
		}
		c.qualifiedName(at.child("key"), r.Key)
		if required {
			c.labelValues(at.child("values"), r.Values)
		}
	}
	for i, r := range term.MatchFields {
		at := at.child("matchFields").index(i)
		if r.Operator != corev1.NodeSelectorOpIn && r.Operator != corev1.NodeSelectorOpNotIn {
			c.invalid(at.child("operator"), string(r.Operator), "not a valid selector operator")
		} else if len(r.Values) != 1 {
			c.add(field.Required(at.child("values").Path, "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"))
		}
		if r.Key != metav1.ObjectNameField {
			c.invalid(at.child("key"), r.Key, "not a valid field selector key")
			continue
		}
		for j, name := range r.Values {
			c.subdomain(at.child("values").index(j), name)
		}
	}
}

// setOperator checks that a requirement has values if and only if its operator takes them.
func (c *podCheck) setOperator(at podPath, operator string, values []string) {
	switch operator {
	case "In", "NotIn":
		if len(values) == 0 {
			c.add(field.Required(at.child("values").Path, "must be specified when `operator` is 'In' or 'NotIn'"))
		}
	case "Exists", "DoesNotExist":
		c.forbid(len(values) > 0, at.child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
	default:
		c.invalid(at.child("operator"), operator, "not a valid selector operator")
	}
}

func (c *podCheck) labelValues(list podPath, values []string) {
	for i, value := range values {
		c.invalid(list.index(i), value, podLabelValueProblems(value)...)
	}
}

func (c *podCheck) selector(at podPath, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	c.labels(at.child("matchLabels"), selector.MatchLabels)
	for i, r := range selector.MatchExpressions {
		at := at.child("matchExpressions").index(i)
		c.setOperator(at, string(r.Operator), r.Values)
		c.qualifiedName(at.child("key"), r.Key)
		c.labelValues(at.child("values"), r.Values)
	}
}

func (c *podCheck) podAffinity(at podPath, affinity *corev1.PodAffinity) {
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		c.podTerm(at.child(requiredAffinity).index(i), &term)
	}
	for i, preferred := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := at.child(preferredAffinity).index(i)
		c.weight(at, preferred.Weight)
		c.podTerm(at.child("podAffinityTerm"), &preferred.PodAffinityTerm)
	}
}

func (c *podCheck) podTerm(at podPath, term *corev1.PodAffinityTerm) {
	c.selector(at.child("labelSelector"), term.LabelSelector)
	c.selector(at.child("namespaceSelector"), term.NamespaceSelector)
	for _, namespace := range term.Namespaces {
		c.dnsLabel(at.child("namespace"), namespace)
	}
	c.labelKeys(at.child("matchLabelKeys"), term.MatchLabelKeys, term.LabelSelector)
	c.labelKeys(at.child("mismatchLabelKeys"), term.MismatchLabelKeys, term.LabelSelector)
	c.mergedKeys(at, term.MatchLabelKeys, term.LabelSelector)
	for i, key := range term.MatchLabelKeys {
		if slices.Contains(term.MismatchLabelKeys, key) {
			c.invalid(at.child("matchLabelKeys").index(i), key, "exists in both matchLabelKeys and mismatchLabelKeys")
		}
	}
	c.topologyKey(at, term.TopologyKey)
	c.qualifiedName(at.child("topologyKey"), term.TopologyKey)
}

func (c *podCheck) topologyKey(owner podPath, key string) {
	if key == "" {
		c.add(field.Required(owner.child("topologyKey").Path, "can not be empty"))
	}
}

func (c *podCheck) labelKeys(list podPath, keys []string, selector *metav1.LabelSelector) {
	if selector == nil {
		c.forbid(len(keys) > 0, list, "must not be specified when labelSelector is not set")
		return
	}
	for i, key := range keys {
		c.qualifiedName(list.index(i), key)
	}
}

// mergedKeys checks that the selector had none of the keys before they were merged into it.
func (c *podCheck) mergedKeys(owner podPath, keys []string, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	for i, r := range selector.MatchExpressions {
		_, twice := selector.MatchLabels[r.Key]
		twice = twice || slices.ContainsFunc(selector.MatchExpressions[:i], func(other metav1.LabelSelectorRequirement) bool { return other.Key == r.Key })
		if index := slices.Index(keys, r.Key); twice && index >= 0 {
			c.invalid(owner.index(index), r.Key, "exists in both matchLabelKeys and labelSelector")
		}
	}
}

func (c *podCheck) topologySpread(list podPath) {
	all := c.spec.TopologySpreadConstraints
	for i := range all {
		spread, at := &all[i], list.index(i)
		if spread.MaxSkew <= 0 {
			c.invalidNumber(at.child("maxSkew"), int64(spread.MaxSkew), "must be greater than zero")
		}
		c.topologyKey(at, spread.TopologyKey)
		podEnum(c, at.child("whenUnsatisfiable"), &spread.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
		if slices.ContainsFunc(all[i+1:], func(other corev1.TopologySpreadConstraint) bool {
			return other.TopologyKey == spread.TopologyKey && other.WhenUnsatisfiable == spread.WhenUnsatisfiable
		}) {
			c.add(field.Duplicate(at.child("{topologyKey, whenUnsatisfiable}").Path, fmt.Sprintf("{%s, %s}", spread.TopologyKey, spread.WhenUnsatisfiable)))
		}
		if domains := spread.MinDomains; domains != nil {
			if *domains <= 0 {
				c.invalidNumber(at.child("minDomains"), int64(*domains), "must be greater than zero")
			}
			if spread.WhenUnsatisfiable != corev1.DoNotSchedule {
				c.invalidNumber(at.child("minDomains"), int64(*domains), "can only use minDomains if whenUnsatisfiable=DoNotSchedule, not "+string(spread.WhenUnsatisfiable))
			}
		}
		podEnum(c, at.child("nodeAffinityPolicy"), spread.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		podEnum(c, at.child("nodeTaintsPolicy"), spread.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		c.labelKeys(at.child("matchLabelKeys"), spread.MatchLabelKeys, spread.LabelSelector)
		c.mergedKeys(at, spread.MatchLabelKeys, spread.LabelSelector)
		c.selector(at.child("labelSelector"), spread.LabelSelector)
	}
}
