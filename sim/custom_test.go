package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/fakecluster/fakecluster/sim"
)

var (
	exampleV1       = schema.GroupVersion{Group: "example.com", Version: "v1"}
	widgetsResource = exampleV1.WithResource("widgets")
)

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              WidgetSize `json:"spec"`
	Status            WidgetSize `json:"status"`
}

type WidgetSize struct {
	Size int32 `json:"size,omitempty"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	return &Widget{w.TypeMeta, *w.DeepCopy(), w.Spec, w.Status}
}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Widget `json:"items"`
}

func (l *WidgetList) DeepCopyObject() runtime.Object {
	list := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, item := range l.Items {
		list.Items = append(list.Items, *item.DeepCopyObject().(*Widget))
	}
	return list
}

// A Policy is cluster-scoped and has no status.
type Policy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

func (p *Policy) DeepCopyObject() runtime.Object { return &Policy{p.TypeMeta, *p.DeepCopy()} }

func widgetScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(exampleV1, &Widget{}, &WidgetList{}, &Policy{})
	metav1.AddToGroupVersion(scheme, exampleV1)
	return scheme
}

func withWidgets() sim.Option { return sim.WithScheme(widgetScheme(), &Policy{}) }

func widget(name string, size int32) *Widget {
	return &Widget{ObjectMeta: named(name), Spec: WidgetSize{size}}
}

const (
	widgetDefinition = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`
	widgetManifest = "---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {size: 3}\n"
)

func TestAKindWithoutADefinition(t *testing.T) {
	fixture := widget("old", 1)
	fixture.Status.Size = 1
	c := stepped(t, sim.WithObjects(fixture), withWidgets())
	require.NoError(t, c.Add(widget("new", 2), &Policy{ObjectMeta: metav1.ObjectMeta{Name: "p"}}))
	require.Equal(t, []string{"default/new", "default/old"}, names[*Widget](c))
	require.Equal(t, []string{"/p"}, names[*Policy](c))
	require.NotNil(t, sim.Get[*Policy](c, "p"))
	require.Nil(t, sim.Get[*Widget](c, "absent"))
	require.EqualValues(t, 1, sim.Get[*Widget](c, "old").Status.Size)

	client := dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(widgetsResource).Namespace("default")
	patch := func(size int, subresource ...string) string {
		_, err := client.Patch(t.Context(), "new", types.MergePatchType,
			fmt.Appendf(nil, `{"spec":{"size":%d},"status":{"size":%[1]d}}`, size), metav1.PatchOptions{}, subresource...)
		require.NoError(t, err)
		w := sim.Get[*Widget](c, "new")
		return fmt.Sprintf("spec %d, status %d, generation %d", w.Spec.Size, w.Status.Size, w.Generation)
	}
	require.Equal(t, "spec 5, status 0, generation 2", patch(5))
	require.Equal(t, "spec 5, status 7, generation 2", patch(7, "status"))

	resources, err := c.RESTClientset().ServerResourcesForGroupVersion(exampleV1.String())
	require.NoError(t, err)
	namespaced := map[string]bool{}
	for _, r := range resources.APIResources {
		namespaced[r.Name] = r.Namespaced
	}
	require.Equal(t, map[string]bool{"widgets": true, "widgets/status": true, "policies": false}, namespaced)
	require.Empty(t, c.Warnings())
}

func TestAKindNeedsItsScheme(t *testing.T) {
	require.ErrorContains(t, stepped(t).Add(widget("a", 1)), "WithScheme")
	for _, opt := range []sim.Option{sim.WithObjects(widget("a", 1)), sim.WithScheme(nil), sim.WithScheme(runtime.NewScheme(), &Policy{}), sim.WithScheme(widgetScheme(), nil)} {
		_, err := sim.New(opt)
		require.ErrorContains(t, err, "WithScheme")
	}
}

func TestACustomOwnersDependentsAreCollected(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation]struct{ ownerWaits, podStays bool }{
		metav1.DeletePropagationBackground: {}, metav1.DeletePropagationForeground: {ownerWaits: true}, metav1.DeletePropagationOrphan: {podStays: true},
	} {
		t.Run(string(policy), func(t *testing.T) {
			c := stepped(t, withWidgets(), sim.WithNodes(1))
			require.NoError(t, c.Add(widget("owner", 1)))
			pod, part := sim.Pod("a"), widget("part", 1)
			part.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(sim.Get[*Widget](c, "owner"), exampleV1.WithKind("Widget"))}
			pod.OwnerReferences, pod.Finalizers = part.OwnerReferences, []string{"example.com/hold"}
			require.NoError(t, c.Add(pod, part))
			require.NoError(t, c.Settle())

			client := dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(widgetsResource).Namespace("default")
			require.NoError(t, client.Delete(t.Context(), "owner", metav1.DeleteOptions{PropagationPolicy: &policy}))
			require.NoError(t, c.Settle())
			require.Equal(t, want.ownerWaits, sim.Get[*Widget](c, "owner") != nil)
			_, err := c.Client().CoreV1().Pods("default").Patch(t.Context(), "a", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			require.NoError(t, err)
			require.NoError(t, c.Settle())
			if want.podStays {
				require.Empty(t, sim.Get[*corev1.Pod](c, "a").OwnerReferences)
				require.Equal(t, []string{"default/part"}, names[*Widget](c))
			} else {
				require.Empty(t, c.Pods())
				require.Empty(t, names[*Widget](c))
			}
		})
	}
}

func TestLoadADefinitionWithItsObjects(t *testing.T) {
	const invalid = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: Not_Valid}\n"
	for _, text := range []string{widgetDefinition + widgetManifest, widgetManifest + widgetDefinition} {
		c := stepped(t)
		client := dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(widgetsResource)
		require.ErrorContains(t, c.Load(strings.NewReader(text+invalid)), "Not_Valid")
		require.NoError(t, c.Settle())
		_, err := client.List(t.Context(), metav1.ListOptions{})
		require.True(t, apierrors.IsNotFound(err), err)
		_, err = c.RESTClientset().ServerResourcesForGroupVersion(exampleV1.String())
		require.True(t, apierrors.IsNotFound(err), err)
		require.Empty(t, c.Warnings())

		require.NoError(t, c.Load(strings.NewReader(text)))
		_, err = client.Namespace("default").Get(t.Context(), "a", metav1.GetOptions{})
		require.NoError(t, err)
		require.Len(t, c.Warnings(), 1)
		require.Regexp(t, `widgets.example.com.*use sim.WithCRDValidation`, c.Warnings()[0].String())
	}
}

func TestADefinitionOverridesTheScheme(t *testing.T) {
	c := stepped(t, withWidgets())
	require.NoError(t, c.Load(strings.NewReader(widgetManifest+widgetDefinition)))
	require.EqualValues(t, 3, sim.Get[*Widget](c, "a").Spec.Size)
	resources, err := c.RESTClientset().ServerResourcesForGroupVersion(exampleV1.String())
	require.NoError(t, err)
	require.NotContains(t, fmt.Sprint(resources.APIResources), "widgets/status")
}

func TestAKindWithoutADefinitionTakesOnlyWhatItsTypeHolds(t *testing.T) {
	c := stepped(t, withWidgets())
	require.NoError(t, c.Add(widget("a", 1)))
	_, err := dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(widgetsResource).Namespace("default").
		Patch(t.Context(), "a", types.MergePatchType, []byte(`{"spec":{"size":"big"}}`), metav1.PatchOptions{})
	require.True(t, apierrors.IsInvalid(err))
	require.ErrorContains(t, err, "spec.size")
	require.Len(t, sim.List[*Widget](c), 1)
}
