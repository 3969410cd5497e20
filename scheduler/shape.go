package scheduler

import (
	"encoding/binary"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

// A demand is what a pod takes of a node.
type demand struct {
	requests fit.Resources
	// For scoring, a container that asks for nothing counts as a small one.
	scoredMilliCPU, scoredMemoryBytes int64
}

func demandOf(pod *corev1.Pod) *demand {
	d := &demand{requests: fit.Requests(pod, nil)}
	d.scoredMilliCPU, d.scoredMemoryBytes = d.requests.MilliCPU, d.requests.MemoryBytes
	for c := range podstate.Containers(&pod.Spec) {
		_, cpu := c.Resources.Requests[corev1.ResourceCPU]
		if _, memory := c.Resources.Requests[corev1.ResourceMemory]; !cpu || !memory {
			scored := fit.Requests(pod, corev1.ResourceList{
				corev1.ResourceCPU:    *resource.NewMilliQuantity(100, resource.DecimalSI),
				corev1.ResourceMemory: *resource.NewQuantity(200<<20, resource.BinarySI),
			})
			d.scoredMilliCPU, d.scoredMemoryBytes = scored.MilliCPU, scored.MemoryBytes
			break
		}
	}
	return d
}

// A shape is everything that the scheduler reads of a pod. Pods of one shape get
// the same answer from every node, so they share the work of finding it.
type shape struct {
	*demand
	key         string
	priority    int32
	tolerations []corev1.Toleration
	required    nodeaffinity.RequiredNodeAffinity
	preferred   *nodeaffinity.PreferredSchedulingTerms
	pinned      []string
}

func priority(pod *corev1.Pod) int32 { return ptr.Deref(pod.Spec.Priority, 0) }

func newShape(pod *corev1.Pod, d *demand, key string) *shape {
	s := &shape{demand: d, key: key, priority: priority(pod), tolerations: pod.Spec.Tolerations, required: nodeaffinity.GetRequiredNodeAffinity(pod)}
	s.pinned, _ = fit.PinnedNodes(&pod.Spec)
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		// Only a fixture's terms can be invalid, and then none are preferred.
		s.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return s
}

// appendShapeKey appends bytes that are equal for two pods only if their shapes are.
func appendShapeKey(key []byte, pod *corev1.Pod, d *demand) []byte {
	spec, r := &pod.Spec, &d.requests
	for _, n := range [...]int64{int64(priority(pod)), r.MilliCPU, r.MemoryBytes, r.EphemeralBytes, d.scoredMilliCPU, d.scoredMemoryBytes, int64(len(spec.Tolerations))} {
		key = binary.AppendVarint(key, n)
	}
	text := func(s string) { key = append(binary.AppendVarint(key, int64(len(s))), s...) }
	text(string(ptr.Deref(spec.PreemptionPolicy, "")))
	for _, t := range spec.Tolerations {
		text(t.Key)
		text(string(t.Operator))
		text(t.Value)
		text(string(t.Effect))
	}
	if len(r.Extended) > 0 || len(spec.NodeSelector) > 0 {
		text(fmt.Sprintf("%v %q", r.Extended, spec.NodeSelector)) // fmt sorts maps
	}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		encoded, _ := spec.Affinity.NodeAffinity.Marshal() // strings and numbers always encode
		key = append(append(key, 1), encoded...)
	}
	return key
}
