package rehearsal_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fakecluster/fakecluster/internal/cost"
	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/sim"
)

// largeCluster has all its pods in one namespace. Every other Deployment has a budget that lets one pod go at a time.
func largeCluster(t testing.TB, size, replicas int) (c *sim.Cluster, nodes []string) {
	var objects []runtime.Object
	for i := range size * cost.PodsPerNode / replicas {
		name := fmt.Sprint("app-", i)
		if objects = append(objects, sim.Deployment(name, replicas, sim.Requests("cpu", "200m"))); i%2 == 0 {
			objects = append(objects, sim.Budget(name, sim.MaxUnavailable(1)))
		}
	}
	c = newCluster(t, size, objects...)
	require.NoError(t, c.Settle())
	for _, node := range sim.List[*corev1.Node](c) {
		nodes = append(nodes, node.Name)
	}
	return c, nodes
}

// BenchmarkRoll drains every node of a large cluster. If they stay out, most get stuck.
func BenchmarkRoll(b *testing.B) {
	replace := rehearsal.WithReplacement(2 * time.Minute)
	for _, roll := range []struct {
		name     string
		replicas int
		sizes    []int
		opts     []rehearsal.Option
	}{
		{"replace", 100, cost.Nodes(500), []rehearsal.Option{replace}},
		{"return", 100, cost.Nodes(500), []rehearsal.Option{rehearsal.WithReturn(2 * time.Minute)}},
		{"replace-20", 100, cost.Nodes(500), []rehearsal.Option{replace, rehearsal.WithBatchSize(20)}},
		{"replace", 15, []int{500}, []rehearsal.Option{replace}},
		{"stay-out", 100, []int{500}, nil},
		{"stay-out", 15, []int{500}, nil},
		{"stay-out-20", 100, []int{500}, []rehearsal.Option{rehearsal.WithBatchSize(20)}},
	} {
		for _, size := range roll.sizes {
			b.Run(fmt.Sprintf("%s/replicas=%d/nodes=%d", roll.name, roll.replicas, size), func(b *testing.B) {
				var meter cost.Meter
				var result *rehearsal.Result
				for b.Loop() {
					b.StopTimer()
					c, nodes := largeCluster(b, size, roll.replicas)
					meter.Measure(b, func() { result = rehearse(b, c, nodes, roll.opts...) })
					c.Close()
					b.StartTimer()
				}
				meter.Report(b, size*cost.PodsPerNode)
				b.ReportMetric(float64(len(result.Undrained())), "stuck-nodes")
			})
		}
	}
}

// BenchmarkLoad reads a dump of 500 nodes, in JSON, and lets the cluster settle.
func BenchmarkLoad(b *testing.B) {
	const size = 500
	c, _ := largeCluster(b, size, 100)
	items := slices.Concat(typed[*corev1.Node](b, c), typed[*appsv1.Deployment](b, c), typed[*appsv1.ReplicaSet](b, c),
		typed[*policyv1.PodDisruptionBudget](b, c), typed[*corev1.Pod](b, c))
	c.Close()
	dump, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	require.NoError(b, err)
	var meter cost.Meter
	for b.Loop() {
		meter.Measure(b, func() {
			c = newCluster(b, 0)
			require.NoError(b, c.Load(bytes.NewReader(dump)))
			require.NoError(b, c.Settle())
		})
		require.Len(b, c.Pods(sim.OnNode("node-1"), sim.Ready), cost.PodsPerNode)
		c.Close()
		b.StartTimer()
	}
	meter.Report(b, size*cost.PodsPerNode)
}

// typed lists the objects of one kind, each with its apiVersion and kind.
func typed[T sim.Object](b *testing.B, c *sim.Cluster) (objects []runtime.Object) {
	for _, obj := range sim.List[T](c) {
		kinds, _, err := scheme.Scheme.ObjectKinds(obj)
		require.NoError(b, err)
		obj.GetObjectKind().SetGroupVersionKind(kinds[0])
		objects = append(objects, obj)
	}
	return objects
}
