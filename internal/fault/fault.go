// Package fault decides which calls of clients go wrong, and how.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Kind is a way to go wrong, under the name of its function in package sim.
type Kind string

// The kinds.
const (
	Before       Kind = "Before"
	Latency      Kind = "Latency"
	Kill         Kind = "Kill"
	Throttled    Kind = "Throttled"
	ServerError  Kind = "ServerError"
	Timeout      Kind = "Timeout"
	Conflict     Kind = "Conflict"
	LostReply    Kind = "LostReply"
	StaleReads   Kind = "StaleReads"
	WatchLags    Kind = "WatchLags"
	WatchDrops   Kind = "WatchDrops"
	WatchExpires Kind = "WatchExpires"
)

// longest keeps sums of delays, and the times that they lead to, from overflowing.
const longest = 100 * 365 * 24 * time.Hour

// A Fault is a kind and its argument.
type Fault struct {
	Kind   Kind
	Delay  time.Duration
	Action func(Call)
}

func (f Fault) check() error {
	switch {
	case f.Kind == "":
		return errors.New("the Fault is empty: make one with a function such as sim.ServerError")
	case f.Kind == Before && f.Action == nil:
		return errors.New("the action of Before is nil")
	case f.Delay < 0 || f.Delay > longest:
		return fmt.Errorf("%s(%s): the time must be between zero and a hundred years", f.Kind, f.Delay)
	}
	return nil
}

func allVerbs() []trace.Verb {
	return []trace.Verb{trace.Get, trace.List, trace.Watch, trace.Create, trace.Update, trace.Patch, trace.Delete, trace.DeleteCollection}
}

// suits reports whether some calls with that verb and subresource can go wrong in this way.
func (k Kind) suits(verb trace.Verb, subresource string) bool {
	switch k {
	case Conflict:
		return verb == trace.Update || verb == trace.Patch || verb == trace.Delete ||
			verb == trace.Create && (subresource == "eviction" || subresource == "binding")
	case LostReply:
		return !reads(verb)
	case StaleReads:
		return reads(verb) && subresource != "log"
	case WatchLags, WatchDrops, WatchExpires:
		return verb == trace.Watch
	}
	return true
}

func reads(verb trace.Verb) bool {
	return verb == trace.Get || verb == trace.List || verb == trace.Watch
}

// canHit reports whether this very call can go wrong in the injection's way.
func (i *Injection) canHit(c *call) bool {
	if !i.Kind.suits(c.Verb, c.Subresource) {
		return false
	}
	switch i.Kind {
	case Kill:
		return c.life != nil && !c.life.over
	case Conflict:
		return c.Verb == trace.Update || c.givesVersion() || len(i.calls.Verbs) > 0 || i.subresource != "" && c.Verb == trace.Create
	case LostReply:
		return c.Resource.Stored && !c.DryRun()
	case StaleReads:
		return c.Resource.Stored && !c.Resource.Measured() && c.asksForState()
	}
	return true
}

// asksForState is false of a read whose resourceVersion is already decided.
func (c *call) asksForState() bool {
	opts := ptr.Deref(c.List, metav1.ListOptions{})
	if c.Verb == trace.Watch {
		return ptr.Deref(opts.SendInitialEvents, false)
	}
	exact := opts.ResourceVersionMatch == metav1.ResourceVersionMatchExact ||
		opts.ResourceVersionMatch == "" && opts.Limit > 0 && !slices.Contains([]string{"", "0"}, opts.ResourceVersion)
	return opts.Continue == "" && !exact
}

// refusal returns the error of a fault that has one, as client-go reports a real server's.
func (f Fault) refusal(c *call) error {
	switch f.Kind {
	case Throttled: // API Priority and Fairness answers in plain text
		seconds := int(min((f.Delay+time.Second-1)/time.Second, 1<<31-1))
		return apierrors.NewGenericServerResponse(http.StatusTooManyRequests, method(c.Verb), c.Resource.GroupResource(), c.Name,
			"Too many requests, please try again later.", seconds, true)
	case ServerError:
		return apierrors.NewInternalError(errors.New("etcdserver: leader changed"))
	case Conflict:
		return apierrors.NewConflict(c.Resource.GroupResource(), c.name, engine.ErrModified)
	}
	return apierrors.NewTimeoutError("request did not complete within the allotted timeout", 0)
}

func method(verb trace.Verb) string {
	switch verb {
	case trace.Create:
		return http.MethodPost
	case trace.Update:
		return http.MethodPut
	case trace.Patch:
		return http.MethodPatch
	case trace.Delete, trace.DeleteCollection:
		return http.MethodDelete
	}
	return http.MethodGet
}
