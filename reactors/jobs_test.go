package reactors_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func jobCluster(t *testing.T, opts ...sim.Option) *sim.Cluster {
	return newCluster(t, append([]sim.Option{sim.WithNodes(1)}, opts...)...)
}

// jobOutcome gives the counts of the Job "work", and its last condition.
func jobOutcome(c *sim.Cluster) string {
	status := sim.Get[*batchv1.Job](c, "work").Status
	text := fmt.Sprintf("%d active, %d succeeded, %d failed", status.Active, status.Succeeded, status.Failed)
	if n := len(status.Conditions); n > 0 {
		text += fmt.Sprintf(": %s %s", status.Conditions[n-1].Type, status.Conditions[n-1].Reason)
	}
	return text
}

func TestAJobRunsForTenSecondsThatSettleDoesNotWaitFor(t *testing.T) {
	added := jobCluster(t)
	require.NoError(t, added.Add(sim.Job("work")))
	for _, c := range []*sim.Cluster{added, jobCluster(t, sim.WithObjects(sim.Job("work")))} {
		require.NoError(t, c.Settle())
		require.Equal(t, "1 active, 0 succeeded, 0 failed", jobOutcome(c))
		require.NoError(t, c.Advance(12*time.Second))
		require.Equal(t, "0 active, 1 succeeded, 0 failed: Complete CompletionsReached", jobOutcome(c))
		require.Empty(t, c.Warnings())
	}
}

func TestAJobWhoseContainerFailsGivesUp(t *testing.T) {
	for policy, failed := range map[corev1.RestartPolicy]int{corev1.RestartPolicyNever: 7, corev1.RestartPolicyOnFailure: 1} {
		c, job := jobCluster(t), sim.Job("work")
		job.Spec.Template.Spec.RestartPolicy, job.Spec.ActiveDeadlineSeconds = policy, ptr.To[int64](math.MaxInt64)
		require.NoError(t, c.Script(sim.OwnedBy(job), kubeletsim.ExitsAfter(time.Second, 1)))
		require.NoError(t, c.Add(job))
		require.NoError(t, c.Settle())
		require.NoError(t, c.Advance(5*time.Minute))
		require.NotContains(t, jobOutcome(c), "Fail", "the back-offs take longer")
		require.NoError(t, c.Advance(10*time.Minute))
		require.Equal(t, fmt.Sprintf("0 active, 0 succeeded, %d failed: Failed BackoffLimitExceeded", failed), jobOutcome(c))
	}
}

func TestAnEvictedPodOfAJobGoesAndIsReplaced(t *testing.T) {
	c := jobCluster(t)
	require.NoError(t, c.Add(sim.Job("work")))
	require.NoError(t, c.Settle())
	require.NoError(t, c.Client().CoreV1().Pods("default").EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: c.Pods()[0].Name}}))
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods())
	require.NoError(t, c.Advance(30*time.Second))
	require.Equal(t, "0 active, 1 succeeded, 1 failed: Complete CompletionsReached", jobOutcome(c))
}

func TestAPodIsCountedOnceThoughItsFinalizerCannotGoAtFirst(t *testing.T) {
	c, frozen := jobCluster(t), true
	require.NoError(t, c.Admit(reactors.Validating("frozen", func(r *reactors.Request[*corev1.Pod]) error {
		if frozen && r.OldObject != nil {
			return errors.New("pods are frozen")
		}
		return nil
	})))
	require.NoError(t, c.Add(sim.Job("work")))
	require.NoError(t, c.Advance(time.Minute))
	require.Equal(t, "0 active, 0 succeeded, 0 failed: SuccessCriteriaMet CompletionsReached", jobOutcome(c))
	require.Len(t, sim.Get[*batchv1.Job](c, "work").Status.UncountedTerminatedPods.Succeeded, 1)
	frozen = false
	require.NoError(t, c.Advance(2*time.Minute))
	require.Equal(t, "0 active, 1 succeeded, 0 failed: Complete CompletionsReached", jobOutcome(c))
}

func TestFixturePodsKeepTheirFinalizerUntilTheyAreDeleted(t *testing.T) {
	invalid := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "invalid", Namespace: "default"}}
	for _, owner := range []*batchv1.Job{sim.Job("work"), sim.Job("absent"), invalid} {
		job, pod := sim.Job("work"), sim.Pod("first", sim.OwnedBy(owner), sim.OnNode("node-1"), sim.Ready)
		job.Spec.Parallelism, pod.Finalizers = ptr.To[int32](1), []string{batchv1.JobTrackingFinalizer}
		c := jobCluster(t, sim.WithObjects(job, invalid, pod))
		require.NoError(t, c.Settle())
		require.Equal(t, pod.Finalizers, sim.Get[*corev1.Pod](c, "first").Finalizers, owner.Name)
		require.Len(t, c.Pods(sim.OwnedBy(job)), 1, owner.Name)
		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "first", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Empty(t, c.Pods(sim.Named("first")), owner.Name)
	}
}

func TestAJobCostsInProportionToItsCompletions(t *testing.T) {
	bytesPerPod := func(completions int32) float64 {
		c, job := jobCluster(t), sim.Job("work")
		job.Spec.Completions, job.Spec.Parallelism, job.Spec.CompletionMode = &completions, ptr.To[int32](5), ptr.To(batchv1.IndexedCompletion)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.NoError(t, c.Add(job))
		require.NoError(t, c.Advance(24*time.Hour))
		runtime.ReadMemStats(&after)
		require.Equal(t, fmt.Sprint("0-", completions-1), sim.Get[*batchv1.Job](c, "work").Status.CompletedIndexes)
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(completions)
	}
	require.Less(t, bytesPerPod(2000), 1.1*bytesPerPod(200))
}
