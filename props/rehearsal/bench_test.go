package rehearsal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/sim"
)

// largeCluster has 500 nodes and 15,000 pods in one namespace. Every other Deployment has a budget that lets one pod go at a time.
func largeCluster(t testing.TB, replicas int) (c *sim.Cluster, nodes []string) {
	var objects []runtime.Object
	for i := range 15_000 / replicas {
		name := fmt.Sprint("app-", i)
		if objects = append(objects, sim.Deployment(name, replicas, sim.Requests("cpu", "200m"))); i%2 == 0 {
			objects = append(objects, sim.Budget(name, sim.MaxUnavailable(1)))
		}
	}
	c = newCluster(t, 500, objects...)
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
		name string
		opts []rehearsal.Option
	}{
		{"replace", []rehearsal.Option{replace}},
		{"replace-20", []rehearsal.Option{replace, rehearsal.WithConcurrency(20)}},
		{"stay-out", nil},
		{"stay-out-20", []rehearsal.Option{rehearsal.WithConcurrency(20)}},
	} {
		for _, replicas := range []int{100, 15} {
			b.Run(fmt.Sprintf("%s/replicas=%d", roll.name, replicas), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					c, nodes := largeCluster(b, replicas)
					b.StartTimer()
					result := rehearse(b, c, nodes, roll.opts...)
					b.ReportMetric(float64(len(result.Undrained())), "stuck-nodes")
					c.Close()
				}
			})
		}
	}
}
