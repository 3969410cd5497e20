package scheduler

import (
	"container/list"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

func demandOf(pod *corev1.Pod) demand {
	d := demand{requests: fit.Requests(pod, nil)}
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

func (d *demand) add(other *demand, sign int64) {
	d.requests.Add(&other.requests, sign)
	d.scoredMilliCPU += sign * other.scoredMilliCPU
	d.scoredMemoryBytes += sign * other.scoredMemoryBytes
}

// A shape is everything that the scheduler reads of a pod. Pods of one shape get
// the same answer from every node, so they share the work of finding it.
type shape struct {
	demand
	scoredAs demand // while it is being placed: 1.34's least allocation does not read its pod-level requests
	key      string
	users    int
	pod      *corev1.Pod // the first to have it
	priority int32
	ports    []fit.HostPort
	claims   []claim
	disks    []disk

	placed   map[*podInfo]bool
	memberOf []*podSet // in no order
	declares []term    // what its pods ask of those that come after them

	plan    *plan         // nil unless one of its pods waits, or did lately
	waiting int           // how many do
	idle    *list.Element // its place among the shapes that have a plan and no waiting pod
}

func (c *cluster) takeShape(pod *corev1.Pod) *shape {
	d, ports, claims, disks := demandOf(pod), fit.HostPorts(&pod.Spec), claimsOf(pod), disksOf(pod)
	c.key = keyOf(c.key[:0], pod, &d)
	scoredAs := d
	if pod.Spec.Resources != nil {
		bare := *pod
		bare.Spec.Resources = nil
		scoredAs = demandOf(&bare)
		c.key = fmt.Append(c.key, scoredAs)
	}
	if len(ports)+len(claims)+len(disks) > 0 {
		c.key = fmt.Appendf(c.key, "%#v%#v%#v", ports, claims, disks)
	}
	s := c.shapes[string(c.key)]
	if s == nil {
		s = &shape{
			demand: d, scoredAs: scoredAs, key: string(c.key), pod: pod, priority: ptr.Deref(pod.Spec.Priority, 0),
			ports: ports, claims: claims, disks: disks, placed: map[*podInfo]bool{},
		}
		c.shapes[s.key] = s
		c.file(s)
		s.declares = c.declaredTerms(pod)
	}
	s.users++
	return s
}

func (c *cluster) dropShape(s *shape) {
	if s.users--; s.users == 0 {
		c.dropTerms(s.declares)
		c.unfile(s)
		delete(c.shapes, s.key)
	}
}

// filings yields the places in an index at which the shape's pods belong.
func (s *shape) filings() iter.Seq[label] {
	return func(yield func(label) bool) {
		more := yield(label{}) && yield(label{namespace: s.pod.Namespace})
		for key, value := range s.pod.Labels {
			more = more && yield(label{s.pod.Namespace, key, value})
		}
	}
}

// A fingerprint is equal for two pods only if what went into it is.
type fingerprint []byte

func (f *fingerprint) numbers(numbers ...int64) {
	for _, n := range numbers {
		*f = binary.AppendVarint(*f, n)
	}
}

func (f *fingerprint) texts(texts ...string) {
	for _, text := range texts {
		*f = append(binary.AppendVarint(*f, int64(len(text))), text...)
	}
}

func (f *fingerprint) labels(labels map[string]string) {
	f.numbers(int64(len(labels)))
	keys := make([]string, 0, 16)
	for key := range labels {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		f.texts(key, labels[key])
	}
}

func (f *fingerprint) message(m interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
}) {
	size := m.Size() // of a nil pointer too
	if f.numbers(int64(size)); size > 0 {
		*f = slices.Grow(*f, size)[:len(*f)+size]
		_, _ = m.MarshalToSizedBuffer((*f)[len(*f)-size:]) // strings and numbers always encode
	}
}

// needs adds what decides the nodes that a pod could use if they were empty.
func (f *fingerprint) needs(spec *corev1.PodSpec) {
	f.numbers(int64(len(spec.Tolerations)))
	for _, t := range spec.Tolerations {
		f.texts(t.Key, string(t.Operator), t.Value, string(t.Effect))
	}
	f.labels(spec.NodeSelector)
	f.message(affinityOf(spec).NodeAffinity)
}

func keyOf(f fingerprint, pod *corev1.Pod, d *demand) fingerprint {
	spec, r := &pod.Spec, &d.requests
	f.numbers(int64(ptr.Deref(spec.Priority, 0)), r.MilliCPU, r.MemoryBytes, r.EphemeralBytes, d.scoredMilliCPU, d.scoredMemoryBytes)
	f.numbers(int64(len(spec.InitContainers)+len(spec.Containers)), int64(len(spec.TopologySpreadConstraints)))
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{})
	f.texts(pod.Namespace, string(ptr.Deref(spec.PreemptionPolicy, "")), owner.APIVersion, owner.Kind, owner.Name)
	f.labels(pod.Labels)
	f.needs(spec)
	f.message(affinityOf(spec).PodAffinity)
	f.message(affinityOf(spec).PodAntiAffinity)
	for i := range spec.TopologySpreadConstraints {
		f.message(&spec.TopologySpreadConstraints[i])
	}
	for c := range podstate.Containers(spec) {
		f.texts(c.Image)
	}
	if len(r.Extended) > 0 {
		f.texts(fmt.Sprint(r.Extended)) // fmt sorts maps
	}
	return f
}

func affinityOf(spec *corev1.PodSpec) corev1.Affinity {
	return ptr.Deref(spec.Affinity, corev1.Affinity{})
}
