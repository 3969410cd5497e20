package kubeletsim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	k "github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

func TestScriptsChangeARunningPod(t *testing.T) {
	r := newRig(t)
	r.add(sim.Pod("p"))
	r.script(k.ReadyAfter(time.Hour))
	require.True(t, r.main().Ready, "it has been ready already")
	for i := range 1000 {
		require.Less(t, r.script([]k.Behavior{k.NeverReady(), k.ReadyAfter(0)}[i%2]), 50*time.Millisecond)
		require.Equal(t, i%2 == 1, r.main().Ready)
	}
	_, rules := kubeletsOf(r.Cluster).Kept()
	require.Equal(t, 1, rules)

	r.script(k.Crashes(1))
	require.EqualValues(t, 1, r.main().RestartCount)
	r.requireIdle()
	require.Empty(t, r.Warnings())
}

func TestAProbeTakesItsThresholdToNoticeAChange(t *testing.T) {
	r := newRig(t)
	r.add(podWith(t, "ports: [{name: web, containerPort: 81}], readinessProbe: {httpGet: {port: web, path: /x}, successThreshold: 2}", ""))
	r.advance(time.Second)
	require.InDelta(t, 29, r.script(k.NeverReady()).Seconds(), 0.1)
	require.False(t, r.main().Ready)
	require.Regexp(t, `^Readiness probe failed: Get "http://10[\d.]+:81/x": dial tcp 10[\d.]+:81: connect: connection refused$`, r.events("Unhealthy")[0])
	r.advance(time.Second)
	require.InDelta(t, 19, r.script(k.ReadyAfter(0)).Seconds(), 0.1)
	require.True(t, r.main().Ready)
}

func TestWhichContainersAScriptReaches(t *testing.T) {
	const inits = "initContainers: [{name: same, image: 'example.com/app:1'}, {name: own, image: own}, {name: side, image: side, restartPolicy: Always}]"
	for want, give := range map[string]func(rig) error{
		"main":  func(r rig) error { return r.Script(sim.Labeled("app", "p"), k.Crashes(1)) },
		"main ": func(r rig) error { return r.Script(sim.Image("example.com/app:1"), k.Crashes(1)) },
		"own":   func(r rig) error { return r.Script(sim.Image("own"), k.Crashes(1)) },
		"side":  func(r rig) error { return r.Script(sim.Image("side"), k.Crashes(1)) },
		"same":  func(r rig) error { return r.Script(sim.OnNode("node-1"), k.Crashes(1).In("same")) },
	} {
		r := newRig(t)
		r.must(give(r))
		r.add(podWith(t, "", inits))
		r.advance(time.Minute)
		for _, s := range append(r.status().InitContainerStatuses, r.main()) {
			require.Equal(t, s.Name == strings.TrimSpace(want), s.RestartCount == 1, "%s, with a script for %s", s.Name, want)
		}
	}
}

func TestCrashesComeBeforeTheExitOfTheSameScript(t *testing.T) {
	r := newRig(t)
	r.script(k.Crashes(2), k.ExitsAfter(time.Second, 0))
	r.add(podWith(t, "", "restartPolicy: OnFailure"))
	r.advance(time.Minute)
	require.Equal(t, corev1.PodSucceeded, r.status().Phase)
	require.EqualValues(t, 2, r.main().RestartCount)
}

func TestALivenessProbeCanRecover(t *testing.T) {
	r := newRig(t)
	r.add(podWith(t, allProbes, ""))
	r.script(k.FailsLivenessProbeAfter(0))
	r.advance(21 * time.Second)
	require.Len(t, r.events("Unhealthy"), 1)
	r.script(k.PassesLivenessProbe())
	r.advance(time.Minute)
	r.requireIdle()
	require.Zero(t, r.main().RestartCount)
}

func annotated(annotations map[string]string) *corev1.Pod {
	pod := sim.Pod("p")
	pod.Annotations = map[string]string{}
	for key, value := range annotations {
		pod.Annotations["fakecluster/"+key] = value
	}
	return pod
}

func TestAnnotations(t *testing.T) {
	pod := annotated(map[string]string{"starts-after": "5s", "ready-after": "20s", "exits-after": "1m", "exit-code": "7", "stops-after": "9s"})
	r := newRig(t)
	require.InDelta(t, 25, r.add(pod).Seconds(), 0.1)
	r.advance(50 * time.Second)
	require.EqualValues(t, 7, r.main().LastTerminationState.Terminated.ExitCode)
	deletePod(t, r.Cluster, "p", 30)
	require.InDelta(t, 9.85, r.settle().Seconds(), 0.3)

	r.script(k.StartsAfter(0))
	require.InDelta(t, 20, r.add(pod).Seconds(), 0.1, "a script wins")
}

func TestMistakenAnnotations(t *testing.T) {
	for _, tc := range []struct{ key, value, problem string }{
		{"ready-after", "-1s", "must not be negative"},
		{"stops-after", "5", "must be a time"},
		{"exit-code", "256", "from 0 to 255"},
		{"exit-code", "1", "needs fakecluster/exits-after"},
		{"ready", "1s", "is unknown"},
	} {
		pod, web := annotated(map[string]string{tc.key: tc.value}), sim.Deployment("web", 1)
		web.Spec.Template.Annotations = pod.Annotations
		named := `annotations\[fakecluster/` + tc.key + `\].*` + tc.problem
		require.Regexp(t, named, newRig(t).Add(pod))
		require.Regexp(t, named, newRig(t).Add(web))
		require.Regexp(t, named, newRig(t, sim.WithObjects(pod)).Warnings()[0].String())
	}
}

func TestSenselessBehaviors(t *testing.T) {
	r := newRig(t)
	for want, b := range map[string]k.Behavior{
		"ExitsAfter: the exit code must be from 0 to 255, not 256": k.ExitsAfter(0, 256),
		"StopsWith: the exit code must be from 0 to 255, not -1":   k.StopsWith(-1),
		"OOMKilledAfter(-1ns): the time must not be negative":      k.OOMKilledAfter(-1).In("a"),
		"Crashes(-1): the number must not be negative":             k.Crashes(-1),
		"the container's name must not be empty":                   k.Pullable().In(""),
	} {
		require.ErrorContains(t, r.Script(sim.Named("p"), k.NeverReady(), b), want)
	}
	r.script(k.FailsStartupProbe())
	r.add(sim.Pod("p"))
	require.True(t, r.main().Ready)
	require.Contains(t, r.Warnings()[0].String(), "startupProbe: a script says what this does, but no container that it reaches has one")
}
