package peers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/examples/kubectldrain"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	namespace      = "fakecluster-peers" // also the key of a label on our nodes
	deploymentSize = 100
	podsPerNode    = 110
)

// A bed is a cluster of either side. Its methods are the work that both do.
type bed struct {
	t      *testing.T
	ctx    context.Context
	client kubernetes.Interface
}

// wallClock is real time even in a bubble, where time.Now is not.
func wallClock() time.Time {
	var now syscall.Timeval
	_ = syscall.Gettimeofday(&now) // fails only on a bad address
	return time.Unix(0, now.Nano())
}

func timed(f func()) time.Duration {
	start := wallClock()
	f()
	return wallClock().Sub(start)
}

func (b bed) ok(_ any, err error) {
	if err != nil {
		b.t.Helper()
		b.t.Fatal(err)
	}
}

// awaitAccount returns once pods can be created in a namespace.
func (b bed) awaitAccount(in string) {
	await(b, b.client.CoreV1().ServiceAccounts(in), 1, func(a *corev1.ServiceAccount) bool { return a.Name == "default" })
}

func (b bed) addNamespace() {
	b.ok(b.client.CoreV1().Namespaces().Create(b.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}))
	b.awaitAccount(namespace)
}

func nodeName(i int) string { return fmt.Sprint(namespace, "-", i) }

// addNodes returns once all take pods, so that pods spread alike on both sides.
func (b bed) addNodes(n int) {
	room := corev1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("32Gi"), "pods": *resource.NewQuantity(podsPerNode, resource.DecimalSI)}
	for i := range n {
		b.ok(b.client.CoreV1().Nodes().Create(b.ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{
				Name: nodeName(i), Labels: map[string]string{namespace: "", corev1.LabelHostname: nodeName(i)},
				Annotations: map[string]string{"kwok.x-k8s.io/node": "fake"},
			},
			Status: corev1.NodeStatus{Capacity: room, Allocatable: room},
		}, metav1.CreateOptions{}))
	}
	await(b, b.client.CoreV1().Nodes(), n, func(node *corev1.Node) bool {
		return len(node.Spec.Taints) == 0 && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
	})
}

func (b bed) addDeployment(name string, replicas int) {
	d := sim.Deployment(name, replicas, sim.InNamespace(namespace), sim.Requests("cpu", "100m"), sim.Requests("memory", "128Mi"))
	b.ok(b.client.AppsV1().Deployments(namespace).Create(b.ctx, d, metav1.CreateOptions{}))
}

func serving(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

type drained struct {
	took    time.Duration
	evicted int
}

// drain brings up three nodes and six replicas under a budget, drains a node, and waits until all six are Ready again.
func (b bed) drain(retryDelay time.Duration) (d drained) {
	pods, budgets := b.client.CoreV1().Pods(namespace), b.client.PolicyV1().PodDisruptionBudgets(namespace)
	var before, after map[string]*corev1.Pod
	var node string
	d.took = timed(func() {
		b.addNodes(3)
		b.addDeployment("web", 6)
		b.ok(budgets.Create(b.ctx, sim.Budget("web", sim.MinAvailable(5), sim.InNamespace(namespace)), metav1.CreateOptions{}))
		before = await(b, pods, 6, serving)
		// An eviction that came before the budget's status would cost a retry delay more.
		await(b, budgets, 1, func(budget *policyv1.PodDisruptionBudget) bool { return budget.Status.DisruptionsAllowed == 1 })
		node = middleNode(before)
		require.NoError(b.t, kubectldrain.Node(b.ctx, b.client, node, retryDelay, 0))
		after = await(b, pods, 6, serving)
	})
	for name, pod := range before {
		require.Equal(b.t, pod.Spec.NodeName == node, after[name] == nil, "whether pod %s went", name)
		if after[name] == nil {
			d.evicted++
		}
	}
	require.Positive(b.t, d.evicted)
	require.NotContains(b.t, b.requireServing(6), node)
	return d
}

// middleNode is the one of three with neither the most nor the fewest pods: it nearly always has two.
func middleNode(pods map[string]*corev1.Pod) string {
	counts := map[string]int{}
	for _, pod := range pods {
		counts[pod.Spec.NodeName]++
	}
	nodes := []string{nodeName(0), nodeName(1), nodeName(2)}
	slices.SortStableFunc(nodes, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	return nodes[1]
}

// fill brings up nodes and Deployments, and waits on the Deployments' status, which spares it every pod's events.
func (b bed) fill(nodes, pods int) time.Duration {
	return timed(func() {
		b.addNodes(nodes)
		deployments := 0
		for left := pods; left > 0; left -= deploymentSize {
			b.addDeployment(fmt.Sprint("app-", deployments), min(left, deploymentSize))
			deployments++
		}
		await(b, b.client.AppsV1().Deployments(namespace), deployments, func(d *appsv1.Deployment) bool {
			return d.Status.ReadyReplicas == *d.Spec.Replicas
		})
	})
}

// requireServing checks that there are exactly n pods, all Ready, and returns how many each node has.
func (b bed) requireServing(n int) map[string]int {
	counts, total := map[string]int{}, 0
	for options := (metav1.ListOptions{Limit: 1000}); ; {
		page, err := b.client.CoreV1().Pods(namespace).List(b.ctx, options)
		require.NoError(b.t, err)
		for i := range page.Items {
			pod := &page.Items[i]
			require.True(b.t, serving(pod), "pod %s is not Ready", pod.Name)
			counts[pod.Spec.NodeName]++
			total++
		}
		if options.Continue = page.Continue; options.Continue == "" {
			require.Equal(b.t, n, total, "Ready pods")
			return counts
		}
	}
}
