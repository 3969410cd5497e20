package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/cost"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// A layout says how a large cluster's pods are split among Deployments, and what those ask.
type layout struct {
	name                 string
	replicas             int // of each; zero for one Deployment
	amounts              int // how many different requests there are, beyond one
	budget, spread, lone bool
}

var (
	hundreds = layout{name: "hundreds", replicas: 100}
	budgets  = layout{name: "budgets", replicas: 100, budget: true}
	apart    = layout{name: "apart", replicas: 100, budget: true, spread: true, lone: true}
	layouts  = []layout{
		hundreds, budgets, {name: "spread", replicas: 100, budget: true, spread: true}, apart,
		{name: "one"}, {name: "one-spread", budget: true, spread: true}, {name: "mixed", replicas: 5, amounts: 99},
	}
)

// fill adds the layout's workloads, and lets the cluster settle.
func (l layout) fill(t testing.TB, c *sim.Cluster, nodes int) {
	pods, replicas := nodes*cost.PodsPerNode, l.replicas
	if replicas == 0 {
		replicas = pods
	} else if l.lone {
		replicas = min(replicas, nodes/2)
	}
	for i := range pods / replicas {
		name := fmt.Sprint("app-", i)
		d := sim.Deployment(name, replicas, sim.Requests("cpu", fmt.Sprint(100+i%(l.amounts+1), "m")), sim.Requests("memory", "128Mi"))
		if l.spread {
			spread(d, l.lone)
		}
		require.NoError(t, c.Add(d))
		if l.budget {
			require.NoError(t, c.Add(sim.Budget(name, sim.MaxUnavailable("10%"))))
		}
	}
	require.NoError(t, c.Settle())
}

func (l layout) cluster(b *testing.B, nodes int, opts ...sim.Option) *sim.Cluster {
	c, err := sim.New(append(opts, sim.WithNodes(nodes))...)
	require.NoError(b, err)
	l.fill(b, c, nodes)
	return c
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

// requireAllReady goes by the Deployments, since copies of all the pods would outweigh the cluster.
func requireAllReady(t testing.TB, c *sim.Cluster, nodes int) {
	ready := 0
	for _, d := range sim.List[*appsv1.Deployment](c) {
		ready += int(d.Status.ReadyReplicas)
	}
	require.Equal(t, nodes*cost.PodsPerNode, ready)
}

// BenchmarkPodsToReady times a new cluster until every pod is Ready.
func BenchmarkPodsToReady(b *testing.B) {
	for _, l := range layouts {
		for _, nodes := range cost.Nodes(50, 500) {
			b.Run(fmt.Sprintf("%s/nodes=%d", l.name, nodes), func(b *testing.B) {
				var meter cost.Meter
				for b.Loop() {
					var c *sim.Cluster
					meter.Measure(b, func() { c = l.cluster(b, nodes) })
					requireAllReady(b, c, nodes)
					c.Close()
					b.StartTimer()
				}
				meter.Report(b, nodes*cost.PodsPerNode)
			})
		}
	}
}

// BenchmarkRoll drains and uncordons each node in turn through the fake clientset, until every pod is Ready again.
func BenchmarkRoll(b *testing.B) {
	for _, l := range []layout{hundreds, budgets, apart} {
		for _, nodes := range cost.Nodes(500) {
			b.Run(fmt.Sprintf("%s/nodes=%d", l.name, nodes), func(b *testing.B) {
				var meter cost.Meter
				for b.Loop() {
					b.StopTimer()
					c := l.cluster(b, nodes, sim.WithoutActions())
					meter.Measure(b, func() {
						for i := range nodes {
							_, err := drain.Node(b.Context(), c.Client(), fmt.Sprint("node-", i+1), drain.WithClock(c.Clock()), drain.WithUncordon(drain.UncordonAlways))
							require.NoError(b, err)
						}
						require.NoError(b, c.Settle())
					})
					requireAllReady(b, c, nodes)
					c.Close()
					b.StartTimer()
				}
				meter.Report(b, nodes*cost.PodsPerNode)
			})
		}
	}
}

// BenchmarkIdleYear gives the CPU time that it takes to make a cluster of 500 nodes, and then
// to leave it for a year and list its events, which have expired by then.
func BenchmarkIdleYear(b *testing.B) {
	const nodes, year = 500, 365 * 24 * time.Hour
	for _, mode := range []string{"stepped", "bubble"} {
		for _, pods := range []int{0, nodes * cost.PodsPerNode} {
			b.Run(fmt.Sprintf("%s/pods=%d", mode, pods), func(b *testing.B) {
				var began, creating, idling time.Duration
				live := func(t testing.TB, c *sim.Cluster) {
					if require.NoError(t, c.Settle()); pods > 0 {
						hundreds.fill(t, c, nodes)
					}
					created := cost.CPUTime()
					require.NoError(t, c.Advance(year))
					require.Empty(t, sim.List[*corev1.Event](c))
					creating, idling = creating+created-began, idling+cost.CPUTime()-created
				}
				for b.Loop() {
					if began = cost.CPUTime(); mode == "bubble" {
						withT(b, func(t *testing.T) {
							sim.Test(t, func(t *testing.T, c *sim.Cluster) { live(t, c) }, sim.WithNodes(nodes), sim.WithTimeLimit(2*year))
						})
						continue
					}
					c, err := sim.New(sim.WithNodes(nodes))
					require.NoError(b, err)
					live(b, c)
					c.Close()
				}
				b.ReportMetric(creating.Seconds()*1000/float64(b.N), "cpu-ms/creation")
				b.ReportMetric(idling.Seconds()*1000/float64(b.N), "cpu-ms/year")
			})
		}
	}
}

// withT lends a benchmark a *testing.T, without which there is no bubble.
func withT(b *testing.B, f func(*testing.T)) {
	ran := false
	once := func(t *testing.T) { // whatever -count says
		if !ran {
			ran = true
			f(t)
		}
	}
	require.True(b, testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "bubble", F: once}}) && ran)
}
