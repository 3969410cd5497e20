package rehearsal_test

import (
	"context"
	"fmt"
	"time"

	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleDrain() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()
	_ = c.Add(sim.Deployment("web", 1))

	result, _ := rehearsal.Drain(context.Background(), c, []string{"node-1"}, rehearsal.WithReplacement(5*time.Minute))
	fmt.Println(result.Verdict, "and replaced by", result.Nodes[0].ReplacedBy)
	for _, w := range result.Outages() {
		fmt.Printf("%s was down for %.0f minutes\n", w.Object, w.DownSeconds/60)
	}
	// Output:
	// Drained and replaced by node-1-new
	// default/deployment/web was down for 5 minutes
}

func ExampleSummarize() {
	var results []*rehearsal.Result
	for seed := range uint64(5) {
		c, _ := sim.New(sim.WithNodes(3), sim.WithSeed(seed))
		_ = c.Add(sim.Deployment("web", 3), sim.Budget("web", sim.MinAvailable(2)))
		result, _ := rehearsal.Drain(context.Background(), c, []string{"node-1", "node-2"})
		results = append(results, result)
		c.Close()
	}
	fmt.Println("at worst", rehearsal.Summarize(results...).Workloads[0].LowestReady.Worst, "were Ready")
	// Output: at worst 2 were Ready
}
