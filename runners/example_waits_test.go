package runners_test

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleWaitForJobComplete() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()
	_ = c.Add(sim.Job("report"))

	job, err := runners.WaitForJobComplete(context.Background(), c.Client(), "default", "report", runners.WithClock(c.Clock()))

	fmt.Println(job.Status.Succeeded, err)
	// Output: 1 <nil>
}

func ExampleWaitForDeploymentRollout() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()
	ctx := context.Background()
	_ = c.Add(sim.Deployment("web", 4, sim.Image("web:1")))
	_ = c.Settle()
	_, _ = c.Client().AppsV1().Deployments("default").Update(ctx, sim.Deployment("web", 4, sim.Image("web:2")), metav1.UpdateOptions{})

	web, err := runners.WaitForDeploymentRollout(ctx, c.Client(), "default", "web", runners.WithClock(c.Clock()))

	fmt.Println(web.Status.UpdatedReplicas, err)
	// Output: 4 <nil>
}

func ExampleWaitForEventAfter() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()

	event, err := runners.WaitForEventAfter(context.Background(), c.Client(), "default",
		func(context.Context) error { return c.Add(sim.Pod("huge", sim.Requests("cpu", "100"))) },
		func(e *corev1.Event) bool { return e.Reason == "FailedScheduling" },
		runners.WithClock(c.Clock()))

	fmt.Println(event.InvolvedObject.Name, err)
	// Output: huge <nil>
}

func ExampleWaitForCount() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()
	_ = c.Add(sim.Deployment("web", 2))
	ready := func(context.Context) (int, error) { return len(c.Pods(sim.Ready)), nil }

	fmt.Println(runners.WaitForCount(context.Background(), ready, 2, time.Minute, runners.WithClock(c.Clock())))
	fmt.Println(runners.WaitForCount(context.Background(), ready, 3, time.Minute, runners.WithClock(c.Clock())))
	// Output:
	// <nil>
	// wait for a count of 3 to hold for 1m0s: timed out after 10m0s: it is 2
}

func ExampleMembers() {
	c, _ := sim.New(sim.WithNodes(3))
	defer c.Close()
	ctx := context.Background()
	_ = c.Add(sim.StatefulSet("db", 0, sim.ClaimTemplate("data", "1Gi")))

	// On a real cluster, the second argument comes from podexec.New.
	db, _ := runners.NewMembers(c.Client(), c, "default", "db", runners.WithClock(c.Clock()))
	_ = db.BringUp(ctx, 2, nil)
	_, _ = db.ExecAll(ctx, "sh", "-c", "hostname >/data/name")
	_ = db.Restart(ctx)
	names, err := db.ExecAll(ctx, "cat", "/data/name")

	fmt.Print(names[0], names[1])
	fmt.Println(err, db.DeleteWithStorage(ctx))
	// Output:
	// db-0
	// db-1
	// <nil> <nil>
}

func ExampleCreatePods() {
	c, _ := sim.New()
	defer c.Close()

	pods, _ := runners.CreatePods(context.Background(), c.Client(), []runners.PodBatch{
		{Namespace: "default", Count: 2, Strategy: runners.PodsLike(sim.Pod("load"))},
		{Namespace: "kube-system", Count: 1, Strategy: runners.PodsLike(sim.Pod("agent"))},
	}, runners.WithClock(c.Clock()), runners.WithConcurrency(8))

	for _, pod := range pods {
		fmt.Println(pod.Namespace, pod.Name)
	}
	// Output:
	// default load-0
	// default load-1
	// kube-system agent-0
}

func ExamplePrepareNodes() {
	c, _ := sim.New(sim.WithNodes(3, sim.NodeLabel("tier", "any")))
	defer c.Close()
	ctx := context.Background()

	nodes, _ := runners.PrepareNodes(ctx, c.Client(), []runners.NodeStrategy{
		{Count: 1, Labels: map[string]string{"tier": "db"}},
		{Taints: []corev1.Taint{{Key: "spare", Effect: corev1.TaintEffectNoSchedule}}},
	}, runners.WithClock(c.Clock()))
	fmt.Println(nodes.Names, sim.Get[*corev1.Node](c, "node-1").Labels["tier"])

	_ = nodes.CleanUp(ctx)
	fmt.Println(sim.Get[*corev1.Node](c, "node-1").Labels["tier"])
	// Output:
	// [[node-1] [node-2 node-3]] db
	// any
}

func ExampleCreateSecret() {
	c, _ := sim.New()
	defer c.Close()
	ctx := context.Background()

	secret, err := runners.CreateSecret(ctx, c.Client(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "login"}})

	fmt.Println(secret.Type, err, runners.DeleteSecret(ctx, c.Client(), secret.Namespace, secret.Name))
	// Output: Opaque <nil> <nil>
}

func ExampleServiceAccountConfig() {
	c, _ := sim.New()
	defer c.Close()
	ctx := context.Background()

	config, _ := runners.ServiceAccountConfig(ctx, c.Client(), c.RESTConfig(), runners.ServiceAccount{Namespace: "kube-system", Name: "default"})

	review, _ := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	fmt.Println(review.Status.UserInfo.Username)
	// Output: system:serviceaccount:kube-system:default
}
