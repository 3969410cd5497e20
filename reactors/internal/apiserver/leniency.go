package apiserver

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

// newErrors validates obj, but does not hold against it what was already wrong with a fixture.
func newErrors(entry *store.Entry, obj, old kinds.Object, validate func(obj, old kinds.Object) field.ErrorList) field.ErrorList {
	if entry.Fixture {
		obj, old = completed(obj, old)
	}
	errs := validate(obj, old)
	if len(errs) == 0 || !entry.Fixture {
		return errs
	}
	before := validate(old, old)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return slices.ContainsFunc(before, func(other *field.Error) bool { return other.Field == err.Field && other.Type == err.Type })
	})
}

// completed returns two versions of a fixture with their defaults, for validation. A
// pull policy that both leave out does not differ for following the image.
func completed(obj, old kinds.Object) (kinds.Object, kinds.Object) {
	next, last := defaults.Copy(obj), defaults.Copy(old)
	if _, ok := obj.(*corev1.Pod); ok {
		containers := func(obj kinds.Object) []*corev1.Container {
			return slices.Collect(podstate.Containers(&obj.(*corev1.Pod).Spec))
		}
		given, stored, nextOnes, lastOnes := containers(obj), containers(old), containers(next), containers(last)
		for i := range min(len(given), len(stored)) {
			if given[i].ImagePullPolicy == stored[i].ImagePullPolicy {
				nextOnes[i].ImagePullPolicy = lastOnes[i].ImagePullPolicy
			}
		}
	}
	return next, last
}
