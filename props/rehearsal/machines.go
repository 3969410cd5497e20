package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fakecluster/fakecluster/sim"
)

// A comeback is a node that is due to return, or to be replaced.
type comeback struct {
	at     time.Time
	arrive func(context.Context) error
}

func (r *roll) addSpares(nodes []string) error {
	for i := range r.surge {
		name, objects, err := r.machineLike(nodes[i%len(nodes)], "spare")
		if err == nil {
			err = r.cluster.Add(objects...)
		}
		if err != nil {
			return err
		}
		r.result.SpareNodes = append(r.result.SpareNodes, name)
	}
	return r.cluster.Settle()
}

// retire sends a drained node to its fate.
func (r *roll) retire(ctx context.Context, node *Node, cordoned bool) error {
	var arrive func(context.Context) error
	switch r.fate {
	case staysOut:
		return nil
	case returns:
		arrive = func(ctx context.Context) (err error) {
			if cordoned {
				_, err = r.client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, []byte(`{"spec":{"unschedulable":false}}`), metav1.PatchOptions{})
			}
			return err
		}
	case replaced:
		name, objects, err := r.machineLike(node.Name, "new")
		if err == nil {
			err = r.remove(ctx, node.Name)
		}
		if err != nil {
			return err
		}
		node.ReplacedBy, arrive = name, func(context.Context) error { return r.cluster.Add(objects...) }
	}
	r.comebacks = append(r.comebacks, comeback{r.now().Add(r.downtime), arrive})
	return nil
}

// remove deletes a node and its pods, which would otherwise count as Ready until they are collected.
func (r *roll) remove(ctx context.Context, name string) error {
	if err := r.cluster.RemoveNode(name); err != nil {
		return err
	}
	for _, pod := range r.cluster.Pods(sim.OnNode(name)) {
		if err := r.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// machineLike returns the objects of a healthy new machine of the same pool and zone as a node.
func (r *roll) machineLike(model, suffix string) (name string, objects []runtime.Object, err error) {
	old := sim.Get[*corev1.Node](r.cluster, model)
	if old == nil {
		return "", nil, fmt.Errorf("the node %s has gone", model)
	}
	name = r.freeName(model, suffix)
	node := sim.Node(name)
	node.Labels = map[string]string{corev1.LabelHostname: name}
	for key, value := range old.Labels {
		// Local volumes' drivers have labels of their own that name the machine.
		if value != "" && (value == old.Name || value == old.Labels[corev1.LabelHostname]) {
			value = name
		}
		node.Labels[key] = value
	}
	node.Spec.Taints = slices.DeleteFunc(old.Spec.Taints, isPassing)
	node.Status.Capacity, node.Status.Allocatable = old.Status.Capacity, old.Status.Allocatable
	objects = append(objects, node)
	if drivers := sim.Get[*storagev1.CSINode](r.cluster, model); drivers != nil {
		objects = append(objects, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: drivers.Spec})
	}
	return name, objects, nil
}

// isPassing reports whether a taint tells of one machine's state, and not of its pool.
func isPassing(taint corev1.Taint) bool {
	return slices.ContainsFunc([]string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/disrupt",
		"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler",
	}, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}

// freeName returns a node name that is new, and short enough for a label.
func (r *roll) freeName(model, suffix string) string {
	for n, end := 2, "-"+suffix; ; n, end = n+1, fmt.Sprintf("-%s-%d", suffix, n) {
		name := strings.TrimRight(model[:min(len(model), validation.LabelValueMaxLength-len(end))], ".-") + end
		if !r.named[name] && sim.Get[*corev1.Node](r.cluster, name) == nil {
			r.named[name] = true
			return name
		}
	}
}
