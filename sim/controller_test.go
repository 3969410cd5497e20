package sim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// onePod stands in for the ReplicaSet controller: it keeps one pod, and reports whether that runs.
func onePod(c reactors.Client, key types.NamespacedName) error {
	set := reactors.Get[*appsv1.ReplicaSet](c.Handle, key.String())
	if set == nil {
		return nil
	}
	pod := reactors.Get[*corev1.Pod](c.Handle, key.String())
	if pod == nil {
		c.Event(set, corev1.EventTypeNormal, "Creating", "one pod")
		_, err := reactors.Create(c, sim.Pod(key.Name, sim.OwnedBy(set)))
		return err
	}
	if set.Status.Replicas = 0; pod.Status.Phase == corev1.PodRunning {
		set.Status.Replicas = 1
	}
	_, err := reactors.UpdateStatus(c, set)
	return err
}

func TestYourControllerTakesABuiltInOnesPlace(t *testing.T) {
	var traces [2][]sim.TraceEntry
	for i := range traces {
		c := stepped(t, sim.WithNodes(2), sim.WithoutControllers(reactors.ReplicaSetController))
		require.NoError(t, c.Add(sim.ReplicaSet("early", 3)))
		require.NoError(t, c.Settle())
		require.Empty(t, c.Pods())

		require.NoError(t, c.AddController("mine", reactors.ControllerFunc(onePod), reactors.For[*appsv1.ReplicaSet](), reactors.OwnedBy[*appsv1.ReplicaSet, *corev1.Pod]()))
		require.NoError(t, c.Add(sim.ReplicaSet("late", 3)))
		require.NoError(t, c.Settle())
		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "late", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())

		require.Len(t, c.Pods(sim.Ready), 2)
		require.EqualValues(t, 1, sim.Get[*appsv1.ReplicaSet](c, "late").Status.Replicas)
		events, err := c.Client().CoreV1().Events("default").List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=late,source=mine"})
		require.NoError(t, err)
		require.EqualValues(t, 2, events.Items[0].Count)
		traces[i] = c.Trace()
	}
	require.Equal(t, traces[0], traces[1])
}

func TestYourControllerMeetsAdmissionAndIsRetried(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		opensAt, calls := time.Now().Add(time.Minute), 0
		require.NoError(t, c.Admit(reactors.Validating("closed", func(r *reactors.Request[*corev1.Pod]) error {
			if r.Actor == "mine" && r.Handle.Now().Before(opensAt) {
				return errors.New("not yet")
			}
			return nil
		})))
		require.NoError(t, c.AddController("mine", reactors.ControllerFunc(func(client reactors.Client, key types.NamespacedName) error {
			calls++
			return onePod(client, key)
		}), reactors.For[*appsv1.ReplicaSet]()))
		require.NoError(t, c.Add(sim.ReplicaSet("a", 0)))
		require.NoError(t, c.Settle())
		require.Empty(t, c.Pods())
		require.Contains(t, c.Diagnosis(), "mine reconcile ReplicaSet default/a: refused: 403")
		require.NoError(t, c.Advance(2*time.Minute))
		require.Len(t, c.Pods(sim.Ready), 1)
		require.Equal(t, 15, calls, "5 ms, doubled 14 times, is past a minute")
	}, sim.WithNodes(1), sim.WithoutControllers(reactors.ReplicaSetController))
}

func TestYourControllerWakesLaterUpdatesAndDeletes(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		byLabel := reactors.Mapped(func(m *corev1.ConfigMap) []types.NamespacedName {
			if m.Labels["expires"] == "" {
				return nil
			}
			return []types.NamespacedName{{Namespace: m.Namespace, Name: m.Name}}
		})
		require.NoError(t, c.AddController("expiry", reactors.ControllerFunc(func(c reactors.Client, key types.NamespacedName) error {
			m := reactors.Get[*corev1.ConfigMap](c.Handle, key.String())
			if m == nil {
				return nil
			}
			if left := m.CreationTimestamp.Add(time.Hour).Sub(c.Now()); left > 0 {
				c.RequeueAfter(left)
				m.Data = map[string]string{"seen": "yes"}
				_, err := reactors.Update(c, m)
				return err
			}
			m.ResourceVersion = "1"
			_, err := reactors.Update(c, m)
			require.True(t, apierrors.IsConflict(err), err)
			return reactors.Delete(c, m, metav1.DeleteOptions{})
		}), byLabel))
		require.NoError(t, c.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"expires": "yes"}}}, &corev1.ConfigMap{ObjectMeta: named("b")}))
		require.NoError(t, c.Settle())
		require.Equal(t, "yes", sim.Get[*corev1.ConfigMap](c, "a").Data["seen"])
		require.NoError(t, c.Advance(time.Hour))
		require.Nil(t, sim.Get[*corev1.ConfigMap](c, "a"))
		require.Empty(t, sim.Get[*corev1.ConfigMap](c, "b").Data)
	})
}

func TestAControllerThatMisbehavesIsNamed(t *testing.T) {
	for want, reconcile := range map[string]func(*sim.Cluster, reactors.Client){
		`the hook "bad" panicked: on purpose`: func(*sim.Cluster, reactors.Client) { panic("on purpose") },
		`RequeueAfter(0s)`:                    func(_ *sim.Cluster, c reactors.Client) { c.RequeueAfter(0) },
		`the hook is "bad"`: func(c *sim.Cluster, client reactors.Client) {
			_, _ = reactors.Create(client, sim.Pod("first")) // which runs an admission hook within this one
			_ = c.Add(sim.Pod("second"))
		},
	} {
		c, err := sim.New(sim.WithNodes(1))
		require.NoError(t, err)
		require.NoError(t, c.Admit(reactors.Validating("any", func(*reactors.Request[*corev1.Pod]) error { return nil })))
		require.NoError(t, c.AddController("bad", reactors.ControllerFunc(func(client reactors.Client, _ types.NamespacedName) error {
			reconcile(c, client)
			return nil
		}), reactors.For[*corev1.Node]()))
		require.ErrorContains(t, c.Settle(), want)
		c.Close()
	}
}

func TestAControllerThatMakesNoSenseIsRefused(t *testing.T) {
	c, pods, idle := stepped(t), reactors.For[*corev1.Pod](), reactors.ControllerFunc(onePod)
	require.NoError(t, c.AddController("a", idle, pods))
	for want, err := range map[string]error{
		"needs a name":                          c.AddController("", idle, pods),
		"is running already":                    c.AddController("a", idle, pods),
		"the controller is nil":                 c.AddController("b", nil, pods),
		"it watches nothing":                    c.AddController("b", idle),
		"a Watch is empty":                      c.AddController("b", idle, reactors.Watch{}),
		"the function of Mapped is nil":         c.AddController("b", idle, reactors.Mapped[*corev1.Pod](nil)),
		"*sim_test.Widget is not a stored kind": c.AddController("b", idle, pods, reactors.For[*Widget]()),
	} {
		require.ErrorContains(t, err, want)
	}
	_, err := sim.New(sim.WithoutControllers("deployments"))
	require.ErrorContains(t, err, `there is no controller "deployments"`)
}
