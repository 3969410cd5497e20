package drain_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleNode() {
	c, err := sim.New(sim.WithNodes(1), sim.WithObjects(
		sim.Pod("web", sim.Ready, sim.OnNode("node-1"), sim.OwnedBy(sim.ReplicaSet("web", 1))),
	))
	check(err)
	defer c.Close()

	// A real cluster needs no clock.
	report, err := drain.Node(context.Background(), c.Client(), "node-1", drain.WithClock(c.Clock()))
	check(err)

	for _, pod := range report.Pods {
		fmt.Println(pod.Name, pod.Outcome, "after", pod.GoneAfter)
	}
	// Output: web Evicted after 1s
}

func ExampleNodes() {
	c, err := sim.New(sim.WithNodes(3))
	check(err)
	defer c.Close()
	check(c.Add(sim.Deployment("web", 3), sim.Budget("web", sim.MaxUnavailable(1))))
	check(c.Settle())

	_, err = drain.Nodes(context.Background(), c.Client(), []string{"node-1", "node-2", "node-3"},
		drain.WithClock(c.Clock()), drain.WithUncordon(drain.UncordonAlways),
		drain.WithAfterDrain(func(_ context.Context, report *drain.Report) error {
			fmt.Println("upgrading", report.Node)
			return nil
		}))
	check(err)
	// Output:
	// upgrading node-1
	// upgrading node-2
	// upgrading node-3
}

func ExamplePlan() {
	c, err := sim.New(sim.WithNodes(1), sim.WithObjects(
		sim.Pod("debug", sim.Ready, sim.OnNode("node-1")),
		sim.Pod("db", sim.Ready, sim.OnNode("node-1"), sim.OwnedBy(sim.ReplicaSet("db", 1))),
		sim.Budget("db", sim.MinAvailable(1)),
	))
	check(err)
	defer c.Close()

	_, err = drain.Plan(context.Background(), c.Client(), "node-1")

	fmt.Println(err)
	// Output:
	// drain node-1: blocked
	//   default/db: its budget db allows no disruption: it needs 1 healthy pods and has 1
	//   default/debug: it has no controller, so nothing would replace it
}

func ExamplePolicy_Classify() {
	policy := drain.Default().With(drain.Rule{Name: "Leader", Decide: func(f drain.Facts) drain.Verdict {
		if f.Pod.Labels["role"] == "leader" {
			return drain.Verdict{Action: drain.Wait, Message: "it has yet to step down"}
		}
		return drain.Verdict{}
	}})

	v := policy.Classify(drain.Facts{Pod: sim.Pod("db-0", sim.Labeled("role", "leader"))})

	fmt.Println(v.Action, v.Reason+":", v.Message)
	// Output: Wait Leader: it has yet to step down
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
