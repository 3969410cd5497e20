package manual

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

const shop = "../../examples/manifests/shop.yaml"

// inCluster runs f on three nodes.
func inCluster(t *testing.T, f func(context.Context, *testing.T, *sim.Cluster)) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) { f(t.Context(), t, c) }, sim.WithNodes(3))
}

// install makes sure of two ConfigMaps, whatever becomes of its calls.
func install(ctx context.Context, client kubernetes.Interface) error {
	for _, name := range []string{"first", "second"} {
		for ctx.Err() == nil {
			_, err := client.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
			if err == nil || apierrors.IsAlreadyExists(err) {
				break
			}
			time.Sleep(time.Second)
		}
	}
	return ctx.Err()
}

func TestScripts(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		start := time.Now()
		err := c.Script(sim.Labeled("app", "db"), kubeletsim.ReadyAfter(time.Minute), kubeletsim.StopsAfter(20*time.Second))
		require.NoError(t, errors.Join(err, c.Add(sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi"))), c.Settle()))
		require.Greater(t, time.Since(start), time.Minute)

		require.NoError(t, c.Script(sim.Labeled("app", "db"), kubeletsim.OnExec("kv", func(p *kubeletsim.Process) int {
			if p.WriteFile("/data/"+p.Args[1], []byte(p.Args[2])) != nil {
				return 1
			}
			return 0
		})))
		stdout, _, err := c.Exec(ctx, "default", "db-0", "", "sh", "-c", "kv colour blue && cat /data/colour")
		require.NoError(t, err)
		require.Equal(t, "blue", stdout)
	})
}

func TestFaults(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		require.NoError(t, errors.Join(c.Add(sim.Deployment("web", 3)), c.Settle()))

		lost, err := c.Inject(sim.Calls{Resource: "pods/eviction", Times: 1}, sim.LostReply())
		require.NoError(t, err)
		require.NoError(t, myDrain(ctx, c.Client(), "node-1"))
		require.Equal(t, 1, lost.Hits()) // or the test has shown nothing
	})
}

func TestKills(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		_, err := c.Inject(sim.Calls{Verbs: []string{"create"}, Skip: 1, Times: 1}, sim.Kill(5*time.Second))
		require.NoError(t, err)
		err = c.Launch(ctx, "operator", func(ctx context.Context, p *sim.Process) error {
			return install(ctx, p.Client()) // or p.RESTConfig(), or p.Attach(aNewFake)
		})
		require.NoError(t, err)
		require.Contains(t, fmt.Sprint(c.Trace()), "00:00:00.000 operator fault ConfigMap default/second: Kill: killed before the create, to start again after 5s")
		require.NotNil(t, sim.Get[*corev1.ConfigMap](c, "second"))
	})
}

func TestInvariants(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.StatefulSet("db", 3, sim.ClaimTemplate("data", "1Gi"))))
		require.NoError(t, c.Reboot("node-1", time.Minute))
		require.NoError(t, props.Converge(c))
	}, sim.WithNodes(3), sim.WithInvariants(props.Invariants()...))
}

func TestAnInvariantOfYourOwn(t *testing.T) {
	kept := sim.Always("claims-outlive-their-set", func(w sim.Write[*corev1.PersistentVolumeClaim]) error {
		if w.New == nil && reactors.Get[*appsv1.StatefulSet](w.Handle, "db") != nil {
			return fmt.Errorf("%s removed it", w.Actor)
		}
		return nil
	})
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data-db-0"}}
	c, err := sim.New(sim.WithInvariants(kept), sim.WithObjects(sim.StatefulSet("db", 0), claim))
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.Client().CoreV1().PersistentVolumeClaims("default").Delete(t.Context(), claim.Name, metav1.DeleteOptions{}))
	require.Contains(t, fmt.Sprint(c.Violations()), "user removed it")
}

func TestImportAndRehearsal(t *testing.T) {
	inCluster(t, func(ctx context.Context, t *testing.T, c *sim.Cluster) {
		output := strings.NewReader("{apiVersion: v1, kind: ConfigMap, metadata: {name: rendered}}")

		var m sim.Manifests
		require.NoError(t, m.ReadFiles(shop))
		require.NoError(t, m.Read("helm", output))
		// m.HasNodes() and m.TakenAt() help to choose the cluster's options.
		require.NoError(t, c.LoadManifests(&m, sim.AssumeMissing(true)))
		require.NotNil(t, sim.Get[*corev1.ConfigMap](c, "rendered"))

		result, err := rehearsal.Drain(ctx, c, []string{"node-1", "node-2"}, rehearsal.WithReplacement(5*time.Minute))
		require.NoError(t, err)
		require.Empty(t, result.Undrained())
		require.Empty(t, result.Outages())
	})
}

func TestAutoscaling(t *testing.T) {
	inCluster(t, func(_ context.Context, t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("web", 1, sim.Requests("cpu", "1")), &autoscalingv1.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}, MaxReplicas: 10,
			},
		}))

		require.NoError(t, c.Script(sim.Labeled("app", "web"), kubeletsim.UsesInTotal("cpu", "4")))
		require.NoError(t, c.Advance(10*time.Minute))
		require.Len(t, c.Pods(sim.Ready), 5) // each at 80% of its request
	})
}

func TestExplanations(t *testing.T) {
	inCluster(t, func(_ context.Context, t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Named("db-1"), kubeletsim.Unpullable()))
		require.NoError(t, errors.Join(c.Add(sim.StatefulSet("db", 2, sim.Image("db:typo")), sim.Budget("db", sim.MaxUnavailable(1))), c.Settle()))

		why, err := c.ExplainEviction("db-0")
		require.NoError(t, err)
		t.Log(why)
		require.Contains(t, read(t, "docs/explain.md"), "```text\n"+why.String())
	})
}

func TestAnInformer(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		factory := informers.NewSharedInformerFactory(c.Client(), 0)
		pods := factory.Core().V1().Pods().Lister()
		factory.Start(t.Context().Done()) // this t's context, which ends with the test
		t.Cleanup(factory.Shutdown)
		factory.WaitForCacheSync(t.Context().Done())

		require.NoError(t, c.Add(sim.Deployment("web", 3)))
		require.NoError(t, c.Settle()) // the informer has caught up too

		cached, err := pods.List(labels.Everything())
		require.NoError(t, err)
		require.Len(t, cached, 3)
	}, sim.WithNodes(1))
}
