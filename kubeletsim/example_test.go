package kubeletsim_test

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func oneNode() *sim.Cluster {
	c, err := sim.New(sim.WithNodes(1))
	check(err)
	return c
}

func mainOf(c *sim.Cluster, pod string) corev1.ContainerStatus {
	return sim.Get[*corev1.Pod](c, pod).Status.ContainerStatuses[0]
}

func ExampleCrashes() {
	c := oneNode()
	defer c.Close()
	check(c.Script(sim.Named("db"), kubeletsim.Crashes(3)))
	check(c.Add(sim.Pod("db")))

	check(c.Advance(5 * time.Minute))
	fmt.Println("restarts:", mainOf(c, "db").RestartCount, "ready:", mainOf(c, "db").Ready)
	// Output: restarts: 3 ready: true
}

func ExampleNeverReady() {
	c := oneNode()
	defer c.Close()
	web := sim.Labeled("app", "web")
	check(c.Script(web, kubeletsim.NeverReady()))
	check(c.Add(sim.Deployment("web", 3)))
	check(c.Settle())
	fmt.Println(len(c.Pods(sim.Ready)), "ready")

	check(c.Script(web, kubeletsim.ReadyAfter(0)))
	check(c.Settle())
	fmt.Println(len(c.Pods(sim.Ready)), "ready")
	// Output:
	// 0 ready
	// 3 ready
}

func ExampleUnpullable() {
	c := oneNode()
	defer c.Close()
	image := sim.Image("example.com/web:2")
	check(c.Script(image, kubeletsim.Unpullable()))
	check(c.Add(sim.Pod("web", image)))
	check(c.Settle())
	fmt.Println(mainOf(c, "web").State.Waiting.Reason)

	check(c.Script(image, kubeletsim.Pullable()))
	check(c.Settle())
	fmt.Println("ready:", mainOf(c, "web").Ready)
	// Output:
	// ErrImagePull
	// ready: true
}

func ExampleOOMKilledAfter() {
	c := oneNode()
	defer c.Close()
	check(c.Script(sim.Named("cache"), kubeletsim.OOMKilledAfter(time.Minute)))
	check(c.Add(sim.Pod("cache")))

	check(c.Advance(90 * time.Second))
	last := mainOf(c, "cache").LastTerminationState.Terminated
	fmt.Println(last.Reason, last.ExitCode)
	// Output: OOMKilled 137
}

func ExampleBehavior_In() {
	c := oneNode()
	defer c.Close()
	pod := sim.Pod("app")
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: "example.com/migrate:1"}}
	check(c.Script(sim.Named("app"), kubeletsim.ExitsAfter(5*time.Second, 2).In("migrate")))
	check(c.Add(pod))

	check(c.Advance(time.Minute))
	status := sim.Get[*corev1.Pod](c, "app").Status
	fmt.Println(status.Phase, status.InitContainerStatuses[0].State.Terminated.ExitCode)
	// Output: Failed 2
}
