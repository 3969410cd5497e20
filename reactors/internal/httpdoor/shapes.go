package httpdoor

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
	"github.com/fakecluster/fakecluster/reactors/internal/tables"
)

// shape returns what to encode for a response. Encoding writes to quantities, so built-in objects are copied.
func (f format) shape(req *engine.Request, resp engine.Response, now time.Time) runtime.Object {
	switch obj := resp.Object.(type) {
	case *metav1.Status:
		obj.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		return obj
	case kinds.Object:
		return f.one(req, obj, now)
	}
	switch f.as {
	case asTable:
		table := f.table(req, resp.Items, now)
		table.ListMeta = resp.List
		return table
	case asMetadataList:
		list := &metav1.PartialObjectMetadataList{TypeMeta: f.metaKind(asMetadataList), ListMeta: resp.List, Items: make([]metav1.PartialObjectMetadata, len(resp.Items))}
		for i, item := range resp.Items {
			list.Items[i] = *f.metadata(item)
		}
		return list
	}
	return list(req.Resource, resp)
}

func (f format) one(req *engine.Request, obj kinds.Object, now time.Time) runtime.Object {
	switch f.as {
	case asTable:
		table := f.table(req, []kinds.Object{obj}, now)
		table.ResourceVersion = obj.GetResourceVersion()
		return table
	case asMetadata:
		return f.metadata(obj)
	}
	return private(obj, apiserver.BodyKind(req))
}

// private returns obj in a form that can be encoded, with that kind.
func private(obj kinds.Object, kind schema.GroupVersionKind) runtime.Object {
	if _, isCustom := obj.(*kinds.Custom); isCustom {
		return obj
	}
	copied := obj.DeepCopyObject()
	copied.GetObjectKind().SetGroupVersionKind(kind)
	if set, ok := copied.(*appsv1.StatefulSet); ok { // the real server spells out what they are
		for i := range set.Spec.VolumeClaimTemplates {
			set.Spec.VolumeClaimTemplates[i].TypeMeta = v1Kind("PersistentVolumeClaim")
		}
	}
	return copied
}

// customList is a list of any custom kind.
type customList struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []kinds.Object  `json:"items"`
}

func (l *customList) DeepCopyObject() runtime.Object { return l } // it is only ever encoded

func list(resource *kinds.Resource, resp engine.Response) (list runtime.Object) {
	if resource.Definition != nil {
		list = &customList{Metadata: resp.List, Items: append([]kinds.Object{}, resp.Items...)}
	} else {
		items := make([]runtime.Object, len(resp.Items))
		for i, item := range resp.Items {
			items[i] = private(item, schema.GroupVersionKind{})
		}
		list = kinds.NewBuiltIn(resource.ListKind())
		*list.(metav1.ListMetaAccessor).GetListMeta().(*metav1.ListMeta) = resp.List
		_ = meta.SetList(list, items) // they are of the list's kind
	}
	list.GetObjectKind().SetGroupVersionKind(resource.ListKind())
	return list
}

func (f format) metaKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: metav1.GroupName + "/" + f.metaVersion, Kind: kind}
}

func (f format) metadata(obj kinds.Object) *metav1.PartialObjectMetadata {
	partial := meta.AsPartialObjectMetadata(obj)
	return &metav1.PartialObjectMetadata{TypeMeta: f.metaKind(asMetadata), ObjectMeta: partial.ObjectMeta}
}

func (f format) table(req *engine.Request, items []kinds.Object, now time.Time) (table *metav1.Table) {
	kind := apiserver.BodyKind(req)
	objects := make([]runtime.Object, len(items))
	for i, item := range items {
		objects[i] = private(item, kind)
	}
	if kind == req.Resource.GroupVersionKind() && req.Resource.Definition != nil {
		wholes := make([]*unstructured.Unstructured, len(items))
		for i, item := range items {
			wholes[i] = &unstructured.Unstructured{Object: item.(*kinds.Custom).Whole()}
		}
		table = tables.OfCustom(req.Resource.Definition.Version.AdditionalPrinterColumns, wholes, now)
	} else {
		table = tables.Of(kinds.NewBuiltIn(kind), objects, now)
	}
	table.TypeMeta = f.metaKind(asTable)
	for i := range table.Rows {
		switch f.includeObject {
		case metav1.IncludeObject:
			table.Rows[i].Object.Object = objects[i]
		case metav1.IncludeMetadata:
			table.Rows[i].Object.Object = f.metadata(items[i])
		}
	}
	return table
}
