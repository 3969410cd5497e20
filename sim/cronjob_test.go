package sim_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/sim"
)

func TestAReplacedJobThatLingersIsUnexpected(t *testing.T) {
	c := stepped(t)
	require.NoError(t, c.Load(strings.NewReader(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: tick}, spec: {schedule: "* * * * *",
  concurrencyPolicy: Replace, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: tick}]}}}}}}`)))
	require.NoError(t, c.Advance(90*time.Second))
	const first = "tick-15778081"
	_, err := c.Client().BatchV1().Jobs("default").Patch(t.Context(), first, types.MergePatchType,
		[]byte(`{"metadata":{"finalizers":["example.com/keep"]}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Advance(time.Minute))
	require.True(t, slices.ContainsFunc(sim.List[*corev1.Event](c), func(e *corev1.Event) bool {
		return e.Reason == "UnexpectedJob" && strings.HasSuffix(e.Message, first)
	}))
}
