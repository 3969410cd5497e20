package props_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

// In a test, call Draw inside rapid.Check in place of Example.
func ExampleClusters() {
	bounds := props.Bounds{Nodes: props.Exactly(2), Workloads: props.Exactly(1), Replicas: props.Exactly(3), WorkloadKinds: []string{"Deployment"}}
	scenario := props.Clusters(bounds).Example(1)

	c, _ := sim.New()
	defer c.Close()
	fmt.Println(c.Add(scenario.Objects...), c.Settle())
	fmt.Println(sim.Get[*appsv1.Deployment](c, "web").Status.Replicas, "replicas")
	// Output:
	// <nil> <nil>
	// 3 replicas
}

func ExampleDrains() {
	scenario := props.Drains(props.Bounds{Faults: props.Exactly(0)}).Example(1)
	fmt.Println("drain", scenario.Node, "with", len(scenario.Faults), "faults")
	// Output: drain node-1 with 0 faults
}

func ExampleFaults() {
	bounds := props.Bounds{
		Base:       []runtime.Object{sim.Deployment("shop", 2)},
		Faults:     props.Exactly(1),
		FaultKinds: []props.FaultKind{props.LostReply},
		Calls:      []sim.Calls{{Verbs: []string{"create"}, Resource: "configmaps"}},
	}
	scenarios := rapid.Custom(func(t *rapid.T) props.Scenario {
		s := props.Clusters(bounds).Draw(t, "cluster")
		s.Changes = props.Changes(s, bounds).Draw(t, "changes")
		s.Faults = props.Faults(s, bounds).Draw(t, "faults")
		return s
	})
	fault := scenarios.Example(1).Faults[0]
	fmt.Println(fault.Kind, fault.Calls.Verbs, fault.Calls.Resource)
	// Output: LostReply [create] configmaps
}
