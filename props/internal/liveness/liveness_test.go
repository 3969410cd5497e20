package liveness

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/scheduler"
	"github.com/fakecluster/fakecluster/sim"
)

func start(t *testing.T, opts ...sim.Option) *sim.Cluster {
	c, err := sim.New(append(opts, sim.WithNodes(2))...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func workloads() []runtime.Object {
	return []runtime.Object{sim.Deployment("web", 2), sim.Budget("web", sim.MinAvailable(1)), sim.StatefulSet("db", 2), sim.DaemonSet("agent"), sim.Job("job"), sim.Deployment("doomed", 1)}
}

func TestAControllerThatIsOffIsNoticed(t *testing.T) {
	for controller, want := range map[reactors.ControllerName]string{
		reactors.DeploymentController:       "Deployment default/web: its controller has not observed generation 1",
		reactors.ReplicaSetController:       "ReplicaSet default/web-",
		reactors.StatefulSetController:      "StatefulSet default/db",
		reactors.DaemonSetController:        "DaemonSet default/agent",
		reactors.JobController:              "Job default/job: has no pods",
		reactors.DisruptionController:       "PodDisruptionBudget default/web",
		reactors.GarbageCollectorController: "outlives its owner, Deployment doomed",
	} {
		c := start(t, sim.WithoutControllers(controller))
		require.NoError(t, c.Add(workloads()...))
		require.NoError(t, c.Settle())
		require.NoError(t, c.Client().AppsV1().Deployments("default").Delete(t.Context(), "doomed", metav1.DeleteOptions{}))
		require.ErrorContains(t, Converge(c), want)
	}
}

func TestWhatIsBehindIsNoticed(t *testing.T) {
	c := start(t)
	require.NoError(t, c.Add(workloads()...))
	require.NoError(t, Converge(c))
	require.NoError(t, c.Add(sim.Pod("late")))
	for _, pod := range c.Pods(sim.Ready) {
		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(0)))
	}

	problems, err := (&run{engine: engine.Of(c), activity: newActivity()}).survey() // before anything has reacted
	require.NoError(t, err)
	for _, want := range []string{
		"has 0 pods, and wants 2", "db lacks pod db-0", "agent has no pod for node-1", "status.currentHealthy is 2, and should be 0", "late waits, although it fits on node-1",
	} {
		require.Contains(t, fmt.Sprint(problems), want)
	}
}

func TestAPodThatNobodyRemovesIsNoticed(t *testing.T) {
	c := start(t, sim.WithoutControllers(reactors.PodGarbageCollectorController))
	require.NoError(t, c.Add(sim.Pod("a", sim.OnNode("node-1"))))
	require.NoError(t, c.Settle())
	require.NoError(t, c.RemoveNode("node-1"))
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "a", metav1.DeleteOptions{}))
	require.ErrorContains(t, Converge(c), "Pod default/a: is still terminating")
}

func TestAFightWithAComponentIsNoticed(t *testing.T) {
	c := start(t)
	require.NoError(t, c.Add(sim.Deployment("web", 0)))
	require.NoError(t, c.AddController("rival", reactors.ControllerFunc(func(client reactors.Client, key types.NamespacedName) error {
		client.RequeueAfter(5 * time.Second)
		d := reactors.Get[*appsv1.Deployment](client.Handle, key.String())
		if client.Handle.Now().Unix()%10 < 5 == d.Spec.Paused {
			return nil
		}
		d.Spec.Paused = !d.Spec.Paused
		_, err := reactors.Update(client, d)
		return err
	}), reactors.For[*appsv1.Deployment]()))
	require.ErrorContains(t, Converge(c), "Deployment default/web: deployment-controller keeps writing it")
}

func TestWhatHasACauseIsNoProblem(t *testing.T) {
	held := sim.Pod("held")
	held.Finalizers = []string{"example.com/hold"}
	for name, cause := range map[string]func(*sim.Cluster) error{
		"crashes": func(c *sim.Cluster) error {
			return c.Script(sim.InNamespace("default"), kubeletsim.ExitsAfter(time.Second, 1))
		},
		"a schedule":  func(c *sim.Cluster) error { return c.Add(sim.CronJob("tick", "* * * * *")) },
		"a lost node": func(c *sim.Cluster) error { _ = c.Advance(time.Minute); return c.StopKubelet("node-1") },
		"no room":     func(c *sim.Cluster) error { return c.Add(sim.Deployment("big", 3, sim.Requests("cpu", "999"))) },
		"rejections": func(c *sim.Cluster) error {
			return c.Add(sim.Deployment("big", 1, sim.OnNode("node-1"), sim.Requests("cpu", "999")))
		},
		"a finalizer": func(c *sim.Cluster) error {
			_ = c.Add(held)
			return c.Client().CoreV1().Pods("default").Delete(t.Context(), "held", metav1.DeleteOptions{})
		},
		"a quota": func(c *sim.Cluster) error {
			return c.Add(&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "q"}, Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"pods": resource.MustParse("0")}}})
		},
		"a filter": func(c *sim.Cluster) error {
			return c.ExtendScheduler(scheduler.Filter("none", func(*corev1.Pod, scheduler.Node) error { return errors.New("node(s) were not to my taste") }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t)
			require.NoError(t, c.Add(workloads()...))
			require.NoError(t, cause(c))
			require.NoError(t, Converge(c))
		})
	}
}

func TestAClusterAtRestCostsNoTime(t *testing.T) {
	c := start(t)
	require.NoError(t, c.Add(workloads()...))
	require.NoError(t, Converge(c))
	before := c.Clock().Now()
	require.NoError(t, Converge(c))
	require.Equal(t, before, c.Clock().Now())
	c.Close()
	require.ErrorIs(t, Converge(c), engine.ErrClosed)
}

func TestSpreadMakesRoomWhenAPodIsStuckTerminating(t *testing.T) {
	c, d := start(t), sim.Deployment("web", 2)
	d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, LabelSelector: d.Spec.Selector, WhenUnsatisfiable: corev1.DoNotSchedule, MinDomains: ptr.To[int32](3),
	}}
	first, second := sim.Pod("first", sim.Labeled("app", "web"), sim.OnNode("node-1")), sim.Pod("second", sim.Labeled("app", "web"))
	second.Spec = d.Spec.Template.Spec
	require.NoError(t, c.Script(sim.Named("first"), kubeletsim.IgnoresSIGTERM()))
	require.NoError(t, c.Add(first, sim.Pod("other", sim.Labeled("app", "web"), sim.OnNode("node-2")), second))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Pending), 1)

	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "first", *metav1.NewDeleteOptions(3600)))
	require.NoError(t, c.Advance(6*time.Minute))
	require.Empty(t, c.Pods(sim.Pending))
}
