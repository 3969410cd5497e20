package sim_test

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/sim"
)

func ExampleCluster_Inject() {
	c, err := sim.New()
	check(err)
	defer c.Close()
	_, err = c.Inject(sim.Calls{Verbs: []string{"create"}, Resource: "pods", Times: 1}, sim.LostReply())
	check(err)

	for range 2 {
		_, err := c.Client().CoreV1().Pods("default").Create(context.Background(), sim.Pod("web"), metav1.CreateOptions{})
		fmt.Println(err)
	}
	// Output:
	// Timeout: request did not complete within the allotted timeout
	// pods "web" already exists
}

func ExampleCluster_Launch() {
	c, err := sim.New()
	check(err)
	defer c.Close()
	_, err = c.Inject(sim.Calls{Verbs: []string{"create"}, Skip: 1, Times: 1}, sim.Kill(5*time.Second))
	check(err)

	// This code wants two pods, but does not look for those that an earlier run has made.
	check(c.Launch(context.Background(), "starter", func(ctx context.Context, p *sim.Process) error {
		for range 2 {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "worker-"}, Spec: sim.Pod("worker").Spec}
			if _, err := p.Client().CoreV1().Pods("default").Create(ctx, pod, metav1.CreateOptions{}); err != nil {
				return err
			}
		}
		return nil
	}))
	fmt.Println(len(c.Pods()), "pods")
	// Output: 3 pods
}
