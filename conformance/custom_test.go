package conformance

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

const widgetDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.$NS.example.com}
spec:
  group: $NS.example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget, shortNames: [wd], categories: [things]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
    selectableFields: [{jsonPath: .spec.color}, {jsonPath: .spec.size}]
    additionalPrinterColumns: [{name: Color, type: string, jsonPath: .spec.color}, {name: Size, type: integer, jsonPath: .spec.size, priority: 1}]
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {color: {type: string}, size: {type: integer}}}}}}
`

// defineWidgets creates a CRD, and returns the client of its kind.
func (s *session) defineWidgets(changes edits) dynamic.ResourceInterface {
	crds := s.dynamicClient(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	crd := must(yaml.YAMLToJSON([]byte(strings.ReplaceAll(widgetDefinition, "$NS", s.ns))))
	s.removeLater(crds, must(crds.create(edited(crd, changes), patchOpts)))
	s.settle()
	client := s.dynamic.Resource(widgets(s.ns, "v1")).Namespace(s.ns)
	s.await("its cache, which the first request starts", func() bool { return errOf(client.List(s.ctx, listOpts)) == nil })
	return client
}

func (s *session) widget(name string, spec json.RawMessage) *unstructured.Unstructured {
	return loose(edited([]byte(`{"apiVersion":"`+s.ns+`.example.com/v1","kind":"Widget","metadata":{"name":"`+name+`"}}`), edits{"spec": must(json.Marshal(spec))}))
}

func customLists(s *session) {
	client := s.defineWidgets(nil)
	start := must(client.List(s.ctx, listOpts)).GetResourceVersion()
	must(client.Create(s.ctx, s.widget("a", []byte(`{"color":"red","size":1}`)), createOpts))
	must(client.Create(s.ctx, s.widget("b", []byte(`{"color":"blue"}`)), createOpts))
	for _, selector := range []string{"", "spec.color=red", "spec.size=1", "spec.size=", "metadata.name!=a", "spec.other=1"} {
		list, err := client.List(s.ctx, metav1.ListOptions{FieldSelector: selector})
		if s.answer("fields "+selector, err); err == nil {
			for _, item := range list.Items {
				s.notef("  %s %s of a %s", item.GetKind(), item.GetName(), list.GetKind())
			}
		}
	}
	must(client.Patch(s.ctx, "a", types.MergePatchType, []byte(`{"spec":{"color":"blue"}}`), patchOpts))
	check(client.DeleteCollection(s.ctx, deleteOpts, listOpts))
	s.readWatch("blue ones", func() (watch.Interface, error) {
		return client.Watch(s.ctx, metav1.ListOptions{ResourceVersion: start, FieldSelector: "spec.color=blue,metadata.name=a", TimeoutSeconds: ptr.To[int64](1)})
	})
}

func customDiscovery(s *session) {
	version := func(name string) json.RawMessage {
		return []byte(`{"name":"` + name + `","served":true,"storage":false,"schema":{"openAPIV3Schema":{"type":"object"}}}`)
	}
	s.defineWidgets(edits{"spec.versions.1": version("v2beta1"), "spec.versions.2": version("v2")})
	for _, group := range must(s.client.Discovery().ServerGroups()).Groups {
		if group.Name == s.ns+".example.com" {
			s.notef("versions %v, preferred %v", group.Versions, group.PreferredVersion)
		}
	}
	resources := must(s.client.Discovery().ServerResourcesForGroupVersion(s.ns + ".example.com/v1")).APIResources
	slices.SortFunc(resources, func(a, b metav1.APIResource) int { return strings.Compare(a.Name, b.Name) })
	for _, r := range resources {
		slices.Sort(r.Verbs)
		r.StorageVersionHash = ""
		show(s, r.Name, r)
	}
}

// customOwners has custom objects own, and be owned by, built-in ones.
func customOwners(s *session) {
	client := s.defineWidgets(nil)
	owned := func(name string, owner metav1.Object, apiVersion, kind string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}}}
	}
	top := must(client.Create(s.ctx, s.widget("top", nil), createOpts))
	middle := must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: owned("middle", top, top.GetAPIVersion(), "Widget")}, createOpts))
	bottom := s.widget("bottom", nil)
	bottom.SetOwnerReferences(owned("", middle, "v1", "ConfigMap").OwnerReferences)
	must(client.Create(s.ctx, bottom, createOpts))
	s.settle()
	s.answer("owned", errOf(client.Get(s.ctx, "bottom", getOpts)))
	check(client.Delete(s.ctx, "top", deleteOpts))
	s.awaitSlowly("the collector, which looks for new kinds every 30 s", func() bool { return errOf(client.Get(s.ctx, "bottom", getOpts)) != nil })
	s.answer("its dependent", errOf(s.configMaps().Get(s.ctx, "middle", getOpts)))
	s.answer("that one's dependent", errOf(client.Get(s.ctx, "bottom", getOpts)))
}
