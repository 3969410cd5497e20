package kinds

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Catalog has the resources of one cluster: the built-in ones and the custom
// ones. Looking one up needs no lock; Define and Checkpoint need the engine's.
type Catalog struct {
	// Compiler, if it is set, must be so before the first CRD.
	Compiler SchemaCompiler

	goTypes    map[schema.GroupVersionKind]reflect.Type
	goKinds    map[reflect.Type]schema.GroupVersionKind
	registered []*Resource
	storage    map[storageKey]*Resource
	current    atomic.Pointer[Edition]
}

// The versions of a kind, and those of later CRDs for it, share a table.
type storageKey struct {
	schema.GroupKind
	namespaced bool
}

// An Edition is the custom resources of one moment. It is immutable.
type Edition struct {
	defined    []defined // oldest first
	custom     []*Resource
	byResource map[schema.GroupVersionResource]*Resource
	byKind     map[schema.GroupVersionKind]*Resource
}

type defined struct {
	crd       *CRD
	resources []*Resource
}

// NewCatalog returns a catalog of the built-in resources.
func NewCatalog() *Catalog {
	c := &Catalog{goTypes: map[schema.GroupVersionKind]reflect.Type{}, goKinds: map[reflect.Type]schema.GroupVersionKind{}, storage: map[storageKey]*Resource{}}
	c.current.Store(&Edition{})
	return c
}

// Edition returns the present edition, which is another one after any change.
func (c *Catalog) Edition() *Edition { return c.current.Load() }

// All returns every resource, the built-in ones first.
func (e *Edition) All() []*Resource { return append(slices.Clip(All()), e.custom...) }

// Custom returns the resources that are not built in. The slice is shared.
func (e *Edition) Custom() []*Resource { return e.custom }

// Checkpoint returns a function that undoes every later Define.
func (c *Catalog) Checkpoint() (undo func()) {
	edition := c.Edition()
	return func() { c.current.Store(edition) }
}

// ForResource returns the resource with that name, or nil.
func (c *Catalog) ForResource(gvr schema.GroupVersionResource) *Resource {
	return cmp.Or(builtin().byResource[gvr], c.Edition().byResource[gvr])
}

// ForKind returns the resource of that kind, or nil.
func (c *Catalog) ForKind(gvk schema.GroupVersionKind) *Resource {
	return cmp.Or(ForKind(gvk), c.Edition().byKind[gvk])
}

// ForOwner returns the resource that a reference names, or nil.
func (c *Catalog) ForOwner(ref *metav1.OwnerReference) *Resource {
	if ref.APIVersion == "" {
		return Named(ref.Kind)
	}
	return c.ForKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
}

// Bind returns the resource of obj. A Custom that has none yet gets that of its apiVersion and kind.
func (c *Catalog) Bind(obj Object) (*Resource, error) {
	if custom, ok := obj.(*Custom); ok && custom.resource == nil {
		r := c.ForKind(custom.GroupVersionKind())
		if r == nil {
			return nil, fmt.Errorf("no CustomResourceDefinition or scheme defines %s in %s", custom.Kind, custom.APIVersion)
		}
		custom.resource = r
	}
	return ForObject(obj), nil
}

// Serves reports whether a CRD's resources are served, if perhaps under its earlier names.
func (c *Catalog) Serves(crd *CRD) bool { return place(c.Edition().defined, crd) >= 0 }

func place(definitions []defined, crd *CRD) int {
	return slices.IndexFunc(definitions, func(d defined) bool { return d.crd.UID == crd.UID && d.crd.Name == crd.Name })
}

// Storage returns the resource whose table has the objects of a CRD, or nil if there never was one.
func (c *Catalog) Storage(crd *CRD) *Resource {
	if !c.Serves(crd) {
		return nil
	}
	return c.storage[storageKey{schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, crd.Spec.Scope != "Cluster"}]
}

// Define makes these the cluster's CRDs. One that asks for another's name keeps the
// names that it had or, if it is new, is not served.
func (c *Catalog) Define(crds []*CRD) error {
	before := c.Edition().defined
	staying := slices.DeleteFunc(slices.Clone(before), func(d defined) bool {
		return !slices.ContainsFunc(crds, func(crd *CRD) bool { return d.crd.UID == crd.UID && d.crd.Name == crd.Name })
	})
	slices.SortStableFunc(crds, func(a, b *CRD) int { return cmp.Compare(uint(place(before, a)), uint(place(before, b))) }) // new ones last
	var now []defined
	for _, crd := range crds {
		i := place(before, crd)
		if i < 0 || before[i].crd != crd {
			switch clash := cmp.Or(conflictAmong(now, crd), conflictAmong(staying, crd)) != nil; {
			case clash && i < 0:
				continue
			case clash:
				crd = Clone(crd).(*CRD)
				crd.Spec.Names = before[i].crd.Spec.Names
			}
		}
		if i >= 0 && (before[i].crd == crd || reflect.DeepEqual(&before[i].crd.Spec, &crd.Spec)) {
			now = append(now, defined{crd, before[i].resources})
			continue
		}
		resources, err := resourcesOf(crd, c.Compiler)
		if err != nil {
			return fmt.Errorf("CustomResourceDefinition %s: %w", crd.Name, err)
		}
		for _, r := range resources {
			c.placed(r)
		}
		now = append(now, defined{crd, resources})
	}
	if !slices.Equal(served(before), served(now)) || !slices.EqualFunc(before, now, func(a, b defined) bool { return a.crd.UID == b.crd.UID }) {
		c.publish(now)
	}
	return nil
}

func served(definitions []defined) (resources []*Resource) {
	for _, d := range definitions {
		resources = append(resources, d.resources...)
	}
	return resources
}

func (c *Catalog) placed(r *Resource) *Resource {
	key := storageKey{r.GroupKind(), r.Namespaced}
	if r.storage = c.storage[key]; r.storage == nil {
		c.storage[key] = r
	}
	return r
}

func (c *Catalog) publish(definitions []defined) {
	e := &Edition{defined: definitions, custom: served(definitions), byResource: map[schema.GroupVersionResource]*Resource{}, byKind: map[schema.GroupVersionKind]*Resource{}}
	for _, r := range c.registered {
		if !slices.ContainsFunc(definitions, func(d defined) bool { return d.crd.Spec.Group == r.Group && d.crd.Spec.Names.Kind == r.Kind }) {
			e.custom = append(e.custom, r)
		}
	}
	e.custom = slices.DeleteFunc(e.custom, func(r *Resource) bool { return builtin().byResource[r.GroupVersionResource] != nil })
	for _, r := range e.custom {
		e.byResource[r.GroupVersionResource], e.byKind[r.GroupVersionKind()] = r, r
	}
	c.current.Store(e)
}

// A NameConflict says which of a CRD's names another one has, as its NamesAccepted condition does.
type NameConflict struct{ Reason, Name string }

// Conflict returns a name that the CRD asks for and another has, or nil.
func (c *Catalog) Conflict(crd *CRD) *NameConflict { return conflictAmong(c.Edition().defined, crd) }

func conflictAmong(definitions []defined, crd *CRD) *NameConflict {
	var kinds, resources []string
	for _, d := range definitions {
		if names := &d.crd.Spec.Names; d.crd.Spec.Group == crd.Spec.Group && d.crd.Name != crd.Name {
			kinds = append(kinds, names.Kind, names.ListKind)
			resources = append(append(resources, names.Plural, names.Singular), names.ShortNames...)
		}
	}
	names := &crd.Spec.Names
	for _, c := range []struct {
		reason        string
		wanted, taken []string
	}{
		{"ListKindConflict", []string{names.ListKind}, kinds}, {"KindConflict", []string{names.Kind}, kinds},
		{"ShortNamesConflict", names.ShortNames, resources},
		{"SingularConflict", []string{names.Singular}, resources}, {"PluralConflict", []string{names.Plural}, resources},
	} {
		if i := slices.IndexFunc(c.wanted, func(name string) bool { return name != "" && slices.Contains(c.taken, name) }); i >= 0 {
			return &NameConflict{c.reason, c.wanted[i]}
		}
	}
	return nil
}
