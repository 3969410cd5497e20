package portable

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/fakecluster/fakecluster/sim"
)

// kubeconfigVariable names a disposable control plane with KWOK.
const kubeconfigVariable = "FAKECLUSTER_CONFORMANCE_KUBECONFIG"

// poolLabel marks a bed's nodes. Its value is the bed's namespace.
const poolLabel = "example.com/pool"

// A bed is a namespace and a pool of nodes that one test has to itself.
type bed struct {
	t      *testing.T
	ctx    context.Context
	client kubernetes.Interface
	config *rest.Config
	ns     string // also the prefix of cluster-scoped names
}

var beds atomic.Int64

// everywhere runs f through each door of the simulator or, if there is one, on the real cluster.
// There tests run side by side, so their pods must have the bed's [bed.selector].
func everywhere(t *testing.T, f func(*testing.T, *bed)) {
	path := os.Getenv(kubeconfigVariable)
	if path == "" {
		t.Run("fake", func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) { f(t, newBed(t, c.Client(), c.RESTConfig())) })
		})
		t.Run("http", func(t *testing.T) {
			sim.Test(t, func(t *testing.T, c *sim.Cluster) { f(t, newBed(t, c.RESTClientset(), c.RESTConfig())) })
		})
		return
	}
	t.Parallel()
	t.Run("real", func(t *testing.T) {
		config, err := clientcmd.BuildConfigFromFlags("", path)
		require.NoError(t, err)
		config.QPS = -1
		f(t, newBed(t, kubernetes.NewForConfigOrDie(config), config))
	})
}

func newBed(t *testing.T, client kubernetes.Interface, config *rest.Config) *bed {
	b := &bed{t: t, ctx: t.Context(), client: client, config: config, ns: fmt.Sprintf("portable%d-%d", time.Now().UnixMilli(), beds.Add(1))}
	_, err := client.CoreV1().Namespaces().Create(b.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.ns}}, metav1.CreateOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.CoreV1().Namespaces().Delete(context.Background(), b.ns, metav1.DeleteOptions{}) })
	b.await("the default service account", func() bool {
		_, err := client.CoreV1().ServiceAccounts(b.ns).Get(b.ctx, "default", metav1.GetOptions{})
		return err == nil
	})
	return b
}

// selector is the node selector of the bed's pool.
func (b *bed) selector() map[string]string { return map[string]string{poolLabel: b.ns} }

// addNode adds a node with 8 CPUs to the pool, and returns its name once it is Ready.
func (b *bed) addNode(name string, edits ...func(*corev1.Node)) string {
	room := corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi"), "pods": resource.MustParse("110")}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: b.ns + "-" + name, Labels: b.selector()},
		Status:     corev1.NodeStatus{Capacity: room, Allocatable: room},
	}
	node.Labels[corev1.LabelHostname] = node.Name
	for _, edit := range edits {
		edit(node)
	}
	nodes := b.client.CoreV1().Nodes()
	_, err := nodes.Create(b.ctx, node, metav1.CreateOptions{})
	require.NoError(b.t, err)
	b.t.Cleanup(func() { _ = nodes.Delete(context.Background(), node.Name, metav1.DeleteOptions{}) })
	b.await("a Ready node", func() bool {
		got, err := nodes.Get(b.ctx, node.Name, metav1.GetOptions{})
		require.NoError(b.t, err)
		for _, taint := range got.Spec.Taints {
			if taint.Key == corev1.TaintNodeNotReady {
				return false
			}
		}
		return true
	})
	return node.Name
}

func (b *bed) await(what string, done func() bool) {
	b.t.Helper()
	for range 1800 {
		if done() {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.t.Fatalf("timed out waiting for %s", what)
}
