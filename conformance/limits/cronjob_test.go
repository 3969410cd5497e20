package limits

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// pileUp returns a cluster that gains a Job each minute: one that finishes if there is a node, and else stays active.
func pileUp(t testing.TB, nodes int) *sim.Cluster {
	c, cron := newCluster(t, sim.WithNodes(nodes)), sim.CronJob("often", "* * * * *")
	cron.Spec.SuccessfulJobsHistoryLimit = ptr.To[int32](math.MaxInt32)
	require.NoError(t, c.Add(cron))
	return c
}

func TestARunOfACronJobCostsNoMoreAsJobsPileUp(t *testing.T) {
	for nodes := range 2 {
		c := pileUp(t, nodes)
		hours := func(n time.Duration) uint64 { return allocated(func() { require.NoError(t, c.Advance(n*time.Hour)) }) }
		hours(1)
		early, _, late := hours(1), hours(4), hours(1)
		require.Less(t, late, early*5/4, "with %d nodes", nodes)
	}
}

func TestACronJobFollowsJobsThatLeaveInAnyOrder(t *testing.T) {
	c := pileUp(t, 0)
	require.NoError(t, c.Advance(5*time.Minute+time.Second))
	want := sim.Get[*batchv1.CronJob](c, "often").Status.Active
	require.Len(t, want, 5)
	for _, i := range []int{2, 0, 2, 1, 0} {
		require.NoError(t, c.Client().BatchV1().Jobs("default").Delete(t.Context(), want[i].Name, background))
		require.NoError(t, c.Settle())
		want = append(want[:i], want[i+1:]...)
		require.ElementsMatch(t, want, sim.Get[*batchv1.CronJob](c, "often").Status.Active)
	}
}

func TestACronJobThatMissedAgesOfRunsMakesOneJob(t *testing.T) {
	for _, schedule := range []string{"* * * * *", "@every 1s", "0 0 * * *"} {
		c, cron := newCluster(t), sim.CronJob("late", schedule)
		cron.UID, cron.CreationTimestamp = "late", metav1.Date(2, 1, 1, 0, 0, 0, 0, time.UTC)
		require.NoError(t, c.Add(cron))
		require.NoError(t, c.Settle())
		require.Len(t, sim.List[*batchv1.Job](c), 1, schedule)
	}
}

// BenchmarkPilingJobs should cost the same for each Job at both sizes.
func BenchmarkPilingJobs(b *testing.B) {
	for nodes, state := range []string{"active", "finished"} {
		for _, jobs := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(state, "/", jobs), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, pileUp(b, nodes).Advance(time.Duration(jobs)*time.Minute))
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*jobs), "µs/job")
			})
		}
	}
}
