package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podscript"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A PodSelector picks pods for a query: a [Trait] or a [PodState].
type PodSelector interface {
	// narrow lets the query use an index, or says why the selector makes no sense.
	narrow(*store.Query) error
	matches(*store.Store, *corev1.Pod) bool
}

// A Trait is something that is true of a pod. As an [ObjectOption] it makes it so;
// in a query or a script it picks the pods of which it is.
type Trait struct {
	make  func(*blueprint) error
	test  func(*store.Store, *corev1.Pod) bool
	index func(*store.Query)
	err   error

	choice podscript.Choice
}

func (t Trait) check() error {
	if t.test == nil && t.err == nil {
		return errors.New("a Trait is empty: make one with a function such as sim.OnNode")
	}
	return t.err
}

func (t Trait) build(b *blueprint) error {
	if err := t.check(); err != nil {
		return err
	}
	return t.make(b)
}

func (t Trait) narrow(q *store.Query) error {
	if t.index != nil {
		t.index(q)
	}
	return t.check()
}

func (t Trait) matches(s *store.Store, pod *corev1.Pod) bool { return t.test(s, pod) }

// OnNode is true of a pod that is bound to the node or, for "", to none.
func OnNode(name string) Trait {
	return Trait{
		make:   func(b *blueprint) error { b.spec.NodeName = name; return b.onlyWithPods("OnNode") },
		test:   func(_ *store.Store, pod *corev1.Pod) bool { return pod.Spec.NodeName == name },
		index:  func(q *store.Query) { q.Node = name },
		choice: podscript.Choice{By: podscript.Node, Value: name},
	}
}

// InNamespace is true of a pod in the namespace.
func InNamespace(name string) Trait {
	return Trait{
		make:   func(b *blueprint) error { b.meta.Namespace = name; return nil },
		test:   func(_ *store.Store, pod *corev1.Pod) bool { return pod.Namespace == name },
		index:  func(q *store.Query) { q.Namespace = name },
		choice: podscript.Choice{By: podscript.Namespace, Value: name},
	}
}

// Labeled is true of a pod with the label. On a workload it is also part of the
// selector, and on a budget or a Service it takes the place of app=name.
func Labeled(key, value string) Trait {
	return Trait{
		make: func(b *blueprint) error {
			if !b.labeled && (b.kind == "Budget" || b.kind == "Service") {
				clear(b.meta.Labels)
			}
			b.meta.Labels[key], b.labeled = value, true
			return nil
		},
		test: func(_ *store.Store, pod *corev1.Pod) bool {
			have, ok := pod.Labels[key]
			return ok && have == value
		},
		index:  func(q *store.Query) { q.Labels = labels.SelectorFromValidatedSet(labels.Set{key: value}) },
		choice: podscript.Choice{By: podscript.Label, Key: key, Value: value},
	}
}

// Named is true of a pod with the name.
func Named(name string) Trait {
	return Trait{
		make:   func(b *blueprint) error { b.meta.Name = name; return nil },
		test:   func(_ *store.Store, pod *corev1.Pod) bool { return pod.Name == name },
		choice: podscript.Choice{By: podscript.Name, Value: name},
	}
}

// Image is true of a pod that has a container, or an init container, with the image.
// A script that is chosen by it reaches those containers only.
func Image(image string) Trait {
	return Trait{
		make: func(b *blueprint) error { b.spec.Containers[0].Image = image; return b.onlyWithPods("Image") },
		test: func(_ *store.Store, pod *corev1.Pod) bool {
			for c := range podstate.Containers(&pod.Spec) {
				if c.Image == image {
					return true
				}
			}
			return false
		},
		choice: podscript.Choice{By: podscript.Image, Value: image},
	}
}

// OwnedBy is true of a pod that owner controls, directly or through a ReplicaSet.
// A built object also gets the owner's namespace, and the labels that it gives its
// pods. The owner need not have a UID, or be in the cluster. A Deployment moves
// the fixture pods that name it to its ReplicaSet, and counts them as its replicas.
func OwnedBy(owner runtime.Object) Trait {
	resource := kinds.ForObject(owner)
	if resource == nil || kinds.IsNil(owner) {
		return Trait{err: fmt.Errorf("OwnedBy: want one of client-go's objects, not a nil or a %T", owner)}
	}
	obj := owner.DeepCopyObject().(kinds.Object)
	ref := workloadRef{resource, store.Key{Namespace: cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault), Name: obj.GetName()}}
	return Trait{
		make: func(b *blueprint) error {
			if resource.Namespaced {
				b.meta.Namespace = ref.Namespace
			}
			b.meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(obj, resource.GroupVersionKind())}
			maps.Copy(b.meta.Labels, kinds.PodLabels(obj))
			return nil
		},
		test:   ref.controls,
		choice: podscript.Choice{By: podscript.Owner, Key: resource.Kind, Value: ref.Namespace + "/" + ref.Name},
	}
}

// A workloadRef names an owner of pods.
type workloadRef struct {
	resource *kinds.Resource
	store.Key
}

func (w workloadRef) controls(s *store.Store, pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil || w.resource.Namespaced && pod.Namespace != w.Namespace {
		return false
	}
	if ref.Kind == "ReplicaSet" && w.resource.Kind != "ReplicaSet" {
		if set, _ := s.Owner(pod, ref); set != nil {
			ref = metav1.GetControllerOfNoCopy(set.Object)
		}
	}
	return ref != nil && ref.Kind == w.resource.Kind && ref.Name == w.Name
}
