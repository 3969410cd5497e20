package runners

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

type nodePart int

const (
	labelPart nodePart = iota
	taintPart
	capacityPart
	allocatablePart
)

// A nodeField is one label, taint or resource.
type nodeField struct {
	part   nodePart
	key    string
	effect corev1.TaintEffect
}

func nodeSettings(node *corev1.Node) map[nodeField]string {
	settings := map[nodeField]string{}
	for key, value := range node.Labels {
		settings[nodeField{part: labelPart, key: key}] = value
	}
	for _, taint := range node.Spec.Taints {
		settings[nodeField{taintPart, taint.Key, taint.Effect}] = taint.Value
	}
	for part, resources := range map[nodePart]corev1.ResourceList{capacityPart: node.Status.Capacity, allocatablePart: node.Status.Allocatable} {
		for name, quantity := range resources {
			settings[nodeField{part: part, key: string(name)}] = quantity.String()
		}
	}
	return settings
}

// A nodeEdit is what a strategy does to one node.
type nodeEdit struct {
	client corev1client.NodeInterface
	name   string
	uid    types.UID
	want   map[nodeField]string
	was    map[nodeField]*string // of the fields that have been, or may have been, written; nil if absent
}

func (e *nodeEdit) apply(ctx context.Context) error {
	node, err := e.client.Get(ctx, e.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if node.UID != e.uid {
		return fmt.Errorf("%w: another node has taken its name", ErrUnexpected)
	}
	for _, status := range []bool{false, true} {
		now, changes, was := nodeSettings(node), map[nodeField]*string{}, map[nodeField]*string{}
		for field, value := range e.want {
			if current, ok := now[field]; field.inStatus() == status && (!ok || current != value) {
				if changes[field], was[field] = &value, nil; ok {
					was[field] = &current
				}
			}
		}
		node, err = e.patch(ctx, node, changes, status)
		if err == nil || perhapsApplied(err) {
			maps.Copy(e.was, was)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *nodeEdit) undo(ctx context.Context) error {
	if len(e.was) == 0 {
		return nil
	}
	node, err := e.client.Get(ctx, e.name, metav1.GetOptions{})
	for _, status := range []bool{true, false} {
		if err != nil || node.UID != e.uid {
			break
		}
		now, changes := nodeSettings(node), map[nodeField]*string{}
		for field, was := range e.was {
			if current, ok := now[field]; field.inStatus() == status && ok && current == e.want[field] {
				changes[field] = was
			}
		}
		node, err = e.patch(ctx, node, changes, status)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	clear(e.was)
	return nil
}

func (f nodeField) inStatus() bool { return f.part == capacityPart || f.part == allocatablePart }

// A nodePatch is a merge patch, in which null removes. Its resourceVersion makes
// it conflict unless the node is as it was read, so what it overwrites is known.
type nodePatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Labels          map[string]*string `json:"labels,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Taints *[]corev1.Taint `json:"taints,omitempty"`
	} `json:"spec,omitzero"`
	Status struct {
		Capacity    map[string]*string `json:"capacity,omitempty"`
		Allocatable map[string]*string `json:"allocatable,omitempty"`
	} `json:"status,omitzero"`
}

func (e *nodeEdit) patch(ctx context.Context, node *corev1.Node, changes map[nodeField]*string, status bool) (*corev1.Node, error) {
	if len(changes) == 0 {
		return node, nil
	}
	var patch nodePatch
	patch.Metadata.ResourceVersion = node.ResourceVersion
	mapOf := map[nodePart]*map[string]*string{labelPart: &patch.Metadata.Labels, capacityPart: &patch.Status.Capacity, allocatablePart: &patch.Status.Allocatable}
	taints := slices.Clone(node.Spec.Taints)
	for _, field := range slices.SortedFunc(maps.Keys(changes), func(a, b nodeField) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.effect, b.effect)) }) {
		if field.part == taintPart {
			taints, patch.Spec.Taints = withTaint(taints, field, changes[field]), &taints
			continue
		}
		m := mapOf[field.part]
		if *m == nil {
			*m = map[string]*string{}
		}
		(*m)[field.key] = changes[field]
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	var subresource []string
	if status {
		subresource = []string{"status"}
	}
	return e.client.Patch(ctx, e.name, types.MergePatchType, data, metav1.PatchOptions{}, subresource...)
}

// withTaint sets or removes a taint. One that is overwritten keeps its place and its time.
func withTaint(taints []corev1.Taint, field nodeField, value *string) []corev1.Taint {
	same := func(taint corev1.Taint) bool { return taint.Key == field.key && taint.Effect == field.effect }
	if value == nil {
		return slices.DeleteFunc(taints, same)
	}
	if i := slices.IndexFunc(taints, same); i >= 0 {
		taints[i].Value = *value
		return taints
	}
	return append(taints, corev1.Taint{Key: field.key, Value: *value, Effect: field.effect})
}
