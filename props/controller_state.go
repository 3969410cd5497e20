package props

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/props/internal/endstate"
)

// An ending is a cluster at rest. Its keys are names that are the same in any run.
type ending struct {
	objects map[string][]kinds.Object
	written map[string]bool // as in controllerRun
}

// objects needs the cluster's lock.
func (r *controllerRun) objects() (objects []kinds.Object) {
	for _, resource := range r.engine.Kinds.Edition().All() {
		if resource.Kind != "Lease" && resource.Kind != "Event" && r.engine.Store.LenOf(resource) > 0 {
			objects = append(objects, r.engine.Store.Table(resource).Select(store.Query{})...)
		}
	}
	// A kind may be served in several versions.
	seen := map[kinds.Object]bool{}
	return slices.DeleteFunc(objects, func(obj kinds.Object) bool {
		twice := seen[obj]
		seen[obj] = true
		return twice
	})
}

func (r *controllerRun) ending() ending {
	end := ending{objects: map[string][]kinds.Object{}, written: map[string]bool{}}
	r.read(func() {
		objects := r.objects()
		r.names.SetLiving(objects)
		for _, obj := range slices.DeleteFunc(objects, isHistory) {
			name := r.names.Plain(kinds.Describe(obj))
			end.objects[name] = append(end.objects[name], obj)
		}
		for name, status := range r.written {
			name = r.names.Plain(name)
			end.written[name] = end.written[name] || status
		}
	})
	return end
}

// isHistory reports whether an object only shows which states its owner was seen in.
func isHistory(obj kinds.Object) bool {
	switch obj := obj.(type) {
	case *appsv1.ControllerRevision:
		return true
	case *appsv1.ReplicaSet:
		owner := metav1.GetControllerOfNoCopy(obj)
		return owner != nil && owner.Kind == "Deployment" && ptr.Deref(obj.Spec.Replicas, 1) == 0
	}
	return false
}

// diff compares the objects that the controller wrote in either run.
func (r *controllerRun) diff(other *controllerRun) []endstate.Difference {
	written := maps.Clone(r.end.written)
	for name, status := range other.end.written {
		written[name] = written[name] || status
	}
	return endstate.Diff(r.state(written), other.state(written), slices.Sorted(maps.Keys(written)))
}

func (r *controllerRun) state(written map[string]bool) endstate.State {
	state := endstate.State{}
	for name, wroteStatus := range written {
		for _, obj := range r.end.objects[name] {
			fields, err := fieldsOf(obj)
			if err != nil {
				r.reject(err)
				return nil
			}
			if builtIn := kinds.ForKind(kinds.ForObject(obj).GroupVersionKind()) != nil; builtIn && !wroteStatus {
				delete(fields, "status")
			}
			u := &unstructured.Unstructured{Object: fields}
			if !slices.ContainsFunc(r.normalizers, func(keep func(*unstructured.Unstructured) bool) bool { return !keep(u) }) {
				r.read(func() { state[name] = append(state[name], r.names.Flatten(u.Object, obj.GetGeneration())) })
			}
		}
	}
	return state
}
