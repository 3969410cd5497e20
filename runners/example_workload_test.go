package runners_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleRun() {
	c, _ := sim.New(sim.WithNodes(3))
	defer c.Close()
	ctx, client, clock := context.Background(), c.Client(), runners.WithClock(c.Clock())

	web := runners.Workload{Kind: runners.Deployment, Name: "web", Replicas: 3, Image: "nginx"}
	fmt.Println(runners.Run(ctx, client, web, clock))
	fmt.Println(runners.Scale(ctx, client, web.Ref(), 5, clock))
	fmt.Println(runners.Stop(ctx, client, web.Ref(), clock), len(c.Pods()))
	// Output:
	// 3 of 3 ready <nil>
	// 5 of 5 ready <nil>
	// <nil> 0
}

func ExampleRunObject() {
	c, _ := sim.New(sim.WithNodes(2), sim.WithNodes(1, sim.Taint("gpu", "", corev1.TaintEffectNoSchedule)))
	defer c.Close()

	fmt.Println(runners.RunObject(context.Background(), c.Client(), sim.DaemonSet("agent"), runners.WithClock(c.Clock())))
	// Output: daemonset default/agent 2 of 2 ready <nil>
}

func ExampleWait() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()
	_ = c.Script(sim.Labeled("app", "web"), kubeletsim.ExitsAfter(time.Second, 1), kubeletsim.NeverReady())
	_ = c.Add(sim.Deployment("web", 1))

	_, err := runners.Wait(context.Background(), c.Client(), runners.Ref{Kind: runners.Deployment, Name: "web"},
		runners.WithClock(c.Clock()), runners.WithMaxRestarts(2))

	var restarts *runners.RestartError
	if errors.As(err, &restarts) {
		fmt.Println(restarts.Restarts, "restarts on", restarts.Containers[0].Pod.Node)
	}
	// Output: 3 restarts on node-1
}

func ExampleWithCSV() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()

	_, _ = runners.StartPods(context.Background(), c.Client(), sim.Pod("load"), 2,
		runners.WithClock(c.Clock()), runners.WithPollInterval(5*time.Second), runners.WithCSV(os.Stdout))
	// Output:
	// time,workload,expected,created,ready,running_not_ready,waiting,pending,inactive,terminating,unknown,restarts,restart_nodes,reasons
	// 2000-01-01T00:00:00.000Z,pods default/load,2,2,0,0,2,0,0,0,0,0,,
	// 2000-01-01T00:00:05.000Z,pods default/load,2,2,2,0,0,0,0,0,0,0,,
}

func ExampleStartPods() {
	c, _ := sim.New(sim.WithNodes(2))
	defer c.Close()

	fmt.Println(runners.StartPods(context.Background(), c.Client(), sim.Pod("load"), 10, runners.WithClock(c.Clock())))
	// Output: 10 of 10 ready <nil>
}

func ExampleRunPod() {
	c, _ := sim.New(sim.WithNodes(1, sim.Capacity("cpu", "1")), sim.WithNodes(1))
	defer c.Close()

	pod, err := runners.RunPod(context.Background(), c.Client(), sim.Pod("big", sim.Requests("cpu", "4")), runners.WithClock(c.Clock()))
	fmt.Println(pod.Spec.NodeName, err)
	// Output: node-2 <nil>
}

func ExampleRoll() {
	c, _ := sim.New(sim.WithNodes(2))
	defer c.Close()
	ctx, client, clock := context.Background(), c.Client(), runners.WithClock(c.Clock())
	_, _ = runners.Run(ctx, client, runners.Workload{Kind: runners.ReplicationController, Name: "web-1", Replicas: 4, Image: "web:1"}, clock)
	next, _ := runners.Workload{Kind: runners.ReplicationController, Name: "web-2", Replicas: 4, Image: "web:2"}.Object()
	_ = c.Script(sim.Image("migrate"), kubeletsim.ExitsAfter(time.Minute, 0))

	fmt.Println(runners.Roll(ctx, client, runners.Rollout{
		From:     "web-1",
		To:       next.(*corev1.ReplicationController),
		MaxSurge: intstr.FromString("50%"),
		Before:   &runners.Hook{Pod: sim.Pod("migrate", sim.Image("migrate")), OnFailure: runners.RetryOnFailure},
	}, clock))
	fmt.Println(len(c.Pods(sim.Image("web:1"), sim.Ready)), "old pods are ready")
	// Output:
	// 4 of 4 ready <nil>
	// 0 old pods are ready
}

func ExampleStartup() {
	pods := []corev1.Pod{*sim.Pod("a", sim.Ready, sim.OnNode("n")), *sim.Pod("b", sim.Failed, sim.OnNode("n")), {}}

	fmt.Println(runners.Startup(pods, 3))
	// Output: 1 of 3 ready, 1 not created, 1 waiting for a node, 1 inactive
}

func ExampleLatency() {
	c, _ := sim.New(sim.WithNodes(2))
	defer c.Close()
	_ = c.Script(sim.Labeled("app", "web"), kubeletsim.StartsAfter(4*time.Second))
	_ = c.Add(sim.Deployment("web", 10))
	_ = c.Settle()

	fmt.Println(runners.Latency(c.Pods()).Total)
	// Output: p50 4s, p90 4s, p99 4s, max 4s, of 10
}
