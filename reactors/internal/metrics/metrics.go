// Package metrics computes the objects of metrics.k8s.io, as metrics-server gives them.
package metrics

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A sample is all of a NodeMetrics or a PodMetrics but its metadata.
type sample struct {
	Timestamp  metav1.Time         `json:"timestamp"`
	Window     metav1.Duration     `json:"window"`
	Usage      corev1.ResourceList `json:"usage,omitempty"`      // of a node
	Containers []container         `json:"containers,omitempty"` // of a pod
}

type container struct {
	Name  string              `json:"name"`
	Usage corev1.ResourceList `json:"usage"`
}

// Subjects returns the table of the objects that r measures.
func Subjects(s *store.Store, r *kinds.Resource) *store.Table {
	if r.Namespaced {
		return s.Table(kinds.For[*corev1.Pod]())
	}
	return s.Table(kinds.For[*corev1.Node]())
}

// Of returns the metrics of a pod or a node as an object of r, or nil if there are none.
func Of(e *engine.Engine, r *kinds.Resource, subject *store.Entry) kinds.Object {
	s, about := sample{Timestamp: e.Timestamp(), Window: metav1.Duration{Duration: engine.UsageWindow}}, subject.Object
	if r.Namespaced {
		for _, c := range e.Usage.OfPod(subject) {
			s.Containers = append(s.Containers, container{c.Name, usage(c.CPUMilli, c.MemoryBytes)})
		}
	} else {
		s.Usage = ofNode(e, about.GetName())
	}
	if s.Usage == nil && s.Containers == nil {
		return nil
	}
	obj := r.New().(*kinds.Custom)
	obj.ObjectMeta = metav1.ObjectMeta{Name: about.GetName(), Namespace: about.GetNamespace(), Labels: about.GetLabels(), CreationTimestamp: s.Timestamp}
	var err error
	if obj.Fields, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&s); err != nil {
		panic(fmt.Sprintf("the metrics of %s cannot be encoded: %v", subject, err))
	}
	return obj
}

func ofNode(e *engine.Engine, name string) corev1.ResourceList {
	memoryBytes, up := e.Usage.OfSystem(name)
	if !up || name == "" {
		return nil
	}
	var cpuMilli int64
	pods := store.ViewOf[*corev1.Pod](e.Store)
	for _, pod := range pods.Select(store.Query{Node: name}) {
		for _, c := range e.Usage.OfPod(pods.Entry(store.KeyOf(pod))) {
			cpuMilli, memoryBytes = cpuMilli+c.CPUMilli, memoryBytes+c.MemoryBytes
		}
	}
	return usage(cpuMilli, memoryBytes)
}

func usage(cpuMilli, memoryBytes int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(cpuMilli, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memoryBytes, resource.BinarySI),
	}
}
