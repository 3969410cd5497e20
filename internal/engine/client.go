package engine

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Client is how a simulated component writes: through the same rules as any
// caller, but under the lock and without copying. It gives up the objects that
// it passes, and after a successful write they are as stored.
type Client struct {
	engine *Engine
	actor  string
}

// Client returns a client that acts under the given name.
func (e *Engine) Client(actor string) Client { return Client{e, actor} }

// Create creates obj, which must share nothing with a stored object.
func (c Client) Create(obj kinds.Object) error { return c.do(c.request(trace.Create, "", obj)) }

// CreateLike does what creating the pod that became model would do now. model is a pod with a generated
// name, as Create left it. If it is nil or out of date, CreateLike does nothing and returns no pod.
func (c Client) CreateLike(model *corev1.Pod) (pod *corev1.Pod, err error) {
	if model != nil {
		pod = c.engine.API.Readmit(model)
	}
	if pod == nil {
		return nil, nil
	}
	req := c.request(trace.Create, "", pod)
	req.Admitted = true
	return pod, c.do(req)
}

// Rehearse is Create as a dry run without users' hooks: it leaves obj as it would be stored.
func (c Client) Rehearse(obj kinds.Object) error {
	req := c.request(trace.Create, "", obj)
	req.Write.DryRun, req.Unhooked = []string{metav1.DryRunAll}, true
	return c.do(req)
}

// Update updates obj, which must be a deep copy.
func (c Client) Update(obj kinds.Object) error { return c.do(c.request(trace.Update, "", obj)) }

// UpdateStatus writes the status of obj, which may be a shallow copy of the
// current version. That cannot be refused, so a refusal is a broken invariant.
func (c Client) UpdateStatus(obj kinds.Object) {
	if err := c.do(c.request(trace.Update, "status", obj)); err != nil {
		panic(fmt.Sprintf("%s could not write a status: %v", c.actor, err))
	}
}

// Delete deletes obj.
func (c Client) Delete(obj kinds.Object, opts metav1.DeleteOptions) error {
	req := c.request(trace.Delete, "", obj)
	req.Object, req.Delete = nil, &opts
	return c.do(req)
}

// Finalize writes the finalizers in a namespace's spec. ns must be a deep copy.
func (c Client) Finalize(ns *corev1.Namespace) error {
	return c.do(c.request(trace.Update, "finalize", ns))
}

// Bind assigns a pod to a node.
func (c Client) Bind(pod *corev1.Pod, node string) error {
	req := c.request(trace.Create, "binding", pod)
	req.Object = &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node}}
	return c.do(req)
}

// Record records an event.
func (c Client) Record(about kinds.Object, event Event) {
	c.engine.events.record(c.actor, about, event)
}

// Normal records an event of type Normal.
func (c Client) Normal(about kinds.Object, reason, message string) {
	c.Record(about, Event{Reason: reason, Message: message})
}

// Warning records an event of type Warning.
func (c Client) Warning(about kinds.Object, reason, message string) {
	c.Record(about, Event{Warning: true, Reason: reason, Message: message})
}

func (c Client) request(verb trace.Verb, subresource string, obj kinds.Object) *Request {
	req := c.engine.spare
	if c.engine.spare = nil; req == nil { // this write is within another
		req = new(Request)
	}
	*req = Request{
		Cause:    trace.Cause{Actor: c.actor, Verb: verb, Subresource: subresource, Simulated: true},
		Resource: kinds.ForObject(obj), Namespace: obj.GetNamespace(), Name: obj.GetName(),
		Object: obj,
	}
	return req
}

func (c Client) do(req *Request) error {
	resp, err := c.engine.API.Handle(req)
	if stored, ok := resp.Object.(kinds.Object); ok && req.Object != nil && req.Object != resp.Object { // a hook changed it
		kinds.Assign(req.Object.(kinds.Object), stored)
	}
	*req, c.engine.spare = Request{}, req
	return err
}
