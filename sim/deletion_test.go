package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

func TestDeletingAFixtureNamespaceEmptiesIt(t *testing.T) {
	held := sim.Pod("held", sim.InNamespace("shop"), sim.OnNode("node-1"), sim.Terminating)
	held.Finalizers = []string{"example.com/hold"}
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, held,
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a"}}))
	core := c.Client().CoreV1()
	require.NoError(t, core.Namespaces().Delete(t.Context(), "shop", metav1.DeleteOptions{}))
	require.NoError(t, c.Advance(time.Minute))
	require.NotNil(t, sim.Get[*corev1.Namespace](c, "shop"))

	_, err := core.Pods("shop").Patch(t.Context(), "held", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	require.Nil(t, sim.Get[*corev1.Namespace](c, "shop"))
	require.Nil(t, sim.Get[*corev1.ConfigMap](c, "shop/a"))
	require.Len(t, sim.List[*corev1.ConfigMap](c), 4, "the root CA of each system namespace")
}

func TestADefinitionGoesWithAFixtureThatWasStoredAsDeleted(t *testing.T) {
	c := stepped(t)
	require.NoError(t, c.Load(strings.NewReader(gadgets)))
	gadget := &unstructured.Unstructured{}
	require.NoError(t, gadget.UnmarshalJSON([]byte(`{"apiVersion":"example.com/v1","kind":"Gadget","metadata":{"namespace":"default","name":"b"}}`)))
	gadget.SetDeletionTimestamp(ptr.To(metav1.NewTime(epoch)))
	require.NoError(t, c.Client().Tracker().Add(gadget))

	crds := dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	require.NoError(t, crds.Delete(t.Context(), "gadgets.example.com", metav1.DeleteOptions{}))
	require.Empty(t, sim.List[*apiextensionsv1.CustomResourceDefinition](c))
}
