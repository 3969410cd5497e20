package reactors

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Object is the type of a pointer to an API object, such as *corev1.Pod.
type Object interface {
	metav1.Object
	runtime.Object
}

// A Handle is how a hook or controller reads the cluster, with [Get] and [List]. It works only until that returns,
// and is not safe for concurrent use.
type Handle engine.Loan

func newHandle(e *engine.Engine) Handle { return Handle(e.Lend()) }

func (h Handle) end() { engine.Loan(h).End() }

func (h Handle) open() *engine.Engine {
	e := engine.Loan(h).Engine()
	if e == nil {
		panic("reactors: a Handle was used outside the hook or Reconcile that it was given to")
	}
	return e
}

// Now returns the virtual time, in UTC.
func (h Handle) Now() time.Time { return h.open().Loop.Now() }

// Get returns a copy of an object, or nil if there is none. It is sim.Get, for hooks.
func Get[T Object](h Handle, name string) T { return must(store.Get[T](h.open().Store, name)) }

// List returns copies of every object of one kind. It is sim.List, for hooks.
func List[T Object](h Handle) []T { return must(store.List[T](h.open().Store)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic("reactors: " + err.Error())
	}
	return value
}
