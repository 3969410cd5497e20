package props_test

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners"
)

func TestOurStartup(t *testing.T) { props.Startup(runners.Startup).Run(t) }

func TestOurStartupCases(t *testing.T) { props.Startup(runners.Startup).Cases(t) }

func FuzzOurStartup(f *testing.F) { props.Startup(runners.Startup).Fuzz(f) }

func TestStartupOfACoarserCounter(t *testing.T) {
	coarse := func(pods []corev1.Pod, expected int) runners.StartupStatus {
		ready := runners.Startup(pods, expected).Ready
		return runners.StartupStatus{Ready: ready, Unknown: len(pods) - ready, Created: len(pods)}
	}
	require.NotNil(t, props.Startup(coarse).Find(t).Failure)
	props.Startup(coarse, props.WithRuns(30), props.Allow(props.RunningNotReadyMiscounted, props.WaitingMiscounted, props.PendingMiscounted,
		props.InactiveMiscounted, props.TerminatingMiscounted, props.RestartsMiscounted, props.RestartNodesMiscounted)).Run(t)
}

func TestACounterThatEndsItsGoroutineFailsOnce(t *testing.T) {
	f := props.Startup(func([]corev1.Pod, int) (s runners.StartupStatus) {
		runtime.Goexit()
		return s
	}).Try(t, props.Scenario{})

	require.Equal(t, props.Panicked, f.Property)
	require.Contains(t, f.Message, "as t.Fatal does")
}

func TestStartupFailuresReplayFromFiles(t *testing.T) {
	for _, a := range counters() {
		f := a.check().Find(t).Failure
		require.NotNil(t, f, a.name)
		path := filepath.Join(t.TempDir(), "scenario.yaml")
		require.NoError(t, f.Scenario.Save(path))
		s, err := props.ReadScenario(path)
		require.NoError(t, err)
		again := a.check().Try(t, s)
		require.NotNil(t, again, a.name)
		require.Equal(t, f.Property, again.Property)
	}
}
