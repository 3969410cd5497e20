package validation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var restartPolicies = []corev1.RestartPolicy{corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever}

func podSpec(spec *corev1.PodSpec, path *field.Path) (errs field.ErrorList) {
	if len(spec.Containers) == 0 {
		errs = append(errs, field.Required(path.Child("containers"), ""))
	}
	var names []string
	check := func(containers []corev1.Container, child string) {
		for i := range containers {
			c, at := &containers[i], path.Child(child).Index(i)
			if c.Name == "" {
				errs = append(errs, field.Required(at.Child("name"), ""))
			} else if slices.Contains(names, c.Name) {
				errs = append(errs, field.Duplicate(at.Child("name"), c.Name))
			}
			if c.Image == "" {
				errs = append(errs, field.Required(at.Child("image"), ""))
			}
			errs = append(errs, requests(&c.Resources, at)...)
			names = append(names, c.Name)
		}
	}
	check(spec.Containers, "containers")
	check(spec.InitContainers, "initContainers")
	if !slices.Contains(restartPolicies, spec.RestartPolicy) {
		errs = append(errs, field.NotSupported(path.Child("restartPolicy"), spec.RestartPolicy, restartPolicies))
	}
	operators := []corev1.TolerationOperator{corev1.TolerationOpEqual, corev1.TolerationOpExists}
	for i, t := range spec.Tolerations {
		if t.Operator != "" && !slices.Contains(operators, t.Operator) {
			errs = append(errs, field.NotSupported(path.Child("tolerations").Index(i).Child("operator"), t.Operator, operators))
		}
	}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		errs = append(errs, nodeAffinity(spec.Affinity.NodeAffinity, path.Child("affinity", "nodeAffinity"))...)
	}
	return errs
}

func requests(r *corev1.ResourceRequirements, container *field.Path) (errs field.ErrorList) {
	if len(r.Requests) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[name]
		if !isResourceName(name) {
			errs = append(errs, field.Invalid(container.Child("resources", "requests").Key(string(name)), name, "must be a standard resource type or fully qualified"))
		}
		if request.Sign() < 0 {
			errs = append(errs, field.Invalid(container.Child("resources", "requests").Key(string(name)), request.String(), "must be greater than or equal to 0"))
		}
		if limit, ok := r.Limits[name]; ok && request.Cmp(limit) > 0 {
			errs = append(errs, field.Invalid(container.Child("resources", "requests"), request.String(),
				fmt.Sprintf("must be less than or equal to %s limit of %s", name, limit.String())))
		}
	}
	return errs
}

func isResourceName(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage ||
		strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) || strings.Contains(string(name), "/")
}

func nodeAffinity(affinity *corev1.NodeAffinity, path *field.Path) (errs field.ErrorList) {
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		if len(required.NodeSelectorTerms) == 0 {
			errs = append(errs, field.Required(path.Child("requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"), "must have at least one node selector term"))
		}
		if _, err := nodeaffinity.NewNodeSelector(required); err != nil {
			errs = append(errs, field.Invalid(path.Child("requiredDuringSchedulingIgnoredDuringExecution"), field.OmitValueType{}, err.Error()))
		}
	}
	if _, err := nodeaffinity.NewPreferredSchedulingTerms(affinity.PreferredDuringSchedulingIgnoredDuringExecution); err != nil {
		errs = append(errs, field.Invalid(path.Child("preferredDuringSchedulingIgnoredDuringExecution"), field.OmitValueType{}, err.Error()))
	}
	return errs
}

func podChange(spec, old *corev1.PodSpec) field.ErrorList {
	// Undo the changes that are allowed; what is left must be the old spec.
	rest := spec.DeepCopy()
	for i := range min(len(rest.Containers), len(old.Containers)) {
		rest.Containers[i].Image = old.Containers[i].Image
	}
	for i := range min(len(rest.InitContainers), len(old.InitContainers)) {
		rest.InitContainers[i].Image = old.InitContainers[i].Image
	}
	rest.ActiveDeadlineSeconds, rest.Tolerations = old.ActiveDeadlineSeconds, old.Tolerations
	if len(old.SchedulingGates) > 0 {
		rest.SchedulingGates, rest.NodeSelector, rest.Affinity = old.SchedulingGates, old.NodeSelector, old.Affinity
	}
	if kinds.Equal(rest, old) {
		return nil
	}
	return field.ErrorList{field.Forbidden(specPath, "pod updates may not change fields other than `spec.containers[*].image`,"+
		"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
		"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)")}
}
