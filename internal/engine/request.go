package engine

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Server is the API server. It is called with the lock held, and takes over the
// objects that it is given.
type Server interface {
	// Handle applies the API's rules to a request.
	Handle(*Request) (Response, error)

	// AddFixture stores obj past every rule. It fills in only a missing UID and
	// creation time. A fixture takes the place of an object that the cluster came
	// with, such as the default namespace.
	AddFixture(actor string, obj kinds.Object) error
	// Overwrite replaces an object, status and all, past every rule.
	Overwrite(actor string, obj kinds.Object) error
	// ResolveOwners gives owner references that have no UID the UID of the object
	// that they name, or the one that it will get if it comes later as a fixture.
	ResolveOwners(obj kinds.Object)
}

// A Request is one API call, whichever door or component it came from.
type Request struct {
	trace.Cause
	Resource  *kinds.Resource
	Namespace string
	Name      string

	// Object is the body of a create or update. The server takes it over. A
	// status update changes only its top-level fields, so it may be a shallow
	// copy of a stored object; any other body must be a deep copy.
	Object    runtime.Object
	PatchType types.PatchType
	Patch     []byte
	DryRun    []string
	Delete    *metav1.DeleteOptions // for delete and deletecollection
	List      *metav1.ListOptions   // for list, watch and deletecollection
}

// A Response holds stored objects: a door copies them before they leave.
type Response struct {
	Object   runtime.Object
	Items    []kinds.Object // of a list
	Revision uint64         // of a list
	Watch    watch.Interface
}
