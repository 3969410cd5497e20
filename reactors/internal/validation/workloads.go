package validation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/plain"
)

var (
	workloadSelectorPath = specPath.Child("selector")
	workloadTemplatePath = specPath.Child("template")
	workloadStatusPath   = field.NewPath("status")
)

// A podSet is the selector and template of a workload.
type podSet struct {
	selector *metav1.LabelSelector
	template *corev1.PodTemplateSpec
}

// checkChange skips the costly check for a set that is as it was, as it is when a controller scales.
func (s podSet) checkChange(old podSet, check func(podSet) field.ErrorList) field.ErrorList {
	if !kinds.Equal(s.selector, old.selector) {
		return append(check(s), field.Invalid(workloadSelectorPath, s.selector, apivalidation.FieldImmutableErrorMsg))
	}
	if kinds.Equal(s.template, old.template) {
		return nil
	}
	return check(s)
}

// checkReplicated checks the set of a kind that needs a selector. The arguments are words for its messages.
func (s podSet) checkReplicated(ifEmpty, ifMalformed, owner string) field.ErrorList {
	errs := append(s.requireSelector(), s.checkSelector(ifEmpty)...)
	if _, err := plain.Selector(s.selector); err != nil {
		return append(errs, field.Invalid(workloadSelectorPath, s.selector, ifMalformed))
	}
	return slices.Concat(errs, s.checkMatch(), longRunningTemplate(s.template, owner))
}

func (s podSet) requireSelector() field.ErrorList {
	if s.selector == nil {
		return field.ErrorList{field.Required(workloadSelectorPath, "")}
	}
	return nil
}

// checkSelector allows an empty selector only if it is given no kind to refuse it for.
func (s podSet) checkSelector(kind string) field.ErrorList {
	errs := workloadSelector(s.selector)
	if kind != "" && s.selector != nil && len(s.selector.MatchLabels)+len(s.selector.MatchExpressions) == 0 {
		errs = append(errs, field.Invalid(workloadSelectorPath, s.selector, "empty selector is invalid for "+kind))
	}
	return errs
}

func workloadSelector(selector *metav1.LabelSelector) field.ErrorList {
	var c podCheck
	c.selector(podPath{workloadSelectorPath}, selector)
	return c.errs
}

// checkMatch leaves a malformed selector to checkSelector.
func (s podSet) checkMatch() field.ErrorList {
	if selector, err := plain.Selector(s.selector); err == nil {
		return selectsTemplate(selector, s.template)
	}
	return nil
}

func selectsTemplate(selector labels.Selector, template *corev1.PodTemplateSpec) field.ErrorList {
	if selector.Matches(labels.Set(template.Labels)) {
		return nil
	}
	return field.ErrorList{field.Invalid(workloadTemplatePath.Child("metadata", "labels"), template.Labels, "`selector` does not match template `labels`")}
}

// longRunningTemplate checks the template of an owner whose pods are not meant to end.
func longRunningTemplate(template *corev1.PodTemplateSpec, owner string) field.ErrorList {
	path := workloadTemplatePath.Child("spec")
	errs := append(podTemplate(template, workloadTemplatePath),
		supportedValue(template.Spec.RestartPolicy, path.Child("restartPolicy"), corev1.RestartPolicyAlways)...)
	if template.Spec.ActiveDeadlineSeconds != nil {
		errs = append(errs, field.Forbidden(path.Child("activeDeadlineSeconds"), "activeDeadlineSeconds in "+owner+" is not Supported"))
	}
	return errs
}

// An objectPointer is an object that can be compared with nil.
type objectPointer[T any] interface {
	*T
	kinds.Object
}

// workloadWarnings warns of a new workload's name, and of its template whenever its generation is new.
func workloadWarnings[T any, P objectPointer[T]](path *field.Path, templateOf func(P) *corev1.PodTemplateSpec) func(obj, old P) []string {
	return func(obj, old P) []string {
		switch {
		case old == nil:
			return append(podNameWarnings(obj.GetName()), podTemplateWarnings(templateOf(obj), nil, path)...)
		case obj.GetGeneration() != old.GetGeneration():
			return podTemplateWarnings(templateOf(obj), templateOf(old), path)
		}
		return nil
	}
}

func podNameWarnings(owner string) []string {
	problems := inCharacters(utilvalidation.IsDNS1123Label(owner))
	if len(problems) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("metadata.name: this is used in Pod names and hostnames, which can result in surprising behavior; a DNS label is recommended: %v", problems)}
}

// podAmount checks a number of pods, or a percentage of them.
func podAmount(value *intstr.IntOrString, path *field.Path) field.ErrorList {
	if value.Type == intstr.Int {
		return apivalidation.ValidateNonnegativeField(int64(value.IntVal), path)
	}
	return wellFormed(value.StrVal, path, utilvalidation.IsValidPercent)
}

// podShare checks an optional amount that cannot exceed the whole.
func podShare(value *intstr.IntOrString, path *field.Path) field.ErrorList {
	if value == nil {
		return nil
	}
	errs := podAmount(value, path)
	if len(errs) == 0 && value.Type == intstr.String && amountNumber(value) > 100 {
		errs = append(errs, field.Invalid(path, value, "must not be greater than 100%"))
	}
	return errs
}

// amountNumber is the number in an amount, or 0 if there is none.
func amountNumber(value *intstr.IntOrString) int {
	n, _ := strconv.Atoi(strings.TrimSuffix(value.String(), "%"))
	return n
}

// A statusCount is a field of a workload's status.
type statusCount struct {
	name  string
	value int32
}

func statusCounts(counts ...statusCount) (errs field.ErrorList) {
	for _, c := range counts {
		errs = append(errs, notNegative(c.value, workloadStatusPath, c.name)...)
	}
	return errs
}

// partsOf checks counts that cannot exceed another, which is named as its messages name it.
func partsOf(whole statusCount, parts ...statusCount) (errs field.ErrorList) {
	for _, part := range parts {
		if part.value > whole.value {
			errs = append(errs, field.Invalid(workloadStatusPath.Child(part.name), part.value, "cannot be greater than "+whole.name))
		}
	}
	return errs
}

// replicaCounts checks the number of replicas, and counts of some of them.
func replicaCounts(observedGeneration int64, replicas int32, parts ...statusCount) field.ErrorList {
	return slices.Concat(notNegative(replicas, workloadStatusPath, "replicas"), statusCounts(parts...),
		notNegative(observedGeneration, workloadStatusPath, "observedGeneration"), partsOf(statusCount{"status.replicas", replicas}, parts...))
}

func collisionCount(n, old *int32) field.ErrorList {
	errs := notNegativeIfSet(n, workloadStatusPath, "collisionCount")
	if old != nil && (n == nil || *n < *old) {
		errs = append(errs, field.Invalid(workloadStatusPath.Child("collisionCount"), ptr.Deref(n, 0), "cannot be decremented"))
	}
	return errs
}
