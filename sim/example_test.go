package sim_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// A stepped cluster needs no bubble. Code that waits is given the cluster's clock.
func ExampleNew() {
	c, err := sim.New(sim.WithNodes(3))
	check(err)
	defer c.Close()
	check(c.Script(sim.Labeled("app", "web"), kubeletsim.ReadyAfter(time.Minute)))
	check(c.Add(sim.Deployment("web", 6), sim.Budget("web", sim.MinAvailable(5))))
	check(c.Settle())
	web := c.Observe("deployment/web")

	report, err := drain.Node(context.Background(), c.Client(), "node-1", drain.WithClock(c.Clock()))
	check(err)

	fmt.Println(len(c.Evictions()), "evictions in", report.Duration.Round(time.Minute), "with at least", web.LowestReady(), "pods Ready")
	// Output: 2 evictions in 1m0s with at least 5 pods Ready
}

// Fixtures describe a state directly, with no workload to run.
func ExampleWithObjects() {
	owner := sim.OwnedBy(sim.ReplicaSet("db", 2))
	c, err := sim.New(sim.WithNodes(2), sim.WithObjects(
		sim.Pod("db-1", sim.Ready, sim.OnNode("node-1"), sim.Age(time.Hour), owner),
		sim.Pod("db-2", sim.Unready, sim.OnNode("node-2"), owner),
		sim.Budget("db", sim.MaxUnavailable(1)),
	))
	check(err)
	defer c.Close()

	_, err = drain.Node(context.Background(), c.Client(), "node-1", drain.WithClock(c.Clock()), drain.WithTimeout(time.Minute))

	fmt.Println(err)
	// Output:
	// drain node-1: timed out after 1m0s
	//   default/db-1: The disruption budget db needs 1 healthy pods and has 1 currently, because db-2 is not Ready on node-2
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
