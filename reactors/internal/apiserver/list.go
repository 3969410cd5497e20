package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A filter is a request's namespace and selectors.
type filter struct {
	store.Query
	fields   fields.Selector
	resource *kinds.Resource
}

func newFilter(req *engine.Request) (f filter, err error) {
	f.Namespace, f.resource, f.Labels = req.Namespace, req.Resource, labels.Everything()
	if text := req.List.LabelSelector; text != "" {
		if f.Labels, err = labels.Parse(text); err != nil {
			return f, apierrors.NewBadRequest(err.Error())
		}
	}
	if f.fields, err = fields.ParseSelector(req.List.FieldSelector); err != nil {
		return f, apierrors.NewBadRequest(err.Error())
	}
	if isPods(req.Resource) {
		f.Node, _ = f.fields.RequiresExactMatch("spec.nodeName")
	}
	return f, checkFields(req.Resource, f.fields)
}

func (f filter) matches(obj kinds.Object) bool {
	return obj != nil && (f.Namespace == "" || f.Namespace == obj.GetNamespace()) && f.Labels.Matches(labels.Set(obj.GetLabels())) &&
		(f.fields.Empty() || f.fields.Matches(objectFields{f.resource.View(obj)}))
}

// at returns, in order and in the request's version, the objects that matched at a revision which is not compacted.
func (f filter) at(table *store.Table, revision uint64) []kinds.Object {
	var items []kinds.Object
	if name, ok := f.fields.RequiresExactMatch(metav1.ObjectNameField); !ok || f.Namespace == "" {
		items = table.Select(f.Query)
	} else if entry := table.Entry(store.Key{Namespace: f.Namespace, Name: name}); entry != nil {
		items = append(items, entry.Object)
	}
	if later := table.Since(revision); len(later) > 0 {
		before := map[store.Key]kinds.Object{}
		for _, c := range slices.Backward(later) {
			before[store.KeyOf(c.Object())] = c.Old
		}
		items = slices.DeleteFunc(items, func(obj kinds.Object) bool { _, changed := before[store.KeyOf(obj)]; return changed })
		items = slices.AppendSeq(items, maps.Values(before))
	}
	items = store.Sort(slices.DeleteFunc(items, func(obj kinds.Object) bool { return !f.matches(obj) }))
	for i, obj := range items {
		items[i] = f.resource.View(obj)
	}
	return items
}

// parseVersion returns zero for a request that takes any version, or the latest.
func parseVersion(text string) (uint64, error) {
	revision, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 64)
	if err != nil {
		return 0, unclassified(field.Invalid(field.NewPath("resourceVersion"), text, err.Error()).Error())
	}
	return revision, nil
}

// checkReached refuses a version that is yet to come. The real server first waits three seconds for it.
func (s *Server) checkReached(revision uint64) error {
	current := s.engine.Store.Revision()
	if revision <= current {
		return nil
	}
	err := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", revision, current), 1)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
	return err
}

// revisionFor returns the revision that a read sees: the latest, unless it is stale.
func (s *Server) revisionFor(req *engine.Request) uint64 {
	if req.AsOf == 0 {
		return s.engine.Store.Revision()
	}
	var asked uint64
	if req.List != nil {
		asked, _ = parseVersion(req.List.ResourceVersion) // a bad one is refused elsewhere
	}
	return max(req.AsOf, asked, s.table(req).Compacted())
}

func (s *Server) list(req *engine.Request) (engine.Response, error) {
	f, err := newFilter(req)
	if err != nil {
		return engine.Response{}, err
	}
	opts, table := req.List, s.table(req)
	if opts.Continue != "" {
		return s.nextPage(req, f)
	}
	asked, err := parseVersion(opts.ResourceVersion)
	if err != nil {
		return engine.Response{}, apierrors.NewBadRequest("invalid resource version: " + err.Error())
	}
	if err := s.checkReached(asked); err != nil {
		return engine.Response{}, err
	}
	revision, limit := s.revisionFor(req), opts.Limit
	switch {
	case opts.ResourceVersion == "0":
		limit = 0 // the real server answers from its cache, all at once
	case asked > 0 && (opts.ResourceVersionMatch == metav1.ResourceVersionMatchExact || opts.ResourceVersionMatch == "" && limit > 0):
		if revision = asked; revision < table.Compacted() {
			return engine.Response{}, apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
		}
	}
	return s.page(&snapshot{snapshotKey: keyOf(req, revision), items: f.at(table, revision)}, cursor{Revision: revision}, limit), nil
}
