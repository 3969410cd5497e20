package sim_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func BenchmarkNewCluster(b *testing.B) {
	for _, nodes := range []int{0, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			for b.Loop() {
				c, err := sim.New(sim.WithNodes(nodes))
				require.NoError(b, err)
				c.Close()
			}
		})
	}
}

// BenchmarkDrain brings six replicas up under a budget, drains a node with
// drain.Node, and waits until all six are Ready again.
func BenchmarkDrain(b *testing.B) {
	for b.Loop() {
		c, err := sim.New(sim.WithNodes(3))
		require.NoError(b, err)
		require.NoError(b, c.Add(sim.Deployment("web", 6), sim.Budget("web", sim.MinAvailable(5))))
		require.NoError(b, c.Settle())
		_, err = drain.Node(b.Context(), c.Client(), "node-1", drain.WithClock(c.Clock()))
		require.NoError(b, err)
		require.NoError(b, c.Settle())
		require.Len(b, c.Pods(sim.Ready), 6)
		c.Close()
	}
}

// BenchmarkPodsToReady times a new cluster of 30 pods a node until every pod is
// Ready: in Deployments of 100, with a budget on each, in one Deployment, and in
// Deployments of 5 that ask for 100 different amounts. The last three have budgets and
// hard spread constraints; "apart" has host anti-affinity as well.
func BenchmarkPodsToReady(b *testing.B) {
	for _, layout := range []string{"hundreds", "budgets", "one", "mixed", "spread", "apart", "one-spread"} {
		for _, pods := range []int{1_500, 15_000} {
			b.Run(fmt.Sprintf("%s/pods=%d", layout, pods), func(b *testing.B) { benchmarkPodsToReady(b, layout, pods) })
		}
	}
}

func benchmarkPodsToReady(b *testing.B, layout string, pods int) {
	replicas, shapes := 100, 1
	constrained := strings.HasSuffix(layout, "spread") || layout == "apart"
	switch layout {
	case "apart":
		replicas = min(replicas, pods/60) // half the nodes
	case "one", "one-spread":
		replicas = pods
	case "mixed":
		replicas, shapes = 5, 100
	}
	var memory runtime.MemStats
	for b.Loop() {
		c, err := sim.New(sim.WithNodes(pods / 30))
		require.NoError(b, err)
		for i := range pods / replicas {
			name := fmt.Sprint("app-", i)
			d := sim.Deployment(name, replicas, sim.Requests("cpu", fmt.Sprint(100+i%shapes, "m")), sim.Requests("memory", "128Mi"))
			if constrained {
				spread(d, layout == "apart")
			}
			require.NoError(b, c.Add(d))
			if layout == "budgets" || constrained {
				require.NoError(b, c.Add(sim.Budget(name, sim.MaxUnavailable("10%"))))
			}
		}
		require.NoError(b, c.Settle())

		b.StopTimer()
		runtime.GC()
		runtime.ReadMemStats(&memory)
		require.Len(b, c.Pods(sim.Ready), pods)
		c.Close()
		runtime.GC()
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*pods), "µs/pod")
	b.ReportMetric(float64(memory.HeapAlloc)/float64(pods)/1024, "KiB/pod")
}

func spread(d *appsv1.Deployment, apart bool) {
	spec := &d.Spec.Template.Spec
	// Zones differ in size, so a large Deployment cannot be tight in both.
	skews := []int32{max(2, *d.Spec.Replicas/20), 2}
	for i, key := range []string{corev1.LabelTopologyZone, corev1.LabelHostname} {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			MaxSkew: skews[i], TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: d.Spec.Selector,
		})
	}
	if apart {
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: d.Spec.Selector}},
		}}
	}
}
