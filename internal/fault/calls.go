package fault

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// Calls is sim.Calls.
type Calls struct {
	Verbs           []string
	Resource        string
	Namespace, Name string
	Caller          string
	Cacheable       bool
	Skip            int
	Times           int
	Chance          float64
}

// Call is sim.Call.
type Call struct {
	Caller, Verb, Resource       string
	Namespace, Name              string
	LabelSelector, FieldSelector string
}

// A call is a request, and what it is about even where only its body or selector says so.
type call struct {
	*engine.Request
	namespace, name string
	life            *Life
}

func newCall(req *engine.Request, life *Life) *call {
	c := &call{Request: req, namespace: req.Namespace, name: req.Name, life: life}
	if obj, ok := req.Object.(kinds.Object); ok && !kinds.IsNil(obj) {
		if c.name = cmp.Or(c.name, obj.GetName()); req.Resource.Namespaced {
			c.namespace = cmp.Or(c.namespace, obj.GetNamespace())
		}
	}
	if req.List != nil && strings.Contains(req.List.FieldSelector, metav1.ObjectNameField) {
		if selector, err := fields.ParseSelector(req.List.FieldSelector); err == nil {
			c.name, _ = selector.RequiresExactMatch(metav1.ObjectNameField)
		}
	}
	return c
}

func (c *call) export() Call {
	out := Call{Caller: c.Actor, Verb: string(c.Verb), Resource: c.Resource.GroupResource().String(), Namespace: c.namespace, Name: c.name}
	if c.Subresource != "" {
		out.Resource += "/" + c.Subresource
	}
	if c.List != nil {
		out.LabelSelector, out.FieldSelector = c.List.LabelSelector, c.List.FieldSelector
	}
	return out
}

// action returns the verb and any subresource, as the trace shows them.
func (c *call) action() string { return strings.TrimSuffix(string(c.Verb)+"/"+c.Subresource, "/") }

// givesVersion reports whether a patch or a deletion depends on a resourceVersion.
func (c *call) givesVersion() bool {
	return bytes.Contains(c.Patch, []byte(`"resourceVersion"`)) || bytes.Contains(c.Patch, []byte(`/metadata/resourceVersion"`)) ||
		c.Delete != nil && c.Delete.Preconditions != nil && c.Delete.Preconditions.ResourceVersion != nil
}

func (i *Injection) matches(c *call) bool {
	want := &i.calls
	return (want.Caller == "" || want.Caller == c.Actor) &&
		(len(want.Verbs) == 0 || slices.Contains(want.Verbs, string(c.Verb))) &&
		(want.Resource == "" || i.subresource == c.Subresource && slices.Contains(i.resources, c.Resource.GroupResource())) &&
		(want.Namespace == "" || want.Namespace == c.namespace) && (want.Name == "" || want.Name == c.name) &&
		(!want.Cacheable || (c.Verb == trace.Get || c.Verb == trace.List) && c.List != nil && c.List.ResourceVersion == "0")
}

func (c Calls) check() error {
	switch {
	case c.Skip < 0 || c.Times < 0:
		return fmt.Errorf("the counts must not be negative: Skip is %d and Times %d", c.Skip, c.Times)
	case !(c.Chance >= 0 && c.Chance <= 1):
		return fmt.Errorf("a Chance of %v is not between 0 and 1", c.Chance)
	}
	for _, verb := range c.Verbs {
		if !slices.Contains(allVerbs(), trace.Verb(verb)) {
			return fmt.Errorf("%q is not one of the verbs %v: an eviction is a create of pods/eviction, and an apply is a patch", verb, allVerbs())
		}
	}
	return nil
}

// aim resolves the injection's resource, and makes sure that there are calls for it to hit.
func (i *Injection) aim() error {
	resources, err := i.resolve()
	if err != nil {
		return err
	}
	possible := func(verb trace.Verb) bool {
		req := engine.Request{Cause: trace.Cause{Verb: verb, Subresource: i.subresource}, Namespace: metav1.NamespaceDefault}
		return i.Kind.suits(verb, i.subresource) && (!i.calls.Cacheable || verb == trace.Get || verb == trace.List) &&
			(resources == nil || slices.ContainsFunc(resources, func(r *kinds.Resource) bool { req.Resource = r; return i.set.checkVerb(&req) == nil }))
	}
	what := cmp.Or(i.calls.Resource, "any resource")
	if i.calls.Cacheable {
		what += " that is Cacheable"
	}
	for _, verb := range i.calls.Verbs {
		if !possible(trace.Verb(verb)) {
			return fmt.Errorf("%s cannot hit a %s of %s", i.Kind, verb, what)
		}
	}
	if !slices.ContainsFunc(allVerbs(), possible) {
		return fmt.Errorf("%s cannot hit any call of %s", i.Kind, what)
	}
	return nil
}

// resolve returns every version of the resource. A plural without a group is the core group's, if that has it, or else any's.
func (i *Injection) resolve() ([]*kinds.Resource, error) {
	if i.calls.Resource == "" {
		return nil, nil
	}
	name, subresource, hasSubresource := strings.Cut(i.calls.Resource, "/")
	want, all := schema.ParseGroupResource(name), i.set.engine.Kinds.Edition().All()
	anyGroup := want.Group == "" && !slices.ContainsFunc(all, func(r *kinds.Resource) bool { return r.GroupResource() == want })
	var found []*kinds.Resource
	for _, r := range all {
		if r.Resource == want.Resource && (anyGroup || r.Group == want.Group) {
			found, i.resources = append(found, r), append(i.resources, r.GroupResource())
		}
	}
	switch i.subresource = subresource; {
	case found == nil:
		return nil, fmt.Errorf("there is no resource %q: give a plural in lower case, such as pods or deployments.apps, and load any CRD first", name)
	case hasSubresource && subresource == "":
		return nil, errors.New("the subresource after the slash is empty")
	}
	return found, nil
}
