package scheduler_test

import (
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/scheduler"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleFilter() {
	c, err := sim.New(sim.WithNodes(2))
	check(err)
	defer c.Close()
	err = c.ExtendScheduler(scheduler.Filter("one-per-node", func(_ *corev1.Pod, node scheduler.Node) error {
		if len(node.Pods()) > 0 {
			return errors.New("node(s) had a pod already")
		}
		return nil
	}))
	check(err)

	check(c.Add(sim.Deployment("web", 3)))
	check(c.Settle())

	fmt.Println(c.Pods(sim.Pending)[0].Status.Conditions[0].Message)
	// Output: 0/2 nodes are available: 2 node(s) had a pod already. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod.
}

func ExampleScore() {
	c, err := sim.New(sim.WithNodes(2), sim.WithNodes(1, sim.NodeLabel("spot", "true")))
	check(err)
	defer c.Close()
	check(c.ExtendScheduler(scheduler.Score("cheapest", 10, func(_ *corev1.Pod, node scheduler.Node) int64 {
		if node.Object().Labels["spot"] == "true" {
			return 100
		}
		return 0
	})))

	check(c.Add(sim.Deployment("web", 3)))
	check(c.Settle())

	fmt.Println(len(c.Pods(sim.OnNode("node-3"))), "pods are on the spot node")
	// Output: 3 pods are on the spot node
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
