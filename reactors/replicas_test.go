package reactors_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func TestCreatesStopAfterTheBatchThatIsRefused(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		var tried []time.Time
		require.NoError(t, c.Admit(reactors.Validating("four", func(r *reactors.Request[*corev1.Pod]) error {
			if tried = append(tried, r.Handle.Now()); len(tried) > 4 {
				return errors.New("no room")
			}
			return nil
		})))
		require.NoError(t, c.Add(sim.ReplicaSet("web", 100)))
		require.NoError(t, c.Advance(time.Second))

		require.Len(t, c.Pods(), 4)
		require.Equal(t, tried[0], tried[6], "the first sync has batches of 1, 2 and 4")
		require.True(t, tried[7].After(tried[6]), "and no more")
		require.True(t, tried[8].After(tried[7]), "the next stops at its first")
	})
}

func TestRefusedDeletionsAndAdoptionsAreRetried(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		refused := admissionv1.Update
		require.NoError(t, c.Admit(reactors.Validating("stray", func(r *reactors.Request[*corev1.Pod]) error {
			if r.Operation == refused && r.OldObject.Name == "stray" {
				return errors.New("not now")
			}
			return nil
		})))
		require.NoError(t, c.Add(sim.Pod("stray", sim.Labeled("app", "web")), sim.ReplicaSet("web", 3)))
		require.NoError(t, c.Advance(time.Minute))
		require.Len(t, c.Pods(), 1, "no pod is made in place of one that is yet to be adopted")

		refused = admissionv1.Delete
		require.NoError(t, c.Advance(time.Hour))
		require.Len(t, c.Pods(), 3)
		_, err := c.Client().AppsV1().ReplicaSets("default").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"replicas":0}}`), metav1.PatchOptions{})
		require.NoError(t, err)
		require.NoError(t, c.Advance(time.Minute))
		require.Len(t, c.Pods(), 1)
		require.Equal(t, "FailedDelete", sim.Get[*appsv1.ReplicaSet](c, "web").Status.Conditions[0].Reason)

		refused = admissionv1.Connect
		require.NoError(t, c.Advance(time.Hour))
		require.Empty(t, c.Pods())
		require.Empty(t, sim.Get[*appsv1.ReplicaSet](c, "web").Status.Conditions)
	}, sim.WithNodes(1))
}

func TestEachStepOfARolloutTakesFromTheMostCrowdedNode(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web := sim.Deployment("web", 60)
		web.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.FromInt32(1)), MaxUnavailable: ptr.To(intstr.FromInt32(0))}
		require.NoError(t, c.Add(web))
		require.NoError(t, c.Settle())
		steps := 0
		require.NoError(t, c.Admit(reactors.Validating("watch", func(r *reactors.Request[*corev1.Pod]) error {
			if r.Operation != admissionv1.Delete || r.Actor != "replicaset-controller" {
				return nil
			}
			crowds, hasOld := map[string]int{}, map[string]bool{}
			for _, pod := range reactors.List[*corev1.Pod](r.Handle) {
				if node := pod.Spec.NodeName; pod.DeletionTimestamp == nil {
					crowds[node]++
					hasOld[node] = hasOld[node] || pod.Spec.Containers[0].Image != "v2"
				}
			}
			for node, crowd := range crowds {
				if hasOld[node] && crowd > crowds[r.OldObject.Spec.NodeName] {
					t.Errorf("step %d took from %s, with %v", steps, r.OldObject.Spec.NodeName, crowds)
				}
			}
			steps++
			return nil
		})))

		rollDeployment(t, c)

		require.Equal(t, 60, steps)
	}, sim.WithNodes(7))
}

func TestReplicationControllerFixtures(t *testing.T) {
	template := sim.ReplicaSet("web", 1).Spec.Template
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 1, "the selector and the replica count have their defaults")
		require.EqualValues(t, 1, sim.Get[*corev1.ReplicationController](c, "web").Status.ReadyReplicas)
		require.Len(t, c.Warnings(), 1, "the empty one is left alone")
	}, sim.WithNodes(1), sim.WithoutControllers(reactors.ReplicaSetController), sim.WithObjects(
		&corev1.ReplicationController{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "default"}, Spec: corev1.ReplicationControllerSpec{Template: &template}},
		&corev1.ReplicationController{ObjectMeta: metav1.ObjectMeta{Name: "empty", Namespace: "default"}},
	))
}
