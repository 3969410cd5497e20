package props_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// yourT stands for the *testing.T of a user's test, which "go test" does not give an example.
var yourT *testing.T

func TestExamplesOfChecks(t *testing.T) {
	for _, example := range []func(){ExampleDrain, ExampleStartup, ExampleController, ExampleCustom, ExampleCheck_Find} {
		yourT = t
		example()
	}
}

func ExampleDrain() {
	t := yourT
	myDrain := func(ctx context.Context, client kubernetes.Interface, node string) error {
		_, err := drain.Node(ctx, client, node)
		return err
	}
	props.Drain(myDrain, props.WithRuns(10)).Run(t)
}

func ExampleStartup() {
	t := yourT
	props.Startup(runners.Startup, props.WithRuns(10)).Run(t)
}

// This controller marks every Deployment as seen. It starts from what there is each time, so no fault misleads it.
func ExampleController() {
	t := yourT
	run := func(ctx context.Context, client kubernetes.Interface) error {
		for deployments := client.AppsV1().Deployments("default"); ctx.Err() == nil; time.Sleep(30 * time.Second) {
			list, err := deployments.List(ctx, metav1.ListOptions{LabelSelector: "!seen"})
			for i := 0; err == nil && i < len(list.Items); i++ {
				metav1.SetMetaDataLabel(&list.Items[i].ObjectMeta, "seen", "true")
				_, err = deployments.Update(ctx, &list.Items[i], metav1.UpdateOptions{})
			}
		}
		return nil
	}
	props.Controller(func(ctx context.Context, r *props.Run) error {
		return run(ctx, r.Client) // or r.RESTConfig, for a controller-runtime manager
	}, props.WithBounds(props.Bounds{Base: []runtime.Object{sim.Deployment("web", 2)}}), props.WithRuns(10)).Run(t)
}

func ExampleCustom() {
	t := yourT
	props.Custom(func(ctx context.Context, r *props.Run) error {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "login"}}
		if _, err := runners.CreateSecret(ctx, r.Client, secret); err != nil { // faults hit r.Client and r.RESTConfig
			return fmt.Errorf("%w: %w", props.Property("not-created"), err)
		}
		r.OutlastFaults()
		return props.Converge(r.Cluster)
	}, props.WithRuns(10)).Run(t)
}

// Find returns the failure, where Run would fail the test with it.
func ExampleCheck_Find() {
	t := yourT
	idle := func(context.Context, kubernetes.Interface, string) error { return nil }
	failure := props.Drain(idle, props.Allow(props.LeftSchedulable)).Find(t).Failure
	if failure == nil || failure.Property != props.PodsLeft {
		t.Fatalf("a drain that does nothing leaves pods, but got: %v", failure)
	}
}
