package props

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/manifest"
	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/sim"
)

// Bounds say what the generators may draw. A zero field keeps its default.
// Like regexp.MustCompile, a generator panics on bounds that make no sense, and names the field.
type Bounds struct {
	Nodes     Range // 1 to 4; not used if Base has nodes
	Workloads Range // 1 to 4, or 0 to 2 beside those of Base
	Replicas  Range // of each workload that has a number of them; 1 to 4
	Faults    Range // 0 to 3; Exactly(0) for none
	Changes   Range // 0 to 3; Exactly(0) for none

	// WorkloadKinds are any of Deployment, StatefulSet, ReplicaSet, DaemonSet, Job,
	// ReplicationController and Pod. The default is all.
	WorkloadKinds []string
	// FaultKinds are all by default.
	FaultKinds []FaultKind
	// Calls are those that faults of calls and watches aim at. The counts of one that has no Skip, Times or Chance are drawn.
	// The default is any call and any write or, for [Drains], evictions, lists, gets and the cordon.
	Calls []sim.Calls

	// Base are objects that every scenario starts with, such as those of [ReadManifests]. They are kept as they are.
	// Scripts, budgets, changes and faults are aimed at them too.
	Base []runtime.Object
}

// A Range is a least and a greatest number. The zero value stands for a default.
type Range struct {
	least, most int
	given       bool
}

// Between is the range from least to most, both included.
func Between(least, most int) Range { return Range{least, most, true} }

// Exactly is the range that has only n.
func Exactly(n int) Range { return Between(n, n) }

func (r Range) or(least, most int) Range {
	if r.given {
		return r
	}
	return Between(least, most)
}

func (r Range) length(first, next int) draw.Length {
	return draw.Length{Least: r.least, Most: r.most, First: first, Next: next}
}

// validate says what makes no sense in the bounds, for callers that would rather not panic.
func (b Bounds) validate() error {
	for _, field := range []struct {
		name string
		Range
	}{{"Nodes", b.Nodes}, {"Workloads", b.Workloads}, {"Replicas", b.Replicas}, {"Faults", b.Faults}, {"Changes", b.Changes}} {
		if field.least < 0 || field.least > field.most || field.most >= math.MaxInt32 {
			return fmt.Errorf("%s is from %d to %d: want 0 <= least <= most < %d", "Bounds."+field.name, field.least, field.most, math.MaxInt32)
		}
	}
	if err := errors.Join(
		validateKinds("Bounds.WorkloadKinds", "Workloads", b.WorkloadKinds, shape.Kinds()),
		validateKinds("Bounds.FaultKinds", "Faults", b.FaultKinds, everyFaultKind()),
	); err != nil {
		return err
	}
	for i, calls := range b.Calls {
		if err := validateAim(calls); err != nil {
			return fmt.Errorf("Bounds.Calls[%d] %w", i, err)
		}
	}
	for i, obj := range b.Base {
		if !isObject(obj) {
			return fmt.Errorf("Bounds.Base[%d] is nil, or has no metadata: %T", i, obj)
		}
	}
	if len(b.Calls) > 0 && len(b.FaultKinds) > 0 && !slices.ContainsFunc(b.FaultKinds, func(kind FaultKind) bool {
		return !hitsCalls(kind) || len(aimsOf(kind, b.Calls)) > 0
	}) {
		return fmt.Errorf("none of Bounds.FaultKinds %v can hit any of Bounds.Calls", b.FaultKinds)
	}
	return nil
}

func isObject(obj runtime.Object) bool {
	_, ok := obj.(metav1.Object)
	value := reflect.ValueOf(obj)
	return ok && value.Kind() == reflect.Pointer && !value.IsNil()
}

func validateKinds[T comparable](field, count string, given, known []T) error {
	if given != nil && len(given) == 0 {
		return fmt.Errorf("%s is empty: leave it nil for all kinds, or set %s to Exactly(0) for none", field, count)
	}
	for _, kind := range given {
		if !slices.Contains(known, kind) {
			return fmt.Errorf("%s has %#v: want any of %v", field, kind, known)
		}
	}
	return nil
}

// filled returns a copy with defaults in place of zero fields, except for Calls. It panics in the generator's name.
func (b Bounds) filled(generator string) Bounds {
	if err := b.validate(); err != nil {
		panic(fmt.Sprintf("props.%s: %v", generator, err))
	}
	if len(b.Base) > 0 {
		b.Workloads = b.Workloads.or(0, 2)
	}
	b.Nodes, b.Workloads, b.Replicas = b.Nodes.or(1, 4), b.Workloads.or(1, 4), b.Replicas.or(1, 4)
	b.Faults, b.Changes = b.Faults.or(0, 3), b.Changes.or(0, 3)
	b.WorkloadKinds, b.FaultKinds = onlyKinds(shape.Kinds(), b.WorkloadKinds), onlyKinds(everyFaultKind(), b.FaultKinds)
	b.Calls, b.Base = slices.Clone(b.Calls), copiesOf(b.Base)
	return b
}

// onlyKinds returns those of the kinds that are allowed, which nil says that all are.
func onlyKinds[T comparable](kinds, allowed []T) []T {
	return slices.DeleteFunc(slices.Clone(kinds), func(kind T) bool { return allowed != nil && !slices.Contains(allowed, kind) })
}

func copiesOf(objects []runtime.Object) (copies []runtime.Object) {
	for _, obj := range objects {
		copies = append(copies, obj.DeepCopyObject())
	}
	return copies
}

// ReadManifests reads objects for [Bounds.Base] from files and folders of YAML or JSON, as [sim.Cluster.LoadFiles] does.
// Those of custom kinds are unstructured. Unknown fields of built-in kinds are dropped.
func ReadManifests(paths ...string) ([]runtime.Object, error) {
	var contents manifest.Contents
	for _, path := range paths {
		if err := contents.ReadPath(path); err != nil {
			return nil, err
		}
	}
	if len(contents.Documents) == 0 {
		return nil, fmt.Errorf("there are no objects in %q", paths)
	}
	objects := make([]runtime.Object, len(contents.Documents))
	for i, doc := range contents.Documents {
		objects[i] = doc.Object
		if custom, ok := doc.Object.(*kinds.Custom); ok {
			u := &unstructured.Unstructured{Object: custom.Whole()}
			u.SetGroupVersionKind(custom.GroupVersionKind())
			objects[i] = u
		}
	}
	return objects, nil
}
