package validation

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var restartPolicies = []corev1.RestartPolicy{corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever}

// pod runs the checks that a create and an update share.
func (c *podCheck) pod(pod *corev1.Pod) {
	c.annotations(podAnnotationsPath, pod.Annotations)
	c.check(podSpecPath)
	for container := range containersAt(c.spec) {
		if container.Image != strings.TrimSpace(container.Image) { // a template may have such an image
			c.invalid(container.under(podSpecPath).child("image"), container.Image, "must not have leading or trailing whitespace")
		}
	}
}

func (c *podCheck) podSpec(at podPath) {
	spec := c.spec
	c.volumes(at.child("volumes"))
	c.resourceClaims(at.child("resourceClaims"))
	c.containers(at)
	c.podResources(at.child("resources"))
	c.hostNetwork(at)
	podEnum(c, at.child("restartPolicy"), &spec.RestartPolicy, restartPolicies...)
	podEnum(c, at.child("dnsPolicy"), &spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	c.labels(at.child("nodeSelector"), spec.NodeSelector)
	c.podSecurity(at.child("securityContext"))
	c.affinity(at.child("affinity"))
	c.dnsConfig(at.child("dnsConfig"))
	c.gates(at)
	c.topologySpread(at.child("topologySpreadConstraints"))
	c.hostProcesses(at)
	c.hostUsers(at)
	if spec.ServiceAccountName != "" {
		c.subdomain(at.child("serviceAccountName"), spec.ServiceAccountName)
	}
	if spec.NodeName != "" {
		c.subdomain(at.child("nodeName"), spec.NodeName)
	}
	if seconds := spec.ActiveDeadlineSeconds; seconds != nil && (*seconds < 1 || *seconds > math.MaxInt32) {
		c.invalidNumber(at.child("activeDeadlineSeconds"), *seconds, utilvalidation.InclusiveRangeError(1, math.MaxInt32))
	}
	if spec.Hostname != "" {
		c.dnsLabel(at.child("hostname"), spec.Hostname)
	}
	if spec.Subdomain != "" {
		c.dnsLabel(at.child("subdomain"), spec.Subdomain)
	}
	c.tolerations(at.child("tolerations"), spec.Tolerations)
	for i, alias := range spec.HostAliases {
		at := at.child("hostAliases").index(i)
		c.ip(at.child("ip"), alias.IP)
		for j, name := range alias.Hostnames {
			c.subdomain(at.child("hostnames").index(j), name)
		}
	}
	if spec.PriorityClassName != "" {
		c.subdomain(at.child("priorityClassName"), spec.PriorityClassName)
	}
	if spec.RuntimeClassName != nil {
		c.subdomain(at.child("runtimeClassName"), *spec.RuntimeClassName)
	}
	if policy := spec.PreemptionPolicy; policy != nil && c.require(*policy != "", at.child("preemptionPolicy")) {
		podEnum(c, at.child("preemptionPolicy"), policy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	}
	if len(spec.Overhead) > 0 {
		c.resources(at.child("overhead"), &corev1.ResourceRequirements{Limits: spec.Overhead}, false)
	}
	c.operatingSystem(at)
}

func (c *podCheck) gates(at podPath) {
	for i, gate := range c.spec.ReadinessGates {
		c.qualifiedName(at.child("readinessGates").index(i).child("conditionType"), string(gate.ConditionType))
	}
	for i, gate := range c.spec.SchedulingGates {
		at := at.child("schedulingGates").index(i)
		c.qualifiedName(at, gate.Name)
		if slices.Contains(c.spec.SchedulingGates[:i], gate) {
			c.add(field.Duplicate(at.Path, gate.Name))
		}
	}
}

func (c *podCheck) tolerations(list podPath, tolerations []corev1.Toleration) {
	for i := range tolerations {
		t, at := &tolerations[i], list.index(i)
		operator := at.child("operator")
		if t.Key != "" {
			c.qualifiedName(at.child("key"), t.Key)
		} else if t.Operator != corev1.TolerationOpExists {
			c.invalid(operator, string(t.Operator), "operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
		}
		if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
			c.invalid(at.child("effect"), string(t.Effect), "effect must be 'NoExecute' when `tolerationSeconds` is set")
		}
		switch t.Operator {
		case "", corev1.TolerationOpEqual:
			if problems := podLabelValueProblems(t.Value); len(problems) > 0 {
				c.invalid(operator, t.Value, strings.Join(problems, ";"))
			}
		case corev1.TolerationOpExists:
			if t.Value != "" {
				c.invalid(operator, t.Value, "value must be empty when `operator` is 'Exists'")
			}
		default:
			podEnum(c, operator, &t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
		}
		if t.Effect != "" {
			podEnum(c, at.child("effect"), &t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
		}
	}
}

func (c *podCheck) dnsConfig(at podPath) {
	config, none := c.spec.DNSConfig, c.spec.DNSPolicy == corev1.DNSNone
	servers, searches := at.child("nameservers"), at.child("searches")
	switch {
	case config == nil:
		if none {
			c.add(field.Required(at.Path, "must provide `dnsConfig` when `dnsPolicy` is None"))
		}
		return
	case none && len(config.Nameservers) == 0:
		c.add(field.Required(servers.Path, "must provide at least one DNS nameserver when `dnsPolicy` is None"))
		return
	case len(config.Nameservers) > 3:
		c.add(field.Invalid(servers.Path, config.Nameservers, "must not have more than 3 nameservers"))
	}
	for i, server := range config.Nameservers {
		c.ip(servers.index(i), server)
	}
	if len(config.Searches) > 32 {
		c.add(field.Invalid(searches.Path, config.Searches, "must not have more than 32 search paths"))
	}
	if len(strings.Join(config.Searches, " ")) > 2048 {
		c.add(field.Invalid(searches.Path, config.Searches, "must not have more than 2048 characters (including spaces) in the search list"))
	}
	for i, search := range config.Searches {
		if domain := strings.TrimSuffix(search, "."); search != "." {
			c.invalid(searches.index(i), domain, inCharacters(utilvalidation.IsDNS1123SubdomainWithUnderscore(domain))...)
		}
	}
	for i, option := range config.Options {
		if option.Name == "" {
			c.add(field.Required(at.child("options").index(i).Path, "must not be empty"))
		}
	}
}
