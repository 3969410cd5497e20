package props

import (
	"bytes"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// otherNodesTried keeps the search for another node to drain cheap in a large cluster.
const otherNodesTried = 3

func objectRemovals(s Scenario) []edit {
	return removals(func(s *Scenario) *[]runtime.Object { return &s.Objects })(s)
}

// onOtherNodes returns the scenario with other nodes to drain.
func onOtherNodes(s Scenario) (others []Scenario) {
	var names []string
	for _, obj := range s.Objects {
		if node, ok := obj.(*corev1.Node); ok {
			names = append(names, node.Name)
		}
	}
	if !slices.Contains(names, s.Node) {
		names = []string{""} // the one with the most pods, if any is left
	}
	for _, name := range names {
		if s.Node != "" && name != s.Node && len(others) < otherNodesTried {
			others = append(others, s)
			others[len(others)-1].Node = name
		}
	}
	return others
}

// fewerReplicas scales each workload down, alone and together with the least number that its budgets keep.
func fewerReplicas(s Scenario) (edits []edit) {
	for i, obj := range s.Objects {
		fields, err := fieldsOf(obj)
		if err != nil {
			continue
		}
		replicas, _, _ := unstructured.NestedInt64(fields, "spec", "replicas")
		podLabels, _, _ := unstructured.NestedStringMap(fields, "spec", "template", "metadata", "labels")
		for _, fewer := range slices.Compact([]int64{1, replicas / 2, replicas - 1}) {
			if fewer < 1 || fewer >= replicas {
				continue
			}
			scale := func(s *Scenario) bool {
				return unstructured.SetNestedField(fields, fewer, "spec", "replicas") == nil && replace(&s.Objects[i], fields)
			}
			edits = append(edits, func(s *Scenario) bool { return scale(s) && lowerBudgets(s, podLabels, int32(replicas-fewer)) }, scale)
		}
	}
	return edits
}

func lowerBudgets(s *Scenario, podLabels labels.Set, by int32) (lowered bool) {
	for i, obj := range s.Objects {
		budget, ok := obj.(*policyv1.PodDisruptionBudget)
		if !ok || budget.Spec.MinAvailable == nil || budget.Spec.MinAvailable.IntVal < by {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(podLabels) {
			budget = budget.DeepCopy()
			budget.Spec.MinAvailable = ptr.To(intstr.FromInt32(budget.Spec.MinAvailable.IntVal - by))
			s.Objects[i], lowered = budget, true
		}
	}
	return lowered
}

// fewerFields takes out one field or list item at a time. Most are needed, and the cluster refuses those at once.
func fewerFields(s Scenario) (edits []edit) {
	trim := func(place func(*Scenario) *runtime.Object) {
		fields, err := fieldsOf(*place(&s))
		if err != nil || fields["kind"] == "CustomResourceDefinition" {
			return
		}
		for _, path := range pathsIn(fields, nil) {
			if !keptForReaders(fields, path) {
				edits = append(edits, func(s *Scenario) bool { return replace(place(s), path.without(fields).(kinds.Fields)) })
			}
		}
	}
	for i := range s.Objects {
		trim(func(s *Scenario) *runtime.Object { return &s.Objects[i] })
	}
	for i := range s.Changes {
		trim(func(s *Scenario) *runtime.Object { return &s.Changes[i].Object })
	}
	return edits
}

// keptForReaders reports whether an object without the field would be refused, or be odd rather than simple.
func keptForReaders(fields kinds.Fields, path fieldPath) bool {
	has := func(keys ...any) bool {
		return slices.ContainsFunc(path, func(step any) bool { return slices.Contains(keys, step) })
	}
	last := path[len(path)-1]
	switch kind := fields["kind"]; {
	case len(path) == 1:
		return last != "data" && last != "stringData" && last != "binaryData" && (last != "status" || kind == "Node") && (last != "spec" || kind != "Node")
	case kind == "Node" && path[0] == "status":
		return last == "capacity" || slices.Contains([]any{"cpu", "memory", "pods"}, last)
	case last == "labels":
		set, _ := path.get(fields).(kinds.Fields)
		return set["app"] != nil
	case last == "name":
		return path[len(path)-2] == "metadata" || has("containers", "initContainers")
	}
	return has("selector", "ownerReferences") && last != "ownerReferences" ||
		slices.Contains([]any{"app", "image", "template", "containers", "minAvailable", "maxUnavailable"}, last) && !has("rollingUpdate")
}

// replace reports whether the fields make a different object.
func replace(obj *runtime.Object, fields kinds.Fields) bool {
	next, err := objectLike(*obj, fields)
	if err != nil || sameJSON(next, *obj) {
		return false
	}
	*obj = next
	return true
}

func sameJSON(a, b runtime.Object) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}
