package validation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

var podCIDRsPath = specPath.Child("podCIDRs")

var nodeRules = &rules[*corev1.Node]{
	create: func(node *corev1.Node) field.ErrorList {
		return slices.Concat(nodeTaints(node.Spec.Taints), nodeResources(&node.Status), nodePodCIDRs(node.Spec.PodCIDRs))
	},
	update: func(node, old *corev1.Node) field.ErrorList {
		return slices.Concat(nodeTaints(node.Spec.Taints), nodePodCIDRs(node.Spec.PodCIDRs), nodeChange(&node.Spec, &old.Spec))
	},
	status: func(node, _ *corev1.Node) field.ErrorList {
		errs := nodeResources(&node.Status)
		for i, address := range node.Status.Addresses {
			if slices.Contains(node.Status.Addresses[:i], address) {
				errs = append(errs, field.Duplicate(field.NewPath("status", "addresses").Index(i), internalJSON(address)))
			}
		}
		return errs
	},
	warnings: func(node, _ *corev1.Node) (warnings []string) {
		if node.Spec.DoNotUseExternalID != "" {
			warnings = append(warnings, "spec.externalID: this field is deprecated, and is unused by Kubernetes")
		}
		for i, cidr := range node.Spec.PodCIDRs {
			warnings = append(warnings, utilvalidation.GetWarningsForCIDR(podCIDRsPath.Index(i), cidr)...)
		}
		return warnings
	},
}

func nodeTaints(taints []corev1.Taint) (errs field.ErrorList) {
	for i, taint := range taints {
		path := field.NewPath("metadata", "taints").Index(i) // as the real server has it
		errs = append(errs, qualifiedKey(taint.Key, path.Child("key"))...)
		if problems := podLabelValueProblems(taint.Value); len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Child("value"), taint.Value, strings.Join(problems, ";")))
		}
		if taint.Effect == "" {
			errs = append(errs, field.Required(path.Child("effect"), ""))
		} else {
			errs = append(errs, supportedValue(taint.Effect, path.Child("effect"), corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)...)
		}
		if slices.ContainsFunc(taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			err := field.Duplicate(path, internalJSON(taint))
			err.Detail = "taints must be unique by key and effect pair"
			errs = append(errs, err)
		}
	}
	return errs
}

func nodeResources(status *corev1.NodeStatus) (errs field.ErrorList) {
	check := func(list corev1.ResourceList, child string) {
		for _, name := range keysInOrder(make([]corev1.ResourceName, 0, 8), list) {
			quantity := list[name]
			if quantity.Sign() < 0 {
				errs = append(errs, field.Invalid(field.NewPath("status", child, string(name)), quantity.String(), apivalidation.IsNegativeErrorMsg))
			}
			if isFractionalQuantity(quantity) && (name == corev1.ResourcePods || isExtendedPodResource(name)) {
				errs = append(errs, field.Invalid(field.NewPath("status", child, string(name)), quantity.String(), "must be an integer"))
			}
		}
	}
	check(status.Capacity, "capacity")
	check(status.Allocatable, "allocatable")
	return errs
}

func nodePodCIDRs(cidrs []string) (errs field.ErrorList) {
	for i, cidr := range cidrs {
		errs = append(errs, utilvalidation.IsValidCIDRForLegacyField(podCIDRsPath.Index(i), cidr, false, nil)...)
	}
	if len(cidrs) < 2 {
		return errs
	}
	dualStack, err := netutils.IsDualStackCIDRStrings(cidrs)
	if err != nil {
		errs = append(errs, field.InternalError(podCIDRsPath, fmt.Errorf("invalid PodCIDRs. failed to check with dual stack with error:%w", err)))
	}
	if !dualStack || len(cidrs) > 2 {
		errs = append(errs, field.Invalid(podCIDRsPath, cidrs, "may specify no more than one CIDR for each IP family"))
	}
	return errs
}

func nodeChange(spec, old *corev1.NodeSpec) (errs field.ErrorList) {
	if len(old.PodCIDRs) > 0 && !slices.Equal(spec.PodCIDRs, old.PodCIDRs) {
		errs = append(errs, field.Forbidden(podCIDRsPath, `node updates may not change podCIDR except from "" to valid`))
	}
	if old.ProviderID != "" && spec.ProviderID != old.ProviderID {
		errs = append(errs, field.Forbidden(specPath.Child("providerID"), `node updates may not change providerID except from "" to valid`))
	}
	if spec.DoNotUseExternalID != old.DoNotUseExternalID {
		errs = append(errs, field.Forbidden(specPath.Child("externalID"), "may not be updated"))
	}
	return errs
}
