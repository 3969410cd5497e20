package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsfake "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/fake"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/gentype"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"

	"github.com/fakecluster/fakecluster/sim"
)

// widgetClientset has the shape of a generated fake clientset.
type widgetClientset struct {
	clienttesting.Fake
	tracker clienttesting.ObjectTracker
}

func newWidgetClientset() *widgetClientset {
	scheme := widgetScheme()
	c := &widgetClientset{tracker: clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())}
	c.AddReactor("*", "*", clienttesting.ObjectReaction(c.tracker))
	return c
}

func (c *widgetClientset) Tracker() clienttesting.ObjectTracker { return c.tracker }

func (c *widgetClientset) widgets() *gentype.FakeClientWithList[*Widget, *WidgetList] {
	return gentype.NewFakeClientWithList(&c.Fake, "default", widgetsResource, exampleV1.WithKind("Widget"),
		func() *Widget { return &Widget{} }, func() *WidgetList { return &WidgetList{} },
		func(dst, src *WidgetList) { dst.ListMeta = src.ListMeta },
		func(list *WidgetList) []*Widget { return gentype.ToPointerSlice(list.Items) },
		func(list *WidgetList, items []*Widget) { list.Items = gentype.FromPointerSlice(items) })
}

func TestAttachAGeneratedFake(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		ctx, client := t.Context(), newWidgetClientset()
		require.NoError(t, client.Tracker().Add(widget("forgotten", 1)))
		require.NoError(t, c.Attach(client))
		widgets := client.widgets()
		informer := cache.NewSharedInformer(&cache.ListWatch{
			ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return widgets.List(ctx, o) },
			WatchFuncWithContext: widgets.Watch,
		}, &Widget{}, 0)
		go informer.RunWithContext(ctx)
		require.NoError(t, c.Settle())
		require.True(t, informer.HasSynced())
		w, err := widgets.Watch(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		defer w.Stop()

		created, err := widgets.Create(ctx, widget("a", 1), metav1.CreateOptions{})
		require.NoError(t, err)
		require.NotEmpty(t, created.UID)
		require.Equal(t, watch.Event{Type: watch.Added, Object: created}, <-w.ResultChan())
		created.Status.Size = 1
		updated, err := widgets.UpdateStatus(ctx, created, metav1.UpdateOptions{})
		require.NoError(t, err)
		_, err = widgets.Update(ctx, created, metav1.UpdateOptions{})
		require.True(t, apierrors.IsConflict(err), err)
		tracked, err := client.Tracker().Get(widgetsResource, "default", "a")
		require.NoError(t, err)
		require.Equal(t, updated, tracked)

		require.NoError(t, client.Tracker().Add(widget("b", 2)))
		require.NoError(t, c.Settle())
		list, err := widgets.List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		require.Equal(t, []Widget{*updated, *sim.Get[*Widget](c, "b")}, list.Items)
		require.ElementsMatch(t, []string{"default/a", "default/b"}, informer.GetStore().ListKeys())

		client.PrependReactor("delete", "widgets", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("mine") })
		require.EqualError(t, widgets.Delete(ctx, "a", metav1.DeleteOptions{}), "mine")
	}, withWidgets())
}

func TestAnAttachedFakeNeedsItsScheme(t *testing.T) {
	c, client := stepped(t), newWidgetClientset()
	require.NoError(t, c.Attach(client))
	_, err := client.widgets().Create(t.Context(), widget("b", 1), metav1.CreateOptions{})
	require.True(t, apierrors.IsNotFound(err), err)
	require.Contains(t, fmt.Sprint(c.Warnings()), "WithScheme")

	require.NoError(t, c.Load(strings.NewReader(widgetDefinition+widgetManifest)))
	_, err = client.widgets().Create(t.Context(), widget("b", 1), metav1.CreateOptions{})
	require.ErrorContains(t, err, "WithScheme")
	_, err = client.widgets().List(t.Context(), metav1.ListOptions{})
	require.ErrorContains(t, err, "WithScheme")
}

func TestAttachRefusesNil(t *testing.T) {
	require.ErrorContains(t, stepped(t).Attach(nil), "sim: Attach")
	require.ErrorContains(t, stepped(t).Attach((*widgetClientset)(nil)), "sim: Attach")
}

func TestAllDoorsSeeOneStore(t *testing.T) {
	c, ctx := stepped(t, withWidgets()), t.Context()
	typed, metadata := newWidgetClientset(), metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme())
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	untyped := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{widgetsResource: "WidgetList", pods: "PodList"})
	require.NoError(t, errors.Join(c.Attach(typed), c.Attach(metadata), c.Attach(untyped)))
	_, err := typed.widgets().Create(ctx, widget("a", 1), metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, createPod(t, c.Client(), "a"))

	for _, resource := range []schema.GroupVersionResource{widgetsResource, pods} {
		partial, err := metadata.Resource(resource).Namespace("default").Patch(ctx, "a", types.MergePatchType, []byte(`{"metadata":{"labels":{"seen":"yes"}}}`), metav1.PatchOptions{})
		require.NoError(t, err)
		seen := metav1.ListOptions{LabelSelector: "seen"}
		partials, err := metadata.Resource(resource).List(ctx, seen)
		require.NoError(t, err)
		require.Len(t, partials.Items, 1)
		faked, err := untyped.Resource(resource).List(ctx, seen)
		require.NoError(t, err)
		served, err := dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(resource).List(ctx, seen)
		require.NoError(t, err)
		require.Len(t, served.Items, 1)
		require.Equal(t, served.Items, faked.Items)
		require.Equal(t, partial.ResourceVersion, served.Items[0].GetResourceVersion())
		require.NoError(t, untyped.Resource(resource).Namespace("default").Delete(ctx, "a", metav1.DeleteOptions{}))
	}
	require.Empty(t, sim.List[*Widget](c))
	require.Empty(t, c.Pods())
}

func TestAttachTheAPIExtensionsFake(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, apiextensionsv1.AddToScheme(scheme))
	c, client := stepped(t, sim.WithScheme(scheme)), apiextensionsfake.NewClientset()
	require.NoError(t, c.Attach(client))
	require.NoError(t, c.Load(strings.NewReader(widgetDefinition+widgetManifest)))
	definitions := client.ApiextensionsV1().CustomResourceDefinitions()
	list, err := definitions.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, list.Items, 1)
	require.Equal(t, "WidgetList", list.Items[0].Status.AcceptedNames.ListKind)

	require.NoError(t, definitions.Delete(t.Context(), "widgets.example.com", metav1.DeleteOptions{}))
	require.NoError(t, c.Settle())
	widgets := dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(widgetsResource)
	_, err = widgets.List(t.Context(), metav1.ListOptions{})
	require.True(t, apierrors.IsNotFound(err), err)

	again := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"}, Spec: list.Items[0].Spec}
	_, err = definitions.Create(t.Context(), again, metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	left, err := widgets.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Empty(t, left.Items)
}
