package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/sim"
)

func evict(t *testing.T, c *sim.Cluster, namespace, name string) error {
	return c.Client().PolicyV1().Evictions(namespace).Evict(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

func TestAFixtureIsLeftAsItIs(t *testing.T) {
	fixture := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: "Not_Valid", Namespace: "nowhere", UID: "mine", CreationTimestamp: metav1.Unix(1e9, 0),
			OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "absent", UID: "gone", Controller: ptr.To(true)}},
		},
		Spec:   corev1.PodSpec{NodeName: "absent"},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, Message: "as written"},
	}
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(fixture, sim.Pod("unbound", sim.Pending)))
	require.NoError(t, c.Advance(24*time.Hour))

	stored := sim.Get[*corev1.Pod](c, "nowhere/Not_Valid")
	stored.ResourceVersion = ""
	require.Equal(t, fixture, stored)
	require.Len(t, c.Pods(sim.OnNode("")), 1)

	stored.Labels = map[string]string{"k": "v"}
	updated, err := c.Client().CoreV1().Pods("nowhere").Update(t.Context(), stored, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.Equal(t, fixture.Spec, updated.Spec)
	require.NoError(t, evict(t, c, "nowhere", "Not_Valid"))
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods(sim.InNamespace("nowhere")))
}

func TestEmptyFixturesOfEveryKindDoNoHarm(t *testing.T) {
	var objects []runtime.Object
	for _, r := range kinds.All() {
		if r.Stored && r.Storage() == r {
			obj := r.New()
			obj.SetName("bare")
			objects = append(objects, obj)
		}
	}
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(objects...))
	require.NoError(t, c.Add(sim.Deployment("web", 1), sim.DaemonSet("agent")))
	require.NoError(t, c.HandOver(sim.Named("bare")))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 3)
	require.Contains(t, fmt.Sprint(c.Warnings()), "Deployment bare: spec.selector: this fixture is not valid")
	require.Contains(t, c.Diagnosis(), "bare is not Ready")
	for _, obj := range objects {
		_, err := c.Client().Invokes(clienttesting.NewDeleteAction(kinds.ForObject(obj).GroupVersionResource, "", "bare"), nil)
		require.NoError(t, err)
	}
	require.NoError(t, c.Settle())
}

func TestBudgetsOverFixturesWorkAtOnce(t *testing.T) {
	set := sim.ReplicaSet("web", 3)
	for name, extra := range map[string]runtime.Object{
		"missing owner": &corev1.ConfigMap{}, "minimal owner": &appsv1.ReplicaSet{ObjectMeta: named("web")}, "whole owner": set,
	} {
		t.Run(name, func(t *testing.T) {
			pod := func(name string) *corev1.Pod { return sim.Pod(name, sim.Ready, sim.OnNode("absent"), sim.OwnedBy(set)) }
			c := stepped(t, sim.WithObjects(sim.Budget("web", sim.MaxUnavailable(1)), pod("a"), pod("b"), pod("c"), extra))
			web := c.Observe("rs/web")

			require.NoError(t, evict(t, c, "default", "a"))
			require.True(t, apierrors.IsTooManyRequests(evict(t, c, "default", "b")))
			require.NoError(t, c.Settle())
			require.Empty(t, c.Pods(sim.Named("a")))
			require.True(t, apierrors.IsTooManyRequests(evict(t, c, "default", "b")), "nothing has replaced it")

			require.Equal(t, 2, web.LowestReady())
			require.Equal(t, []sim.Eviction{{Time: epoch, Actor: "user", Namespace: "default", Pod: "a", Node: "absent"}}, c.Evictions())
			require.Len(t, c.RefusedEvictions(), 2)
		})
	}
}

func TestControllersActOnValidFixtures(t *testing.T) {
	set := sim.ReplicaSet("db", 2, sim.InNamespace("nowhere"))
	c := stepped(t, sim.WithObjects(sim.Node("n"), sim.Deployment("web", 2), sim.Pod("db-0", sim.Ready, sim.OnNode("n"), sim.OwnedBy(set)), set))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 4)
	require.Len(t, c.Pods(sim.OwnedBy(set)), 2)
	require.Nil(t, sim.Get[*appsv1.Deployment](c, "web").Spec.RevisionHistoryLimit, "a fixture gets no defaults")

	require.NoError(t, c.Client().AppsV1().ReplicaSets("nowhere").Delete(t.Context(), "db", metav1.DeleteOptions{}))
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods(sim.InNamespace("nowhere")), "an owner that was there and is deleted does cause clean-up")
}

func TestPodsOwnedByADeploymentAreItsReplicas(t *testing.T) {
	web := sim.Deployment("web", 3)
	pod := func(name string) *corev1.Pod { return sim.Pod(name, sim.Ready, sim.OnNode("node-1"), sim.OwnedBy(web)) }
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(web, sim.Budget("web", sim.MaxUnavailable(1)), pod("a"), pod("b"), pod("c")))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(), 3)
	require.EqualValues(t, 3, sim.Get[*appsv1.Deployment](c, "web").Status.AvailableReplicas)
	require.EqualValues(t, 1, sim.Get[*policyv1.PodDisruptionBudget](c, "web").Status.DisruptionsAllowed)

	require.NoError(t, evict(t, c, "default", "a"))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready, sim.OwnedBy(web)), 3)
}

func TestAFixtureCanBeUpdatedAsItWasGiven(t *testing.T) {
	pod := sim.Pod("a", sim.Image("nginx"))
	pod.ResourceVersion = "999"
	pods := stepped(t, sim.WithObjects(pod)).Client().CoreV1().Pods("default")
	pod.Spec.Containers[0].Image = "nginx:1.27"
	updated, err := pods.Update(t.Context(), pod, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.Equal(t, pod.Spec, updated.Spec)
	_, err = pods.Update(t.Context(), pod, metav1.UpdateOptions{})
	require.True(t, apierrors.IsConflict(err))
	_, err = pods.Get(t.Context(), "", metav1.GetOptions{})
	require.EqualError(t, err, "resource name may not be empty")
}

func TestObjectsStoredAsDeleted(t *testing.T) {
	now, budget := ptr.To(metav1.NewTime(epoch)), sim.Budget("a", sim.MinAvailable(0))
	budget.DeletionTimestamp = now
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(budget))
	require.NoError(t, c.Add(sim.Pod("a")))
	require.NoError(t, c.Settle())
	pod := sim.Get[*corev1.Pod](c, "a")
	pod.DeletionTimestamp = now
	require.NoError(t, c.Client().Tracker().Update(corev1.SchemeGroupVersion.WithResource("pods"), pod, "default"))

	require.NoError(t, c.Settle())

	require.Empty(t, c.Pods())
	require.NotNil(t, sim.Get[*policyv1.PodDisruptionBudget](c, "a"), "a status write does not remove it")
}

func TestFixturesComeInAnyOrder(t *testing.T) {
	set := sim.ReplicaSet("web", 1)
	pod := sim.Pod("a", sim.Ready, sim.OnNode("node-1"), sim.OwnedBy(set))
	set.UID = "mine"
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(pod, set, sim.Node("node-1")))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(), 1)
	require.Empty(t, c.Warnings())
}

func TestFixturesWithoutNamesDoNoHarm(t *testing.T) {
	set := sim.ReplicaSet("web", 0)
	set.Name = ""
	c := stepped(t, sim.WithObjects(set, &policyv1.PodDisruptionBudget{}, &corev1.Pod{}))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(), 1)
}

func TestHandOver(t *testing.T) {
	onNode := sim.OnNode("node-1")
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(
		sim.Pod("unbound", sim.Pending), sim.Pod("pending", sim.Pending, onNode), sim.Pod("unready", sim.Unready, onNode, sim.Age(time.Hour)),
		sim.Pod("leaving", sim.Terminating, onNode), sim.Pod("done", sim.Succeeded, onNode)))
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods(sim.Ready))
	require.ErrorContains(t, c.HandOver(sim.Named("absent")), "no fixture pod")

	require.NoError(t, c.HandOver())
	require.NoError(t, c.Settle())

	require.Len(t, c.Pods(), 4)
	require.Len(t, c.Pods(sim.Ready), 3)
	require.True(t, sim.Get[*corev1.Pod](c, "unready").Status.ContainerStatuses[0].State.Running.StartedAt.Time.Equal(epoch.Add(-time.Hour)), "it is not restarted")
}

func TestAFixtureReplacesWhatTheClusterCameWith(t *testing.T) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default", UID: "mine"}}
	c := stepped(t, sim.WithNodes(1), sim.WithObjects(namespace, sim.Node("node-1", sim.Capacity("cpu", "1"))))
	require.NoError(t, c.Client().Tracker().Add(&corev1.ServiceAccount{ObjectMeta: named("default")}))
	require.EqualValues(t, "mine", sim.Get[*corev1.Namespace](c, "default").UID)
	require.Equal(t, "1", sim.Get[*corev1.Node](c, "node-1").Status.Capacity.Cpu().String())
	require.True(t, apierrors.IsAlreadyExists(c.Client().Tracker().Add(namespace)))
}

func TestTrackerIsTheStore(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	tracker, pods := c.Client().Tracker(), corev1.SchemeGroupVersion.WithResource("pods")
	require.NoError(t, tracker.Add(sim.Pod("a", sim.Unready, sim.OnNode("node-1"))))
	require.NoError(t, tracker.Update(pods, sim.Pod("a", sim.Ready, sim.OnNode("node-1")), "default"))
	require.Len(t, c.Pods(sim.Ready), 1)

	// The usual way to intercept a call and then carry on with it.
	c.Client().PrependReactor("patch", "pods", clienttesting.ObjectReaction(tracker))
	_, err := c.Client().CoreV1().Pods("default").Patch(t.Context(), "a", types.MergePatchType, []byte(`{"status":{"phase":"Failed"}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	require.Len(t, c.Pods(sim.Failed), 1)

	first := c.Pods()[0].UID
	require.NoError(t, tracker.Delete(pods, "default", "a"))
	require.True(t, apierrors.IsNotFound(tracker.Delete(pods, "default", "a")))
	require.NoError(t, tracker.Create(pods, sim.Pod("a"), "default"))
	require.NotEqual(t, first, c.Pods()[0].UID)

	require.NoError(t, c.Add(sim.Deployment("web", 2)))
	require.NoError(t, c.Settle())
	list, err := tracker.List(pods, corev1.SchemeGroupVersion.WithKind("Pod"), "default")
	require.NoError(t, err)
	require.Len(t, list.(*corev1.PodList).Items, 3)
}

func TestAFixtureFromAnotherClusterDoesNotPassItsUIDOn(t *testing.T) {
	renew := func(c *sim.Cluster) *corev1.Pod {
		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "a", *metav1.NewDeleteOptions(0)))
		require.NoError(t, c.Add(sim.Pod("a", sim.Ready)))
		return sim.Get[*corev1.Pod](c, "a")
	}
	copied := renew(stepped(t, sim.WithObjects(sim.Pod("a", sim.Ready))))
	require.NotEqual(t, copied.UID, renew(stepped(t, sim.WithObjects(copied))).UID)
}
