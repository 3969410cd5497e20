package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

func TestMetricsAPI(t *testing.T) {
	gv := schema.GroupVersion{Group: "metrics.k8s.io", Version: "v1beta1"}
	c := stepped(t, sim.WithNodes(1))
	web := sim.Deployment("web", 2)
	web.Spec.Template.Spec.Containers = append(web.Spec.Template.Spec.Containers, corev1.Container{Name: "second", Image: "a"})
	require.NoError(t, c.Add(web, sim.Pod("plain", sim.Requests("cpu", "1"), sim.Requests("memory", "1Gi")), sim.Pod("pending", sim.Requests("cpu", "99"))))
	require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.UsesInTotal("cpu", "1"), kubeletsim.Uses("memory", "10Mi")))
	require.NoError(t, c.SetSystemUsage("node-1", "memory", "100Mi"))
	require.NoError(t, c.Settle())
	fake := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{gv.WithResource("pods"): "PodMetricsList"})
	require.NoError(t, c.Attach(fake))

	for _, client := range []dynamic.Interface{fake, dynamic.NewForConfigOrDie(c.RESTConfig())} {
		pods := client.Resource(gv.WithResource("pods")).Namespace("default")
		for opts, want := range map[metav1.ListOptions]int{{}: 3, {FieldSelector: "metadata.name=plain"}: 1, {LabelSelector: "app=web"}: 2} {
			list, err := pods.List(t.Context(), opts)
			require.NoError(t, err)
			require.Len(t, list.Items, want)
		}
		one, err := pods.Get(t.Context(), c.Pods(sim.Labeled("app", "web"))[0].Name, metav1.GetOptions{})
		require.NoError(t, err)
		require.Equal(t, "PodMetrics", one.GetKind())
		require.Contains(t, fmt.Sprint(one.Object["containers"]), "map[name:second usage:map[cpu:250m memory:10Mi]]")
		_, err = pods.Get(t.Context(), "pending", metav1.GetOptions{})
		require.True(t, apierrors.IsNotFound(err), err)
		_, err = pods.Watch(t.Context(), metav1.ListOptions{})
		require.True(t, apierrors.IsMethodNotSupported(err), err)
		require.True(t, apierrors.IsMethodNotSupported(pods.Delete(t.Context(), "plain", metav1.DeleteOptions{})))

		node, err := client.Resource(gv.WithResource("nodes")).Get(t.Context(), "node-1", metav1.GetOptions{})
		require.NoError(t, err)
		require.Equal(t, "map[cpu:1500m memory:652Mi]", fmt.Sprint(node.Object["usage"]))
	}

	served, err := c.RESTClientset().Discovery().ServerResourcesForGroupVersion(gv.String())
	require.NoError(t, err)
	require.Equal(t, []metav1.APIResource{
		{Name: "nodes", Kind: "NodeMetrics", Verbs: []string{"get", "list"}}, {Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"get", "list"}},
	}, served.APIResources)
	_, err = stepped(t, sim.WithAPIOnly()).RESTClientset().Discovery().ServerResourcesForGroupVersion(gv.String())
	require.True(t, apierrors.IsNotFound(err), err)
}
