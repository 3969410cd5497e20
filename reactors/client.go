package reactors

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Client is a [Controller]'s way into the cluster. It reads with [Get] and [List] on its Handle, and writes,
// through admission and validation, with [Create], [Update], [UpdateStatus] and [Delete], whose
// errors are the API server's. It works only until Reconcile returns.
type Client struct {
	Handle
	actor  string
	wakeAt func(time.Time)
}

// Create creates a copy of obj, and returns it as it was stored.
func Create[T Object](c Client, obj T) (T, error) { return write(c, trace.Create, "", obj) }

// Update writes all of obj but its status, and returns it as it was stored.
func Update[T Object](c Client, obj T) (T, error) { return write(c, trace.Update, "", obj) }

// UpdateStatus writes the status of obj, and returns it as it was stored.
func UpdateStatus[T Object](c Client, obj T) (T, error) { return write(c, trace.Update, "status", obj) }

// Delete deletes the object that has obj's kind, namespace and name.
func Delete(c Client, obj Object, opts metav1.DeleteOptions) error {
	req, err := c.request(trace.Delete, "", obj)
	if err == nil {
		req.Object, req.Delete, req.Write.DryRun = nil, opts.DeepCopy(), opts.DryRun
		_, err = c.open().API.Handle(req)
	}
	return err
}

// Event records an event about obj. Its type is corev1.EventTypeNormal or EventTypeWarning; it panics on another.
func (c Client) Event(obj Object, eventType, reason, message string) {
	if eventType != corev1.EventTypeNormal && eventType != corev1.EventTypeWarning {
		panic(fmt.Sprintf("reactors: the type of an event is Normal or Warning, not %q", eventType))
	}
	about := must(c.request(trace.Event, "", obj)).Object.(kinds.Object)
	c.open().Client(c.actor).Record(about, engine.Event{Warning: eventType == corev1.EventTypeWarning, Reason: reason, Message: message})
}

// RequeueAfter has the present key reconciled again after d, which must be positive and counts as at least a millisecond, unless
// something has it reconciled sooner: each call of Reconcile must ask anew. Settle does not wait for it.
func (c Client) RequeueAfter(d time.Duration) {
	if d <= 0 {
		panic(fmt.Sprintf("reactors: RequeueAfter(%s): the time must be positive", d))
	}
	c.wakeAt(c.Now().Add(max(d, time.Millisecond)))
}

func write[T Object](c Client, verb trace.Verb, subresource string, obj T) (stored T, err error) {
	req, err := c.request(verb, subresource, obj)
	if err != nil {
		return stored, err
	}
	resp, err := c.open().API.Handle(req)
	if err != nil {
		return stored, err
	}
	return kinds.As[T](resp.Object.(kinds.Object))
}

// request returns a request about a copy of obj, in the default namespace unless it names one.
func (c Client) request(verb trace.Verb, subresource string, obj Object) (*engine.Request, error) {
	catalog := c.open().Kinds
	copies, err := catalog.Import(obj)
	if err != nil {
		return nil, err
	}
	if len(copies) != 1 {
		return nil, fmt.Errorf("want one object, not a list of %d", len(copies))
	}
	req := &engine.Request{Cause: trace.Cause{Actor: c.actor, Verb: verb, Subresource: subresource, Manager: c.actor}, Object: copies[0]}
	if req.Resource, err = catalog.Bind(copies[0]); err != nil {
		return nil, err
	}
	if verb != trace.Create {
		req.Name = obj.GetName()
	}
	if req.Resource.Namespaced {
		req.Namespace = cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
	}
	copies[0].SetNamespace(req.Namespace)
	return req, nil
}
