package runners_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/runners"
)

// timedPod passes its stages at these seconds after its creation.
func timedPod(scheduled, initialized, started, ready int64) corev1.Pod {
	at := func(seconds int64) metav1.Time { return metav1.Unix(1e9+seconds, 0) }
	return corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: at(0)}, Status: corev1.PodStatus{
		Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: at(scheduled)},
			{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: at(initialized)},
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: at(ready)},
		},
		ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(started)}}}},
	}}
}

func TestLatencyPerStage(t *testing.T) {
	const s = time.Second
	pods := []corev1.Pod{{}}
	for i := int64(100); i > 0; i-- {
		pods = append(pods, timedPod(i, i+2, i+5, i+9))
	}
	same := func(d time.Duration) runners.Percentiles {
		return runners.Percentiles{Count: 100, P50: d, P90: d, P99: d, Max: d}
	}

	require.Equal(t, runners.StartupLatency{
		Schedule:   runners.Percentiles{Count: 100, P50: 50 * s, P90: 90 * s, P99: 99 * s, Max: 100 * s},
		Initialize: same(2 * s), Start: same(3 * s), Ready: same(4 * s),
		Total: runners.Percentiles{Count: 100, P50: 59 * s, P90: 99 * s, P99: 108 * s, Max: 109 * s},
	}, runners.Latency(pods))
	require.Zero(t, runners.Latency(nil))
}

func TestLatencyLeavesOutWhatAPodDoesNotShow(t *testing.T) {
	restarted, unready, skewed := timedPod(1, 2, 900, 901), timedPod(1, 2, 3, 4), timedPod(5, 3, 6, 7)
	restarted.Status.ContainerStatuses[0].RestartCount = 1
	unready.Status.Conditions[2].Status = corev1.ConditionFalse

	got := runners.Latency([]corev1.Pod{restarted, unready, skewed})

	require.Equal(t, []int{3, 2, 2, 1, 1}, []int{got.Schedule.Count, got.Initialize.Count, got.Start.Count, got.Ready.Count, got.Total.Count})
	require.Zero(t, got.Initialize.P50)
}
