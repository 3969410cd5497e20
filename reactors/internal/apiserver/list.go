package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A filter is a request's namespace and selectors.
type filter struct {
	store.Query
	fields fields.Selector
}

func newFilter(req *engine.Request) (f filter, err error) {
	f.Namespace = req.Namespace
	if f.Labels, err = labels.Parse(req.List.LabelSelector); err != nil {
		return f, apierrors.NewBadRequest(err.Error())
	}
	if f.fields, err = fields.ParseSelector(req.List.FieldSelector); err != nil {
		return f, apierrors.NewBadRequest(err.Error())
	}
	if req.Resource.Resource == "pods" {
		f.Node, _ = f.fields.RequiresExactMatch("spec.nodeName")
	}
	return f, checkFields(req.Resource, f.fields)
}

func (f filter) matches(obj kinds.Object) bool {
	return obj != nil && (f.Namespace == "" || f.Namespace == obj.GetNamespace()) &&
		f.Labels.Matches(labels.Set(obj.GetLabels())) && f.fields.Matches(objectFields{obj})
}

func (f filter) from(table *store.Table) []kinds.Object {
	var items []kinds.Object
	if name, ok := f.fields.RequiresExactMatch(metav1.ObjectNameField); !ok || f.Namespace == "" {
		items = table.Select(f.Query)
	} else if entry := table.Entry(store.Key{Namespace: f.Namespace, Name: name}); entry != nil {
		items = append(items, entry.Object)
	}
	return store.Sort(slices.DeleteFunc(items, func(obj kinds.Object) bool { return !f.matches(obj) }))
}

// parseVersion returns zero for a request that takes any version, or the latest.
func parseVersion(text string) (uint64, error) {
	revision, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 64)
	if err != nil {
		return 0, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", text))
	}
	return revision, nil
}

// list answers in one page whatever the limit, as the API allows a server to.
func (s *server) list(req *engine.Request) ([]kinds.Object, uint64, error) {
	f, err := newFilter(req)
	if err != nil {
		return nil, 0, err
	}
	if _, err := parseVersion(req.List.ResourceVersion); err != nil {
		return nil, 0, err
	}
	table := s.table(req)
	revision := s.engine.Store.Revision()
	switch opts := req.List; {
	case opts.Continue != "":
		return nil, 0, apierrors.NewBadRequest("invalid continue token")
	case opts.ResourceVersionMatch == metav1.ResourceVersionMatchExact && opts.ResourceVersion != store.FormatRevision(revision):
		return nil, 0, notSimulated("a list at an earlier resourceVersion", "list the present state")
	}
	return f.from(table), revision, nil
}
