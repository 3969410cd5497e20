package admission

import (
	"cmp"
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
		if class = c.priorityClasses.Get(store.Key{Name: name}); class == nil {
			return fmt.Errorf("no PriorityClass with name %s was found", name)
		}
	} else {
		class = c.defaultPriorityClass()
	}
	value, policy := int32(0), corev1.PreemptLowerPriority
	if class != nil {
		pod.Spec.PriorityClassName, value, policy = class.Name, class.Value, ptr.Deref(class.PreemptionPolicy, policy)
	}
	if given := pod.Spec.Priority; given != nil && *given != value {
		return fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; "+
			"priority admission controller computed %d from the given PriorityClass name", *given, value)
	}
	if given := pod.Spec.PreemptionPolicy; given != nil && *given != policy {
		return fmt.Errorf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; "+
			"priority admission controller computed %s from the given PriorityClass name", *given, policy)
	}
	pod.Spec.Priority, pod.Spec.PreemptionPolicy = &value, &policy
	return nil
}

// keepPriority fills in what an update leaves out of a pod's resolved priority.
func keepPriority(pod, old *corev1.Pod) {
	pod.Spec.Priority = cmp.Or(pod.Spec.Priority, old.Spec.Priority)
	pod.Spec.PreemptionPolicy = cmp.Or(pod.Spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
}

// defaultPriorityClass returns the global default, or nil. Of several, which only fixtures can bring, it is the lowest.
func (c *Chain) defaultPriorityClass() (class *schedulingv1.PriorityClass) {
	for _, candidate := range c.priorityClasses.List(store.Query{}) {
		if candidate.GlobalDefault && (class == nil || candidate.Value < class.Value) {
			class = candidate
		}
	}
	return class
}

func (c *Chain) oneDefaultPriority(class *schedulingv1.PriorityClass, isNew bool) error {
	if !class.GlobalDefault {
		return nil
	}
	if other := c.defaultPriorityClass(); other != nil && (isNew || other.Name != class.Name) {
		return fmt.Errorf("PriorityClass %s is already marked as default. Only one default can exist", other.Name)
	}
	return nil
}
