package drain_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

var onNode = sim.OnNode("node-1")

// replica returns a Ready pod on node-1 whose controller is not in the cluster.
func replica(name string, opts ...sim.ObjectOption) *corev1.Pod {
	return sim.Pod(name, append([]sim.ObjectOption{sim.Ready, onNode, sim.OwnedBy(sim.ReplicaSet(name, 1))}, opts...)...)
}

func outcomes(report *drain.Report) map[string]string {
	found := map[string]string{}
	for _, pod := range report.Pods {
		found[pod.Name] = string(pod.Outcome) + string(pod.Reason)
	}
	return found
}

func cordoned(c *sim.Cluster) bool { return sim.Get[*corev1.Node](c, "node-1").Spec.Unschedulable }

func TestPolicy(t *testing.T) {
	agent := sim.DaemonSet("agent")
	scratch, mirror, finished := replica("scratch"), sim.Pod("mirror", sim.Ready, onNode), sim.Pod("finished", sim.Succeeded, onNode)
	scratch.Spec.Volumes = []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	mirror.Annotations[corev1.MirrorPodAnnotationKey], finished.Spec.Volumes = "hash", scratch.Spec.Volumes
	objects := sim.WithObjects(agent, scratch, mirror, finished, replica("plain"), sim.Pod("bare", sim.Ready, onNode),
		replica("agent", sim.OwnedBy(agent)), replica("orphan", sim.OwnedBy(sim.DaemonSet("absent"))))

	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		report, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.ErrorIs(t, err, drain.ErrBlocked)
		require.ErrorContains(t, err, "default/scratch: the data in its emptyDir volume tmp would be lost")
		require.Equal(t, map[string]string{
			"agent": "SkippedDaemonSet", "mirror": "SkippedMirror", "finished": "Waiting", "plain": "Waiting",
			"bare": "BlockedUnreplicated", "orphan": "BlockedUnreplicated", "scratch": "BlockedEmptyDir",
		}, outcomes(report))
		require.False(t, cordoned(c))
		require.Empty(t, c.Evictions())

		_, err = drain.Node(t.Context(), c.Client(), "node-1", drain.WithPolicy(drain.Default().Without("Unreplicated")))
		require.ErrorIs(t, err, drain.ErrBlocked)

		report, err = drain.Node(t.Context(), c.Client(), "node-1", drain.WithPolicy(drain.Default().Without("EmptyDir", "Unreplicated", "OwnerMissing")))
		require.NoError(t, err)
		require.True(t, report.Cordoned)
		require.Len(t, c.Evictions(), 5)
		require.Len(t, c.Pods(onNode), 2)
	}, sim.WithNodes(1), objects)
}

func TestWaitsUntilPodsHaveGone(t *testing.T) {
	for grace, want := range map[time.Duration]time.Duration{0: 26 * time.Second, 5 * time.Second: 6 * time.Second} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Script(onNode, kubeletsim.StopsAfter(25*time.Second)))
			report, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithGracePeriod(grace))
			require.NoError(t, err)
			require.Empty(t, c.Pods())
			require.InDelta(t, want, report.Duration, float64(time.Second))
			require.Equal(t, drain.Evicted, report.Pods[0].Outcome)
			require.Equal(t, report.Duration, report.Pods[0].GoneAfter)
		}, sim.WithNodes(1), sim.WithObjects(replica("slow")))
	}
}

func TestTimeoutNamesEachObstacleAndBacksOff(t *testing.T) {
	held := replica("held")
	held.Finalizers = []string{"example.com/hold"}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		report, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithTimeout(time.Minute))

		require.ErrorIs(t, err, drain.ErrTimeout)
		require.EqualError(t, err, `drain node-1: timed out after 1m0s
  default/guarded: The disruption budget guarded needs 1 healthy pods and has 1 currently
  default/held: it is terminating, and waits for finalizer example.com/hold`)
		require.Equal(t, map[string]string{"guarded": "WaitingBudget", "held": "TerminatingFinalizer", "plain": "Evicted"}, outcomes(report))
		require.Len(t, c.RefusedEvictions(), 14) // at 0, 1, 3 and 7 s, then every 5
		require.True(t, cordoned(c))
	}, sim.WithNodes(1), sim.WithObjects(held, replica("plain"), replica("guarded"), sim.Budget("guarded", sim.MinAvailable(1))))
}

func TestTwoBudgetsBlockForGood(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		report, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.ErrorIs(t, err, drain.ErrBlocked)
		require.ErrorContains(t, err, "more than one PodDisruptionBudget")
		require.Equal(t, 1, report.Pods[0].Attempts)
	}, sim.WithNodes(1), sim.WithObjects(replica("a"), sim.Budget("a", sim.MinAvailable(0)), sim.Budget("b", sim.MinAvailable(0), sim.Labeled("app", "a"))))
}

func TestPodThatLandsAfterTheCordonIsEvicted(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		time.AfterFunc(100*time.Millisecond, func() { _ = c.Add(replica("late")) })
		report, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.NoError(t, err)
		require.Equal(t, map[string]string{"late": "Evicted"}, outcomes(report))
	}, sim.WithNodes(1))
}

func TestReplacementsThatTolerateTheCordonAreNotChased(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		sticky := sim.Deployment("sticky", 1)
		sticky.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		require.NoError(t, c.Add(sticky))
		require.NoError(t, c.Settle())

		report, err := drain.Node(t.Context(), c.Client(), "node-1")

		require.NoError(t, err)
		require.Len(t, c.Evictions(), 1)
		require.Equal(t, drain.ReasonReturned, report.Pods[1].Reason)
	}, sim.WithNodes(1))
}

func TestReplacementsPinnedByNodeNameAreChasedOnce(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Deployment("pinned", 2, onNode)))
		require.NoError(t, c.Settle())

		report, err := drain.Node(t.Context(), c.Client(), "node-1")

		require.NoError(t, err)
		require.Len(t, c.Evictions(), 4)
		require.Equal(t, drain.ReasonReturned, report.Pods[5].Reason)
	}, sim.WithNodes(2))
}

func TestPodThatIsAlreadyTerminatingIsAwaited(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		_, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.NoError(t, err)
		require.Empty(t, c.Pods())
	}, sim.WithNodes(1), sim.WithObjects(replica("a", sim.Terminating)))
}

func TestSuccessorOfTheSameNameIsLeftAlone(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		c.Client().PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			tracker := c.Client().Tracker() // the pod moves between the list and the eviction
			err := errors.Join(tracker.Delete(action.GetResource(), "default", "web-0"), tracker.Add(replica("web-0", sim.OnNode("node-2"))))
			return err != nil, nil, err
		})
		report, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.NoError(t, err)
		require.Equal(t, map[string]string{"web-0": "Gone"}, outcomes(report))
		require.Len(t, c.Pods(sim.Ready), 1)
	}, sim.WithNodes(2), sim.WithObjects(replica("web-0")))
}

func TestOutlastsTransientErrorsButNotRefusals(t *testing.T) {
	agent := sim.DaemonSet("agent")
	objects := sim.WithObjects(agent, replica("a"), replica("agent", sim.OwnedBy(agent)))
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		failed := map[string]bool{} // each kind of call fails once
		c.Client().PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
			call := action.GetVerb() + action.GetResource().Resource
			first := !failed[call]
			failed[call] = true
			return first, nil, apierrors.NewInternalError(errors.New("etcd is away"))
		})
		report, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.NoError(t, err)
		require.Equal(t, map[string]string{"a": "Evicted", "agent": "SkippedDaemonSet"}, outcomes(report))
	}, sim.WithNodes(1), objects)

	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		c.Client().PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewForbidden(action.GetResource().GroupResource(), "a", errors.New("no such permission"))
		})
		_, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.ErrorIs(t, err, drain.ErrBlocked)
		require.ErrorContains(t, err, "no such permission")
	}, sim.WithNodes(1), objects)
}

func TestBadInputChangesNothing(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := drain.Node(cancelled, c.Client(), "node-1")
		require.ErrorIs(t, err, context.Canceled)
		_, err = drain.Node(t.Context(), c.Client(), "node-1", drain.WithTimeout(0))
		require.ErrorContains(t, err, "the timeout must be positive")
		_, err = drain.Node(t.Context(), nil, "node-1")
		require.ErrorContains(t, err, "needs a client")
		require.Empty(t, c.Client().Actions())

		report, err := drain.Node(t.Context(), c.Client(), "absent")
		require.True(t, apierrors.IsNotFound(err))
		require.Equal(t, &drain.Report{Node: "absent"}, report)
	}, sim.WithNodes(1))
}

func TestPodInATerminatingNamespaceIsAwaited(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		core := c.Client().CoreV1()
		require.NoError(t, core.Namespaces().Delete(t.Context(), "old", metav1.DeleteOptions{}))
		time.AfterFunc(5500*time.Millisecond, func() { _ = core.Pods("old").Delete(t.Context(), "a", metav1.DeleteOptions{}) })
		report, err := drain.Node(t.Context(), c.Client(), "node-1")
		require.NoError(t, err)
		require.Equal(t, map[string]string{"a": "Gone"}, outcomes(report))
	}, sim.WithNodes(1), sim.WithObjects(
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "old"}, Spec: corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{"kubernetes"}}},
		replica("a", sim.InNamespace("old"))))
}
