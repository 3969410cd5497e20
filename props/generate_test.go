package props

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/internal/seeded"
	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// A scenario is plain data, so that it is drawn before any goroutine starts and can be run twice.
type scenario struct {
	Seed      uint64
	Nodes     []nodeSpec
	Workloads []workloadSpec
	Agent     bool // a DaemonSet
	Fixtures  bool // the workloads come past the API, without defaults
}

type nodeSpec struct{ CPUs, MemoryGi, Pods int }

type workloadSpec struct {
	Replicas, MilliCPU, MemoryMi int
	ReadyAfter, StopsAfter       time.Duration
	Limit                        int // of its budget
	LimitKind                    string
}

func seconds(most int) *rapid.Generator[time.Duration] {
	return rapid.Map(rapid.IntRange(0, most), func(n int) time.Duration { return time.Duration(n) * time.Second })
}

var scenarios = rapid.Custom(func(t *rapid.T) scenario {
	nodes := rapid.Custom(func(t *rapid.T) nodeSpec {
		return nodeSpec{rapid.IntRange(1, 4).Draw(t, "cpus"), rapid.IntRange(1, 4).Draw(t, "memory"), rapid.IntRange(3, 12).Draw(t, "pods")}
	})
	workloads := rapid.Custom(func(t *rapid.T) workloadSpec {
		replicas := rapid.IntRange(1, 6).Draw(t, "replicas")
		return workloadSpec{
			Replicas: replicas, MilliCPU: 100 * rapid.IntRange(0, 8).Draw(t, "cpu"), MemoryMi: 128 * rapid.IntRange(0, 6).Draw(t, "memory"),
			ReadyAfter: seconds(20).Draw(t, "ready"), StopsAfter: seconds(40).Draw(t, "stop"), Limit: rapid.IntRange(0, replicas).Draw(t, "limit"),
			LimitKind: rapid.SampledFrom([]string{"min", "max", "min%", "max%"}).Draw(t, "kind"),
		}
	})
	return scenario{
		Seed: rapid.Uint64().Draw(t, "seed"), Nodes: rapid.SliceOfN(nodes, 2, 4).Draw(t, "nodes"),
		Workloads: rapid.SliceOfN(workloads, 1, 3).Draw(t, "workloads"), Agent: rapid.Bool().Draw(t, "agent"), Fixtures: rapid.Bool().Draw(t, "fixtures"),
	}
})

func workloadName(i int) string { return fmt.Sprint("app-", i) }

// budget returns the workload's limit, and how many pods that keeps Ready, worked out apart from the simulator.
func (w workloadSpec) budget() (limit sim.BudgetLimit, floor int) {
	percent := 100 * w.Limit / w.Replicas
	roundedUp := (percent*w.Replicas + 99) / 100
	switch w.LimitKind {
	case "min":
		return sim.MinAvailable(w.Limit), w.Limit
	case "max":
		return sim.MaxUnavailable(w.Limit), w.Replicas - w.Limit
	case "min%":
		return sim.MinAvailable(fmt.Sprint(percent, "%")), roundedUp
	}
	return sim.MaxUnavailable(fmt.Sprint(percent, "%")), w.Replicas - roundedUp
}

// start makes the cluster and adds its workloads, but does not settle it.
func (s scenario) start(t require.TestingT) *sim.Cluster {
	opts := []sim.Option{sim.WithSeed(s.Seed), sim.WithoutActions()}
	for _, n := range s.Nodes {
		opts = append(opts, sim.WithNodes(1, sim.Capacity("cpu", fmt.Sprint(n.CPUs)), sim.Capacity("memory", fmt.Sprint(n.MemoryGi, "Gi")), sim.Capacity("pods", fmt.Sprint(n.Pods))))
	}
	c, err := sim.New(opts...)
	require.NoError(t, err)
	add := func(obj runtime.Object) {
		if s.Fixtures {
			require.NoError(t, c.Client().Tracker().Add(obj))
		} else {
			require.NoError(t, c.Add(obj))
		}
	}
	for i, w := range s.Workloads {
		name := workloadName(i)
		limit, _ := w.budget()
		require.NoError(t, c.Script(sim.Labeled("app", name), kubeletsim.ReadyAfter(w.ReadyAfter), kubeletsim.StopsAfter(w.StopsAfter)))
		add(sim.Budget(name, limit))
		add(sim.Deployment(name, w.Replicas, sim.Requests("cpu", fmt.Sprint(w.MilliCPU, "m")), sim.Requests("memory", fmt.Sprint(w.MemoryMi, "Mi"))))
	}
	if s.Agent {
		add(sim.DaemonSet("agent", sim.Requests("cpu", "100m")))
	}
	return c
}

// A step is something that a user does. Target picks among the nodes, workloads or pods.
type step struct {
	Verb           string
	Target, Amount int
}

var steps = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
	verbs := []string{"settle", "advance", "scale", "roll", "drain", "uncordon", "delete pod", "delete workload", "add node"}
	return step{rapid.SampledFrom(verbs).Draw(t, "verb"), rapid.IntRange(0, 11).Draw(t, "target"), rapid.IntRange(0, 9).Draw(t, "amount")}
}), 0, 10)

// take ignores refusals, which are outcomes like any other and show in the trace.
func (s scenario) take(t *rapid.T, c *sim.Cluster, step step) {
	ctx, client := t.Context(), c.Client()
	node, workload := fmt.Sprint("node-", 1+step.Target%len(s.Nodes)), workloadName(step.Target%len(s.Workloads))
	patch := func(format string) {
		_, _ = client.AppsV1().Deployments("default").Patch(ctx, workload, types.StrategicMergePatchType, fmt.Appendf(nil, format, step.Amount), metav1.PatchOptions{})
	}
	switch step.Verb {
	case "settle":
		require.NoError(t, c.Settle())
	case "advance":
		require.NoError(t, c.Advance(time.Duration(step.Amount*step.Amount*step.Amount)*10*time.Millisecond))
	case "scale":
		patch(`{"spec":{"replicas":%d}}`)
	case "roll":
		patch(`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/app:%d"}]}}}}`)
	case "drain":
		_, _ = drain.Node(ctx, client, node, drain.WithClock(c.Clock()), drain.WithTimeout(time.Minute))
	case "uncordon":
		_, _ = client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec":{"unschedulable":false}}`), metav1.PatchOptions{})
	case "delete pod":
		if pods := c.Pods(); len(pods) > 0 {
			_ = client.CoreV1().Pods("default").Delete(ctx, pods[step.Target%len(pods)].Name, *metav1.NewDeleteOptions(int64(step.Amount)))
		}
	case "delete workload":
		_ = client.AppsV1().Deployments("default").Delete(ctx, workload, metav1.DeleteOptions{})
	case "add node":
		_ = c.Add(sim.Node(fmt.Sprint("extra-", step.Target), sim.Capacity("cpu", fmt.Sprint(1+step.Amount%3))))
	}
}
