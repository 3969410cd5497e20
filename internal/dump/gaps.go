// Package dump makes up for what manifests and dumps leave out, and brings a dump's pods back to life.
package dump

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Has reports whether an object that is yet to be stored comes from another cluster.
func Has(obj kinds.Object) bool { return obj.GetUID() != "" }

// IsStandIn reports whether an entry was only assumed.
func IsStandIn(entry *store.Entry) bool {
	return entry.Dumped && entry.Object.GetAnnotations()[kinds.AssumedAnnotation] != ""
}

// Disposable reports whether a stand-in of obj's kind can go without taking anything with it.
func Disposable(obj kinds.Object) bool {
	switch obj.(type) {
	case *corev1.ConfigMap, *corev1.Secret, *corev1.ServiceAccount, *schedulingv1.PriorityClass:
		return true
	}
	return false
}

type identity struct {
	resource *kinds.Resource
	store.Key
}

// Gaps finds what the objects of one load need, and neither they nor the store have. Its methods need the engine's lock.
type Gaps struct {
	store    *store.Store
	objects  []kinds.Object
	byName   map[identity]kinds.Object // the objects and their stand-ins
	standIns []kinds.Object
	reserved map[store.Key]*corev1.PersistentVolume // by claim; nil until needed
}

// Find returns stand-ins for the gaps among objects, whose namespaces must be set. Unless it is assuming,
// it makes only the ReplicaSets between a Deployment and its pods, without which those would be doubled.
func Find(s *store.Store, objects []kinds.Object, assuming bool) (*Gaps, []kinds.Object) {
	g := &Gaps{store: s, objects: objects, byName: make(map[identity]kinds.Object, len(objects))}
	for _, obj := range slices.Backward(objects) { // of a dumped object and its new manifest, the former counts
		g.byName[identity{kinds.ForObject(obj), store.KeyOf(obj)}] = obj
	}
	g.replicaSets(assuming)
	for i := 0; assuming && i < len(objects); i++ {
		if spec := podSpecOf(objects[i]); spec != nil {
			g.references(objects[i].GetNamespace(), spec)
		}
		if Has(objects[i]) {
			g.evidence(objects[i])
		}
	}
	return g, slices.Clone(g.standIns)
}

// Namespace returns a stand-in for a namespace that is not stored, or nil.
func (g *Gaps) Namespace(name string) *corev1.Namespace {
	if store.ViewOf[*corev1.Namespace](g.store).Get(store.Key{Name: name}) != nil {
		return nil
	}
	ns := &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}},
		Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
	}
	g.add(ns)
	return ns
}

// get returns the object of that kind and key, from the load or else from the store.
func get[T kinds.Object](g *Gaps, namespace, name string) (obj T, ok bool) {
	key := store.Key{Namespace: namespace, Name: name}
	if obj, ok = g.byName[identity{kinds.For[T](), key}].(T); ok {
		return obj, true
	}
	obj = store.ViewOf[T](g.store).Get(key)
	return obj, !kinds.IsNil(obj)
}

// assume adds standIn, unless there is an object of its name.
func assume[T kinds.Object](g *Gaps, standIn T) {
	if _, ok := get[T](g, standIn.GetNamespace(), standIn.GetName()); !ok && standIn.GetName() != "" {
		g.add(standIn)
	}
}

func (g *Gaps) add(standIn kinds.Object) {
	if standIn.GetAnnotations() == nil {
		standIn.SetAnnotations(map[string]string{})
	}
	standIn.GetAnnotations()[kinds.AssumedAnnotation] = "true"
	g.byName[identity{kinds.ForObject(standIn), store.KeyOf(standIn)}], g.standIns = standIn, append(g.standIns, standIn)
}

// Assumptions lists the stand-ins in one sentence, or returns "".
func (g *Gaps) Assumptions() string {
	var groups []string
	for _, kind := range []struct{ name, caveat string }{
		{name: "Namespace"}, {name: "ServiceAccount"}, {name: "ConfigMap"}, {name: "Secret"}, {name: "PriorityClass"}, {name: "StorageClass"},
		{name: "PersistentVolumeClaim"}, {"PersistentVolume", " (which any node can reach)"}, {"ReplicaSet", " (rebuilt from pods)"},
	} {
		var names []string
		for _, standIn := range g.standIns {
			if kinds.ForObject(standIn).Kind == kind.name {
				names = append(names, store.KeyOf(standIn).String())
			}
		}
		if slices.Sort(names); len(names) > 0 {
			groups = append(groups, fmt.Sprint(kind.name, " ", strings.Join(names, ", "), kind.caveat))
		}
	}
	if len(groups) == 0 {
		return ""
	}
	return "these are missing, and assumed to exist: " + strings.Join(groups, "; ")
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}
