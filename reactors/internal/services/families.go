package services

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

// chooseFamilies settles the IP families of a Service and their policy.
func chooseFamilies(svc, old *corev1.Service) field.ErrorList {
	spec := &svc.Spec
	// A headless Service whose endpoints are written by hand needs nothing of the cluster's network.
	manual := spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0
	switch {
	case spec.IPFamilyPolicy != nil:
	case old != nil && old.Spec.IPFamilyPolicy != nil:
		spec.IPFamilyPolicy = ptr.To(*old.Spec.IPFamilyPolicy)
	case manual:
		spec.IPFamilyPolicy = ptr.To(corev1.IPFamilyPolicyRequireDualStack)
	default:
		spec.IPFamilyPolicy = ptr.To(corev1.IPFamilyPolicySingleStack)
	}
	if errs := validation.ClusterIPs(svc); len(errs) > 0 {
		return errs
	}
	single := *spec.IPFamilyPolicy == corev1.IPFamilyPolicySingleStack
	if old != nil && single && len(spec.IPFamilies) > 1 && slices.Equal(spec.IPFamilies, old.Spec.IPFamilies) {
		spec.IPFamilies = spec.IPFamilies[:1]
	}
	if errs := stackErrors(spec, old, single); len(errs) > 0 {
		return errs
	}
	if !manual {
		if errs := dualStackErrors(spec); len(errs) > 0 {
			return errs
		}
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	for _, family := range [...]corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol} {
		if manual && !single && !slices.Contains(spec.IPFamilies, family) {
			spec.IPFamilies = append(spec.IPFamilies, family)
		}
	}
	return nil
}

// stackErrors checks the number of families and addresses against the policy, and
// the addresses for which no family is given against the cluster.
func stackErrors(spec *corev1.ServiceSpec, old *corev1.Service, single bool) (errs field.ErrorList) {
	if single && len(spec.ClusterIPs) > 1 {
		errs = append(errs, policyError(spec, "must be 'RequireDualStack' or 'PreferDualStack' when multiple cluster IPs are specified"))
	}
	if single && len(spec.IPFamilies) > 1 {
		errs = append(errs, policyError(spec, "must be 'RequireDualStack' or 'PreferDualStack' when multiple IP families are specified"))
	}
	if !single && old != nil && len(spec.IPFamilies) == 1 && len(old.Spec.IPFamilies) > 1 {
		errs = append(errs, policyError(spec, "must be 'SingleStack' to release the secondary IP family"))
	}
	for i, ip := range spec.ClusterIPs {
		if i >= len(spec.IPFamilies) && parseIP(ip).Is6() {
			errs = append(errs, field.Invalid(specPath.Child("clusterIPs").Index(i), spec.ClusterIPs, "IPv6 is not configured on this cluster"))
		}
	}
	return errs
}

// dualStackErrors refuses what only a cluster with IPv6 could give.
func dualStackErrors(spec *corev1.ServiceSpec) (errs field.ErrorList) {
	if *spec.IPFamilyPolicy == corev1.IPFamilyPolicyRequireDualStack {
		errs = append(errs, policyError(spec, "this cluster is not configured for dual-stack services"))
	}
	if i := slices.Index(spec.IPFamilies, corev1.IPv6Protocol); i >= 0 {
		errs = append(errs, field.Invalid(specPath.Child("ipFamilies").Index(i), corev1.IPv6Protocol, "not configured on this cluster"))
	}
	return errs
}

func policyError(spec *corev1.ServiceSpec, detail string) *field.Error {
	return field.Invalid(specPath.Child("ipFamilyPolicy"), *spec.IPFamilyPolicy, detail)
}
