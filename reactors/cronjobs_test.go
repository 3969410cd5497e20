package reactors_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

func scheduledTimes(c *sim.Cluster) (times []string) {
	for _, job := range sim.List[*batchv1.Job](c) {
		times = append(times, job.Annotations[batchv1.CronJobScheduledTimestampAnnotation])
	}
	return times
}

func TestACronJobFollowsDaylightSaving(t *testing.T) {
	for _, tc := range []struct {
		name, schedule string
		start          time.Time
		want           []string
	}{
		{"an hour is skipped", "30 2 * * *", time.Date(2000, 4, 1, 0, 0, 0, 0, time.UTC), []string{"2000-04-01T02:30:00-05:00", "2000-04-03T02:30:00-04:00"}},
		{"an hour comes twice", "30 1 29 * *", time.Date(2000, 10, 28, 0, 0, 0, 0, time.UTC), []string{"2000-10-29T01:30:00-04:00", "2000-10-29T01:30:00-05:00"}},
	} {
		c, cronJob := jobCluster(t, sim.WithStartTime(tc.start)), sim.CronJob("nightly", tc.schedule)
		cronJob.Spec.TimeZone = ptr.To("America/New_York")
		require.NoError(t, c.Add(cronJob))
		require.NoError(t, c.Advance(72*time.Hour))
		require.Equal(t, tc.want, scheduledTimes(c), tc.name)
	}
}

func TestAnIntervalCountsFromTheLastRun(t *testing.T) {
	c := jobCluster(t)
	require.NoError(t, c.Add(sim.CronJob("often", "@every 90s")))
	require.NoError(t, c.Advance(271*time.Second))
	require.Equal(t, []string{"2000-01-01T00:01:30Z", "2000-01-01T00:03:00Z", "2000-01-01T00:04:30Z"}, scheduledTimes(c))
}

func TestABadCronJobGetsAnEventAndStallsNoOther(t *testing.T) {
	lost := sim.CronJob("lost", "@hourly")
	lost.Spec.TimeZone = ptr.To("Mars/Olympus")
	c := jobCluster(t, sim.WithObjects(sim.CronJob("garbled", "every hour"), sim.CronJob("empty", ""), sim.CronJob("zone-only", "TZ=UTC"),
		lost, sim.CronJob("never", "0 0 30 2 *"), sim.CronJob("old", "CRON_TZ=Asia/Kolkata 0 6 * * *")))
	require.NoError(t, c.Settle())
	reasons := map[string]string{}
	for _, event := range sim.List[*corev1.Event](c) {
		if event.InvolvedObject.Kind == "CronJob" {
			reasons[event.InvolvedObject.Name] = event.Reason
		}
	}
	require.Equal(t, map[string]string{
		"garbled": "UnparseableSchedule", "empty": "UnparseableSchedule", "zone-only": "UnparseableSchedule",
		"lost": "UnknownTimeZone", "never": "InvalidSchedule", "old": "UnsupportedSchedule",
	}, reasons)
	require.NoError(t, c.Advance(2*time.Hour))
	require.Equal(t, []string{"2000-01-01T00:30:00Z"}, scheduledTimes(c))
}

func TestAYearOfAnHourlyCronJobRunsWithFlatMemory(t *testing.T) {
	// The last ring to fill is the CronJob's history: 10,000 changes, at two an hour.
	const year, untilFull = 366 * 24 * time.Hour, 5200 * time.Hour
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	c, start := jobCluster(t), time.Now()
	require.NoError(t, c.Add(sim.CronJob("hourly", "@hourly")))
	require.NoError(t, c.Advance(untilFull+time.Minute))
	full := liveHeap()
	require.NoError(t, c.Advance(year-untilFull))
	end := liveHeap()
	t.Logf("the live heap went from %d to %d bytes, and the year took %s", full, end, time.Since(start))

	require.Equal(t, []string{"2000-12-31T22:00:00Z", "2000-12-31T23:00:00Z", "2001-01-01T00:00:00Z"}, scheduledTimes(c))
	require.Len(t, c.Pods(), 3)
	require.Less(t, end-full, int64(16*(year-untilFull)/time.Hour), "16 bytes a run is less than one key")
}
