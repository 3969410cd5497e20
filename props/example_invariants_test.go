package props_test

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleInvariants() {
	c, _ := sim.New(sim.WithNodes(2), sim.WithInvariants(props.Invariants()...))
	defer c.Close()
	_ = c.Add(sim.StatefulSet("db", 1))
	_ = c.Settle()

	// The node is cut off, and somebody loses patience with its pod.
	_ = c.StopKubelet(c.Pods()[0].Spec.NodeName)
	_ = c.Advance(time.Minute)
	_ = c.ClientFor("janitor").CoreV1().Pods("default").Delete(context.Background(), "db-0", *metav1.NewDeleteOptions(0))
	_ = c.Settle()

	for _, v := range c.Violations() {
		fmt.Println(v.Invariant, v.Object, v.Write.Actor)
	}
	// Output: one-pod-per-identity Pod default/db-0 janitor
}

func ExampleConverge() {
	c, _ := sim.New(sim.WithNodes(2), sim.WithoutControllers(reactors.GarbageCollectorController))
	defer c.Close()
	_ = c.Add(sim.StatefulSet("db", 1))
	fmt.Println(props.Converge(c))

	_ = c.Client().AppsV1().StatefulSets("default").Delete(context.Background(), "db", metav1.DeleteOptions{})
	fmt.Println(props.Converge(c) != nil) // its pod outlives it
	// Output:
	// <nil>
	// true
}
