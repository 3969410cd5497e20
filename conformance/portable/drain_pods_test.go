package portable

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func drainLasted(d time.Duration) func(*drain.Report) bool {
	return func(r *drain.Report) bool { return r.Duration >= d }
}

func TestCase06PodsKeepTheirOwnGrace(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("web", func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = ptr.To[int64](45) })
		list, err := b.pods.List(b.ctx, metav1.ListOptions{})
		require.NoError(t, err)
		watch, err := b.pods.Watch(b.ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		require.NoError(t, err)
		defer watch.Stop()

		b.ok(b.drain(drain.WithGracePeriod(0)))

		var grace *int64
		for grace == nil {
			grace = (<-watch.ResultChan()).Object.(*corev1.Pod).DeletionGracePeriodSeconds
		}
		require.EqualValues(t, 45, *grace)
	})
}

func TestCase07WaitsUntilPodsHaveGone(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("slow", b.held)
		report, err := b.drain(b.once(drainLasted(3*time.Second), func() { b.release("slow") }))
		require.NoError(t, err)
		require.Empty(t, b.list("slow"))
		require.Greater(t, report.Pods[0].GoneAfter, 3*time.Second)
	})
}

func TestCase08TheFinalizerIsNamed(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("held", b.held)
		report, err := b.drain(drain.WithTimeout(4 * time.Second))
		require.ErrorIs(t, err, drain.ErrTimeout)
		require.ErrorContains(t, err, "held: it is terminating, and waits for finalizer "+drainFinalizer)
		require.Equal(t, drain.Terminating, report.Pods[0].Outcome)
	})
}

func TestCase09ATerminatingNamespaceIsAwaited(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("web")
		b.beforeEviction(func() { _ = b.client.CoreV1().Namespaces().Delete(b.ctx, b.ns, metav1.DeleteOptions{}) })

		report, err := b.drain(b.once(func(r *drain.Report) bool { return drainPod(r, "web").Reason == drain.ReasonNamespaceTerminating }, func() {}))

		require.NoError(t, err)
		require.Equal(t, drain.Gone, report.Pods[0].Outcome)
	})
}

func TestCase10ATierFinishesBeforeTheNext(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		agent := sim.DaemonSet("agent", sim.InNamespace(b.ns))
		agent.Spec.Template.Spec.NodeSelector = b.selector()
		b.ok(b.client.AppsV1().DaemonSets(b.ns).Create(b.ctx, agent, metav1.CreateOptions{}))
		b.awaitRunning("agent", 1)
		name := b.list("agent")[0].Name
		// Karpenter does not wait for a pod that has finished, so its container is slow too.
		b.addPod("app", b.held, func(p *corev1.Pod) { p.Annotations = map[string]string{"fakecluster/stops-after": "10s"} })

		report, err := b.drain(drain.WithPolicy(drain.Karpenter()), b.once(drainLasted(3*time.Second), func() {
			require.NotNil(t, b.list("app")[0].DeletionTimestamp)
			require.Equal(t, name, b.list("agent")[0].Name)
			require.Nil(t, b.list("agent")[0].DeletionTimestamp)
			b.release("app")
		}))

		require.NoError(t, err)
		require.Equal(t, drain.Evicted, drainPod(report, name).Outcome)
		require.Greater(t, drainPod(report, name).GoneAfter, drainPod(report, "app").GoneAfter)
	})
}

func TestCase11ASuccessorOfTheSameNameIsLeftAlone(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		other := b.addNode("b")
		b.addPod("web-0")
		b.addBudget("web", "web-0", sim.MinAvailable(1), 1)
		attempts := 0
		b.beforeEviction(func() {
			if attempts++; attempts == 2 { // after the refusal, and after the list that still showed it
				require.NoError(t, b.budgets().Delete(b.ctx, "web", metav1.DeleteOptions{}))
				require.NoError(t, b.pods.Delete(b.ctx, "web-0", *metav1.NewDeleteOptions(0)))
				time.Sleep(2 * time.Second) // KWOK deletes a terminating pod by name, which must not hit the successor
				b.addPod("web-0", func(p *corev1.Pod) { p.Spec.NodeName = other })
			}
		})

		report, err := b.drain()

		require.NoError(t, err)
		require.Equal(t, 2, attempts)
		require.Equal(t, drain.Gone, report.Pods[0].Outcome)
		require.Len(t, b.list("web-0"), 1)
		require.Nil(t, b.list("web-0")[0].DeletionTimestamp)
	})
}

func TestCase12AReplacementThatComesBackIsReported(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addDeployment("sticky", 1, func(s *corev1.PodSpec) { s.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} })

		report, err := b.drain(drain.WithQuietPeriod(4 * time.Second))

		require.NoError(t, err)
		require.Len(t, report.Pods, 2)
		require.Equal(t, drain.Evicted, report.Pods[0].Outcome)
		require.Equal(t, drain.ReasonReturned, report.Pods[1].Reason)
		require.Zero(t, report.Pods[1].Attempts)
	})
}

func TestCase13AFinishedPodEndsTheWait(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("batch", func(p *corev1.Pod) {
			p.Labels["cluster.x-k8s.io/drain"], p.Spec.RestartPolicy = "wait-completed", corev1.RestartPolicyNever
			p.Annotations = map[string]string{"fakecluster/exits-after": "10s"}
		})
		b.beforeEviction(func() { require.Equal(t, corev1.PodSucceeded, b.list("batch")[0].Status.Phase) })

		report, err := b.drain(drain.WithPolicy(drain.Default().With(drain.ClusterAPILabel())), b.once(drainLasted(2*time.Second), func() {
			if drainOnKWOK() {
				b.ok(b.pods.Patch(b.ctx, "batch", types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`), metav1.PatchOptions{}, "status"))
			}
		}))

		require.NoError(t, err)
		require.Equal(t, drain.Evicted, report.Pods[0].Outcome)
	})
}

// A finalizer stands in for the stopped kubelet of TestCase14StoppedKubelet, in runners/drain.
func TestCase14OverduePodsMayBeLeft(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("stuck", b.held, func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = ptr.To[int64](1) })

		report, err := b.drain(drain.WithPolicy(drainForced().With(drain.Overdue(2 * time.Second))))

		require.NoError(t, err)
		require.Equal(t, drain.Skipped, report.Pods[0].Outcome)
		require.Equal(t, drain.ReasonOverdue, report.Pods[0].Reason)
		require.Len(t, b.list("stuck"), 1)
	})
}

func TestCase15APodThatBindsAfterTheCordonIsSeen(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		report, err := b.drain(drain.WithPolicy(drain.Default()), b.once(func(r *drain.Report) bool { return r.Cordoned }, func() { b.addPod("protected") }))

		require.ErrorIs(t, err, drain.ErrBlocked)
		require.Equal(t, drain.ReasonUnreplicated, drainPod(report, "protected").Reason)
		require.Nil(t, b.list("protected")[0].DeletionTimestamp)
	})
}
