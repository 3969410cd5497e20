package engine

import (
	"cmp"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// ErrModified is the cause of a conflict with another write.
var ErrModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// A Server is the API server. It is called with the lock held, and takes over the
// objects that it is given.
type Server interface {
	// Handle applies the API's rules to a request.
	Handle(*Request) (Response, error)

	// Readmit returns a new pod, without a name, as defaults and admission would leave the one that model
	// was created from. It returns nil if it cannot tell. The two share all that they have in common.
	Readmit(model *corev1.Pod) *corev1.Pod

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
	// Encoded is the protobuf that Object was decoded from, if it was.
	Encoded []byte
	// Unread has the fields of the body that decoding found unknown or repeated.
	Unread []error

	Write  metav1.PatchOptions   // for create and update too; its DryRun, for deletions too
	Delete *metav1.DeleteOptions // for delete and deletecollection
	List   *metav1.ListOptions   // for get, list, watch and deletecollection
	Log    *corev1.PodLogOptions // for pods/log

	// These are set by faults.
	AsOf    uint64        // the revision that a read is answered from, if it allows that; zero for the latest
	Lag     time.Duration // of a watch's events
	Expired bool          // a watch cannot resume from its resourceVersion

	// Admitted says that the body of a create is from Server.Readmit, and so is complete and valid.
	Admitted bool
	// Unhooked keeps the request from users' admission hooks.
	Unhooked bool
	// Export makes the copy of an object that a watch delivers. Nil makes a deep copy.
	Export func(kinds.Object) (runtime.Object, error)
	// Warnings is where the server puts what it tells an HTTP client, whatever the outcome.
	Warnings []string
}

// DryRun reports whether the request must store nothing.
func (r *Request) DryRun() bool { return len(r.Write.DryRun) > 0 }

// TraceRefusal notes that a request was refused. It needs the lock.
func (e *Engine) TraceRefusal(req *Request, err error) {
	entry := trace.Entry{Cause: req.Cause, Time: e.Loop.Now(), Resource: req.Resource, Namespace: req.Namespace, Name: req.Name, Err: err}
	if obj, ok := req.Object.(kinds.Object); ok && req.Resource.Holds(obj) {
		entry.Name = cmp.Or(req.Name, obj.GetName(), obj.GetGenerateName())
	}
	if req.Subresource == "eviction" {
		entry.Verb, entry.Subresource = trace.Evict, ""
	}
	e.Trace.Append(entry)
}

// A Response holds stored objects: a door copies them before they leave.
type Response struct {
	Object  runtime.Object
	Created bool

	Items []kinds.Object // of a list, or of a deletecollection
	List  metav1.ListMeta
	Watch watch.Interface
	Log   Log
}
