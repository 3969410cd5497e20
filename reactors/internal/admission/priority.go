package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// priority resolves a pod's priority class, or the global default.
func (c *Chain) priority(pod *corev1.Pod) error {
	var class *schedulingv1.PriorityClass
	if name := pod.Spec.PriorityClassName; name != "" {
		if class = c.classes.Get(store.Key{Name: name}); class == nil {
			return fmt.Errorf("no PriorityClass with name %s was found", name)
		}
	} else {
		for _, candidate := range c.classes.List(store.Query{}) {
			if candidate.GlobalDefault && (class == nil || candidate.Value < class.Value) {
				class = candidate
			}
		}
	}
	value, policy := int32(0), corev1.PreemptLowerPriority
	if class != nil {
		pod.Spec.PriorityClassName, value, policy = class.Name, class.Value, ptr.Deref(class.PreemptionPolicy, policy)
	}
	if given := pod.Spec.Priority; given != nil && *given != value {
		return fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; "+
			"priority admission controller computed %d from the given PriorityClass name", *given, value)
	}
	pod.Spec.Priority, pod.Spec.PreemptionPolicy = &value, &policy
	return nil
}
