package props

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

type drainFunc func(ctx context.Context, c *sim.Cluster, node string) error

// brokenBudget drains every node but the last, and describes a workload that went
// below its budget, or further below it than it started.
func brokenBudget(ctx context.Context, t require.TestingT, s scenario, drainNode drainFunc) (problem string, refusals int) {
	c := s.start(t)
	defer c.Close()
	require.NoError(t, c.Settle())
	observers, floors := make([]*sim.Observer, len(s.Workloads)), make([]int, len(s.Workloads))
	for i, w := range s.Workloads {
		observers[i] = c.Observe("deployment/" + workloadName(i))
		_, floor := w.budget()
		floors[i] = min(floor, observers[i].Ready())
	}
	for i := range len(s.Nodes) - 1 {
		node := fmt.Sprint("node-", i+1)
		if err := drainNode(ctx, c, node); err == nil {
			require.Len(t, c.Pods(sim.OnNode(node)), len(c.Pods(sim.OnNode(node), sim.Labeled("app", "agent"))), "a drained node has only its agent")
		} else if !errors.Is(err, drain.ErrTimeout) {
			require.NoError(t, err)
		}
	}
	for i, observer := range observers {
		if observer.LowestReady() < floors[i] {
			problem = fmt.Sprintf("%s fell to %d Ready pods, and needs %d", workloadName(i), observer.LowestReady(), floors[i])
		}
	}
	return problem, len(c.RefusedEvictions())
}

func TestDrainKeepsEveryBudget(t *testing.T) {
	refused := 0
	rapid.Check(t, func(t *rapid.T) {
		problem, refusals := brokenBudget(t.Context(), t, scenarios.Draw(t, "scenario"), func(ctx context.Context, c *sim.Cluster, node string) error {
			_, err := drain.Node(ctx, c.Client(), node, drain.WithClock(c.Clock()), drain.WithTimeout(3*time.Minute))
			return err
		})
		if refused += refusals; problem != "" {
			t.Log(problem)
			t.Fatal("a drain took a workload below its budget")
		}
	})
	require.Positive(t, refused, "no budget refused anything, so none was tested")
}

func TestADrainThatDeletesIsCaught(t *testing.T) {
	deleteAll := func(ctx context.Context, c *sim.Cluster, node string) error {
		return errors.Join(drain.ErrTimeout, // so that it is not held to emptying the node
			c.Client().CoreV1().Pods("default").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node}))
	}
	for seed := range 50 {
		if problem, _ := brokenBudget(t.Context(), t, scenarios.Example(seed), deleteAll); problem != "" {
			return
		}
	}
	t.Fatal("no scenario caught it")
}
