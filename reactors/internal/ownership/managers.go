package ownership

import (
	"encoding/json"
	"errors"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/openapi"
)

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

func (t *Tracker) fieldManager(r *kinds.Resource, subresource string) (*managedfields.FieldManager, error) {
	types, err := t.typeConverter(r)
	if err != nil {
		return nil, err
	}
	// A manager does not come to own what its write cannot change.
	ignored := fieldpath.NewSet()
	if subresource == "status" {
		ignored.Insert(fieldpath.MakePathOrDie("spec"))
		switch r {
		case kinds.For[*corev1.Pod]():
			ignored.Insert(fieldpath.MakePathOrDie("metadata", "ownerReferences"))
		case kinds.For[*appsv1.Deployment]():
			ignored.Insert(fieldpath.MakePathOrDie("metadata", "labels"))
		}
	} else if r.HasStatus {
		ignored.Insert(fieldpath.MakePathOrDie("status"))
	}
	filters := map[fieldpath.APIVersion]fieldpath.Filter{fieldpath.APIVersion(r.GroupVersion().String()): fieldpath.NewExcludeSetFilter(ignored)}
	objects := objects{t.engine.Kinds, r}
	return managedfields.NewDefaultCRDFieldManager(types, objects, objects, objects, r.GroupVersionKind(), r.GroupVersion(), subresource, filters)
}

func (t *Tracker) typeConverter(r *kinds.Resource) (managedfields.TypeConverter, error) {
	if r.Definition == nil && r != kinds.For[*kinds.CRD]() {
		return builtInTypes(), nil
	}
	if edition := t.engine.Kinds.Edition(); edition != t.edition {
		t.edition, t.converters = edition, map[*kinds.Resource]managedfields.TypeConverter{}
	}
	if converter := t.converters[r.Storage()]; converter != nil {
		return converter, nil
	}
	var versions []openapi.Kind
	for _, version := range t.edition.All() {
		if version.Storage() == r.Storage() {
			versions = append(versions, openapi.Kind{GVK: version.GroupVersionKind(), Schema: version.OpenAPISchema()})
		}
	}
	schemas, err := openapi.CustomSchemas(versions)
	if err != nil {
		return nil, err
	}
	// A cluster that does not prune must let apply pass unknown fields too.
	converter, err := managedfields.NewTypeConverter(schemas, t.engine.Kinds.Compiler == nil)
	if err == nil {
		t.converters[r.Storage()] = converter
	}
	return converter, err
}

// objects makes and converts the unstructured objects of one kind, for the merging library.
type objects struct {
	catalog  *kinds.Catalog
	resource *kinds.Resource
}

func (o objects) New(schema.GroupVersionKind) (runtime.Object, error) {
	return toUnstructured(o.resource, nil, nil)
}

// Default does nothing: the server sets the defaults of the merged object.
func (objects) Default(runtime.Object) {}

func (o objects) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from := in.GetObjectKind().GroupVersionKind()
	to := target.(schema.GroupVersion).WithKind(from.Kind)
	if from == to {
		return in, nil
	}
	source, destination := o.catalog.ForKind(from), o.catalog.ForKind(to)
	if source == nil || destination == nil || source.Storage() != destination.Storage() {
		return nil, runtime.NewNotRegisteredErrForKind("fakecluster", to)
	}
	obj := source.New()
	data, err := json.Marshal(in)
	if err == nil {
		_, err = kinds.Unmarshal(data, obj)
	}
	if err != nil {
		return nil, err
	}
	fields, err := kinds.FieldsOf(destination.View(kinds.ToStorage(obj, nil)))
	return &unstructured.Unstructured{Object: fields}, err
}

func (objects) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (objects) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
