// Package validation holds the rules for the content of the kinds that the simulator
// acts on, with the real server's messages. The API server checks metadata itself.
package validation

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var specPath = field.NewPath("spec")

// rules are the checks of one kind. Any may be nil. They get defaulted objects, and
// change nothing. An old object may be a fixture that breaks every rule.
type rules[T kinds.Object] struct {
	create   func(obj T) field.ErrorList
	update   func(obj, old T) field.ErrorList // all of an update's checks; create's if nil
	status   func(obj, old T) field.ErrorList // of an update of the status
	warnings func(obj, old T) []string        // of an accepted write; old is nil for a create
}

type checker interface {
	checkCreate(obj kinds.Object) field.ErrorList
	checkUpdate(obj, old kinds.Object) field.ErrorList
	checkStatus(obj, old kinds.Object) field.ErrorList
	warn(obj, old kinds.Object) []string
}

var noRules = &rules[kinds.Object]{}

func checkerOf(obj kinds.Object) checker {
	for _, family := range [...]func(kinds.Object) checker{podKinds, workloadKinds, clusterKinds, serviceKinds, storageKinds, extensionKinds} {
		if c := family(obj); c != nil {
			return c
		}
	}
	return noRules
}

// Create checks a new object.
func Create(obj kinds.Object) field.ErrorList { return checkerOf(obj).checkCreate(obj) }

// Update checks the next version of an object, immutable fields included.
func Update(obj, old kinds.Object) field.ErrorList { return checkerOf(obj).checkUpdate(obj, old) }

// Status checks an update of the status subresource.
func Status(obj, old kinds.Object) field.ErrorList { return checkerOf(obj).checkStatus(obj, old) }

// Warnings returns what the real server would tell a client of a valid write. For a create, old is nil.
func Warnings(obj, old kinds.Object) []string {
	warnings := checkerOf(obj).warn(obj, old)
	for i, text := range warnings {
		if strings.Contains(text, ": non-standard ") { // later versions of apimachinery word it differently
			warnings[i] = strings.Replace(text, " is invalid: use ", " will be considered invalid in a future Kubernetes release: use ", 1)
		}
	}
	return warnings
}

func (r *rules[T]) checkCreate(obj kinds.Object) field.ErrorList {
	if r.create == nil {
		return nil
	}
	return r.create(obj.(T))
}

func (r *rules[T]) checkUpdate(obj, old kinds.Object) field.ErrorList {
	if r.update == nil {
		return r.checkCreate(obj)
	}
	return r.update(obj.(T), old.(T))
}

func (r *rules[T]) checkStatus(obj, old kinds.Object) field.ErrorList {
	if r.status == nil {
		return nil
	}
	return r.status(obj.(T), old.(T))
}

func (r *rules[T]) warn(obj, old kinds.Object) []string {
	if r.warnings == nil {
		return nil
	}
	before, _ := old.(T)
	return r.warnings(obj.(T), before)
}
