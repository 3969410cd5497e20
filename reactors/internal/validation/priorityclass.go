package validation

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const highestUserPriority = 1_000_000_000

var priorityClassRules = &rules[*schedulingv1.PriorityClass]{
	create: func(class *schedulingv1.PriorityClass) (errs field.ErrorList) {
		if strings.HasPrefix(class.Name, "system-") {
			if problem := systemClassProblem(class); problem != "" {
				errs = append(errs, field.Forbidden(objectNamePath, "priority class names with 'system-' prefix are reserved for system use only. error: "+problem))
			}
		} else if class.Value > highestUserPriority {
			errs = append(errs, field.Forbidden(field.NewPath("value"), fmt.Sprint("maximum allowed value of a user defined priority is ", highestUserPriority)))
		}
		path := field.NewPath("preemptionPolicy")
		if *class.PreemptionPolicy == "" {
			return append(errs, field.Required(path, ""))
		}
		return append(errs, supportedValue(*class.PreemptionPolicy, path, corev1.PreemptLowerPriority, corev1.PreemptNever)...)
	},
	update: func(class, old *schedulingv1.PriorityClass) (errs field.ErrorList) {
		if class.Value != old.Value {
			errs = append(errs, field.Forbidden(field.NewPath("value"), "may not be changed in an update."))
		}
		return append(errs, apivalidation.ValidateImmutableField(class.PreemptionPolicy, old.PreemptionPolicy, field.NewPath("preemptionPolicy"))...)
	},
}

// systemClassProblem says how a class differs from the built-in one of its name, if it does.
func systemClassProblem(class *schedulingv1.PriorityClass) string {
	switch value, known := map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}[class.Name]; {
	case !known:
		return class.Name + " is not a known system priority class"
	case class.Value != value:
		return fmt.Sprintf("value of %s PriorityClass must be %d", class.Name, value)
	case class.GlobalDefault:
		return fmt.Sprintf("globalDefault of %s PriorityClass must be false", class.Name)
	}
	return ""
}
