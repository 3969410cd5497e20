package kubeletsim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	k "github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	mounted    = "volumeMounts: [{name: v, mountPath: /v}]"
	oneSidecar = "initContainers: [{name: side, image: side, restartPolicy: Always}]"
	allProbes  = "startupProbe: {exec: {command: [x]}}, livenessProbe: {exec: {command: [x]}}, readinessProbe: {tcpSocket: {port: 80}}"
)

// The messages are a real kubelet's.
func TestMissingThingsCostNothingUntilTheyCome(t *testing.T) {
	const setUp, key = `MountVolume.SetUp failed for volume "v" : `, "items: [{key: k, path: k}]"
	for _, tc := range []struct{ main, spec, reason, message string }{
		{"env: [{name: K, valueFrom: {configMapKeyRef: {name: a, key: k}}}]", "", "Failed", "Error: couldn't find key k in ConfigMap default/a"},
		{"env: [{name: K, valueFrom: {secretKeyRef: {name: a, key: k}}}]", "", "Failed", "Error: couldn't find key k in Secret default/a"},
		{"envFrom: [{configMapRef: {name: b}}, {secretRef: {name: b}}]", "", "Failed", `Error: configmap "b" not found`},
		{mounted, "volumes: [{name: v, configMap: {name: a, " + key + "}}]", "FailedMount", setUp + "configmap references non-existent config key: k"},
		{mounted, "volumes: [{name: v, secret: {secretName: a, " + key + "}}]", "FailedMount", setUp + "references non-existent secret key: k"},
		{
			mounted, "volumes: [{name: v, projected: {sources: [{configMap: {name: b}}, {secret: {name: b}}, {secret: {name: a, " + key + "}}]}}]",
			"FailedMount", setUp + `[configmap "b" not found, secret "b" not found, references non-existent secret key: k]`,
		},
	} {
		t.Run(tc.message, func(t *testing.T) {
			r, a, b := newRig(t), metav1.ObjectMeta{Name: "a"}, metav1.ObjectMeta{Name: "b"}
			r.add(&corev1.ConfigMap{ObjectMeta: a}, &corev1.Secret{ObjectMeta: a}, podWith(t, tc.main, tc.spec))
			require.Equal(t, []string{tc.message}, r.events(tc.reason))
			r.advance(2 * time.Hour)
			r.requireIdle()

			r.add(&corev1.ConfigMap{ObjectMeta: b})
			require.False(t, r.main().Ready)
			_, err := r.Client().CoreV1().ConfigMaps("default").Update(t.Context(), &corev1.ConfigMap{ObjectMeta: a, Data: map[string]string{"k": ""}}, metav1.UpdateOptions{})
			r.must(err)
			_, err = r.Client().CoreV1().Secrets("default").Update(t.Context(), &corev1.Secret{ObjectMeta: a, Data: map[string][]byte{"k": nil}}, metav1.UpdateOptions{})
			r.must(err)
			require.Less(t, r.add(&corev1.Secret{ObjectMeta: b}), 125*time.Second)
			require.True(t, r.main().Ready)
		})
	}
}

func TestWhatMayBeMissing(t *testing.T) {
	const volume = "volumes: [{name: v, configMap: {name: a}}]"
	for _, pod := range []*corev1.Pod{
		podWith(t, "", volume), // not mounted
		podWith(t, mounted, "volumes: [{name: v, secret: {secretName: a, optional: true}}]"),
		podWith(t, "env: [{name: K, valueFrom: {configMapKeyRef: {name: a, key: k, optional: true}}}]", ""),
	} {
		r := newRig(t)
		r.add(pod)
		require.True(t, r.main().Ready)
	}
	r := newRig(t, sim.WithObjects(podWith(t, mounted, volume)))
	r.must(r.HandOver())
	r.settle()
	require.True(t, r.main().Ready, "a fixture")
}

func TestSteadyPodsHaveNoTimers(t *testing.T) {
	for name, tc := range map[string]struct {
		main     string
		behavior k.Behavior
	}{
		"passing probes": {allProbes, k.Defaults()},
		"never ready":    {allProbes, k.NeverReady()},
		"never up":       {"startupProbe: {exec: {command: [x]}, failureThreshold: 2000000000}", k.FailsStartupProbe()},
		"no pull":        {"", k.Unpullable()},
		"no image":       {"imagePullPolicy: Never", k.Unpullable()},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.script(tc.behavior)
			r.add(podWith(t, tc.main, ""))
			r.advance(time.Hour)
			r.requireIdle()
			require.Equal(t, name == "passing probes", r.main().Ready)
			require.Less(t, r.script(k.Defaults()), 30*time.Second)
			require.True(t, r.main().Ready)
		})
	}
}

func TestBackOffHasACapAndAReset(t *testing.T) {
	r := newRig(t)
	r.script(k.ExitsAfter(time.Second, 1))
	r.add(sim.Pod("p"))
	r.advance(time.Hour)
	restarts, steps := r.main().RestartCount, kubeletsOf(r.Cluster).Steps()
	r.advance(24 * time.Hour)
	restarts = r.main().RestartCount - restarts
	require.InDelta(t, 281, restarts, 7, "one in 300 to 315 seconds")
	require.Less(t, kubeletsOf(r.Cluster).Steps()-steps, 6*int(restarts))

	r.script(k.KeepsRunning())
	require.True(t, r.main().Ready)
	r.advance(time.Minute)
	r.script(k.Crashes(1))
	r.advance(time.Minute)
	require.Contains(t, r.main().State.Waiting.Message, "back-off 5m0s")
	r.advance(20 * time.Minute)
	require.Less(t, r.script(k.Crashes(1)), 2*time.Second)
	require.True(t, r.main().Ready)
}

func TestRetriesComeEveryTenToFifteenSeconds(t *testing.T) {
	r := newRig(t)
	r.add(podWith(t, "envFrom: [{secretRef: {name: a}}]", ""))
	r.advance(4 * time.Minute)
	var tries []time.Time
	for _, entry := range r.Trace() {
		if entry.Event == `Failed: Error: secret "a" not found` {
			tries = append(tries, entry.Time)
		}
	}
	require.Greater(t, len(tries), 16)
	for i := 2; i < len(tries); i++ {
		require.InDelta(t, 12.5, tries[i].Sub(tries[i-1]).Seconds(), 2.5)
	}
}

func TestSettleEndsWhateverTheScript(t *testing.T) {
	behaviors := []k.Behavior{
		k.Defaults(), k.StartsAfter(11 * time.Minute), k.StartsAfter(0), k.ReadyAfter(10 * time.Minute), k.ReadyAfter(time.Hour), k.ExitsAfter(0, 1),
		k.ExitsAfter(11*time.Minute, 0), k.FailsLivenessProbeAfter(11 * time.Minute), k.PassesStartupProbeAfter(time.Hour), k.IgnoresSIGTERM(),
	}
	for i, first := range behaviors {
		for _, second := range behaviors[i:] {
			r := newRig(t)
			r.script(first, second, first.In("side"), second.In("side"))
			r.must(r.Add(podWith(t, allProbes, oneSidecar)))
			for range 5 {
				require.Less(t, r.settle(), 3*time.Hour)
				r.advance(7 * time.Minute)
			}
			deletePod(t, r.Cluster, "p", 30)
			require.Less(t, r.settle(), 35*time.Second)
			kept, _ := kubeletsOf(r.Cluster).Kept()
			require.Zero(t, kept)
		}
	}
}

// The times and codes are a real kubelet's.
func TestStopping(t *testing.T) {
	const hook = "lifecycle: {preStop: {exec: {command: [x]}}}"
	for name, tc := range map[string]struct {
		main, spec string
		script     []k.Behavior
		grace      int64
		seconds    float64
		code       int32
		hookFails  bool
	}{
		"two seconds at least":      {"", "", script(k.IgnoresSIGTERM()), 1, 2, 137, false},
		"hook, then SIGTERM":        {hook, "", script(k.PreStopTakes(4*time.Second), k.StopsAfter(time.Second)), 6, 5, 0, false},
		"hook outlasts the grace":   {hook, "", script(k.PreStopTakes(time.Hour)), 6, 6, 0, true},
		"and SIGTERM is ignored":    {hook, "", script(k.PreStopTakes(time.Hour), k.IgnoresSIGTERM()), 6, 8, 137, true},
		"sidecar's turn comes late": {"", oneSidecar, script(k.IgnoresSIGTERM(), k.IgnoresSIGTERM().In("side")), 6, 8, 137, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.script(tc.script...)
			r.add(podWith(t, tc.main, tc.spec))
			deletePod(t, r.Cluster, "p", tc.grace)
			require.InDelta(t, tc.seconds+0.85, r.settle().Seconds(), 0.3)
			require.Equal(t, tc.code, lastVersion(t, r.Cluster, "p").Status.ContainerStatuses[0].State.Terminated.ExitCode)
			require.Equal(t, tc.hookFails, len(r.events("FailedPreStopHook")) > 0)
		})
	}
}

func TestPodDeletedWhileItInitializes(t *testing.T) {
	r := newRig(t)
	r.script(k.KeepsRunning().In("init"))
	r.add(podWith(t, "", "initContainers: [{name: init, image: init}]"))
	deletePod(t, r.Cluster, "p", 30)
	r.settle()
	status := lastVersion(t, r.Cluster, "p").Status
	require.Equal(t, corev1.PodFailed, status.Phase)
	require.Equal(t, "Completed", status.InitContainerStatuses[0].State.Terminated.Reason)
	require.Equal(t, "PodInitializing", status.ContainerStatuses[0].State.Waiting.Reason)
}

func TestStarting(t *testing.T) {
	require.InDelta(t, 9, newRig(t).add(podWith(t, "lifecycle: {postStart: {sleep: {seconds: 8}}}", "")).Seconds(), 0.4)
	require.InDelta(t, 10.4, newRig(t).add(podWith(t, "readinessProbe: {exec: {command: [x]}, initialDelaySeconds: 5}", "")).Seconds(), 0.1)

	r := newRig(t)
	r.add(podWith(t, "imagePullPolicy: Always", ""))
	require.Equal(t, []string{`Pulling image "example.com/app:1"`}, r.events("Pulling"))
	require.Contains(t, r.events("Pulled")[0], `Successfully pulled image "example.com/app:1" in `)
}

func TestChangeToAnImageThatCannotBePulledAndBack(t *testing.T) {
	r := newRig(t)
	r.must(r.Script(sim.Image("bad:1"), k.Unpullable()))
	r.add(sim.Pod("p"))
	setImage := func(image string) {
		pod := sim.Get[*corev1.Pod](r.Cluster, "p")
		pod.Spec.Containers[0].Image = image
		_, err := r.Client().CoreV1().Pods("default").Update(t.Context(), pod, metav1.UpdateOptions{})
		r.must(err)
		r.settle()
	}
	setImage("bad:1")
	require.Equal(t, corev1.PodRunning, r.status().Phase)
	require.Equal(t, "ErrImagePull", r.main().State.Waiting.Reason)
	require.Equal(t, "Completed", r.main().LastTerminationState.Terminated.Reason)
	setImage("good:1")
	require.True(t, r.main().Ready)
	require.EqualValues(t, 1, r.main().RestartCount)
}

func TestFailedLivenessEndsAPodThatIsNeverRestarted(t *testing.T) {
	r := newRig(t)
	r.script(k.FailsLivenessProbeAfter(0), k.StopsWith(143))
	r.add(podWith(t, allProbes, "restartPolicy: Never"))
	r.advance(time.Minute)
	require.Equal(t, corev1.PodFailed, r.status().Phase)
	require.Equal(t, []string{"Stopping container main"}, r.events("Killing"))
}

func TestAJobsPodExitsAfterTenSeconds(t *testing.T) {
	job, pod := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "j", UID: "j"}}, podWith(t, "", "restartPolicy: Never, "+oneSidecar)
	pod.OwnerReferences = sim.Pod("p", sim.OwnedBy(job)).OwnerReferences
	r := newRig(t, sim.WithObjects(pod))
	r.must(r.HandOver())
	r.settle()
	r.advance(9 * time.Second)
	require.True(t, r.main().Ready)
	r.advance(6 * time.Second)
	require.Equal(t, corev1.PodSucceeded, r.status().Phase)
	ended := r.main().State.Terminated
	require.Equal(t, 10*time.Second, ended.FinishedAt.Sub(ended.StartedAt.Time))
}

func TestAdmission(t *testing.T) {
	const here, port = "nodeName: node-1, ", "ports: [{containerPort: 80, hostPort: 80%s}]"
	holder := podWith(t, fmt.Sprintf(port, ", hostIP: 10.0.0.1")+", resources: {requests: {memory: 30Gi}}", here)
	holder.Name = "holder"
	for _, tc := range []struct{ main, spec, reason string }{
		{fmt.Sprintf(port, ""), "", "NodePorts"},
		{fmt.Sprintf(port, ", protocol: UDP"), "", ""},
		{fmt.Sprintf(port, ", hostIP: 10.0.0.2"), "", ""},
		{"resources: {requests: {memory: 2Gi}}", "", ""},
		{"", "initContainers: [{name: i, image: i, resources: {requests: {memory: 3Gi}}}]", "OutOfmemory"},
		{"", "os: {name: windows}", "PodOSNotSupported"},
		{"", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}", "NodeAffinity"},
	} {
		r := newRig(t)
		r.add(holder, podWith(t, tc.main, here+tc.spec))
		require.Equal(t, tc.reason, r.status().Reason, tc)
		require.Equal(t, tc.reason == "", r.status().Phase == corev1.PodRunning, tc)

		r = newRig(t, sim.WithObjects(holder))
		r.add(podWith(t, tc.main, here+tc.spec))
		require.Equal(t, tc.reason, r.status().Reason, "beside a fixture: %v", tc)
	}
}

func TestAPortIsFreeOnceItsHolderIsTerminal(t *testing.T) {
	r, pod := newRig(t), podWith(t, "ports: [{containerPort: 80, hostPort: 80}]", "nodeName: node-1")
	holder, early := pod.DeepCopy(), pod.DeepCopy()
	holder.Name, holder.Finalizers, early.Name = "holder", []string{"example.com/hold"}, "early"
	r.add(holder)
	deletePod(t, r.Cluster, "holder", 30)
	r.add(early)
	require.Equal(t, "NodePorts", sim.Get[*corev1.Pod](r.Cluster, "early").Status.Reason)
	r.add(pod)
	require.True(t, r.main().Ready)
}

func TestSettleEndsThoughRejectedPodsAreReplaced(t *testing.T) {
	r := newRig(t)
	require.Less(t, r.add(sim.ReplicaSet("big", 2, sim.OnNode("node-1"), sim.Requests("cpu", "9"))), time.Second)
	r.advance(time.Second)
	require.Greater(t, len(r.Pods(sim.Failed)), 10)
}

func TestHandOverGoesOnFromTheStatus(t *testing.T) {
	handOver := func(spec, status string) rig {
		pod := podWith(t, "", "nodeName: node-1, "+spec)
		require.NoError(t, yaml.UnmarshalStrict([]byte(status), &pod.Status))
		r := newRig(t, sim.WithObjects(pod))
		r.must(r.HandOver())
		r.settle()
		return r
	}

	r := handOver("", `{phase: Running, containerStatuses: [{name: main, restartCount: 4, containerID: old, state: {running: {}}}]}`)
	require.Equal(t, "old", r.main().ContainerID)
	require.True(t, r.main().Ready)
	require.Empty(t, r.events("Started"))

	r = handOver("", `{phase: Running, containerStatuses: [{name: main, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3}}}]}`)
	r.advance(time.Minute)
	require.Contains(t, r.main().State.Waiting.Message, "back-off 1m20s")
	r.advance(time.Minute)
	require.EqualValues(t, 5, r.main().RestartCount)
	require.EqualValues(t, 3, r.main().LastTerminationState.Terminated.ExitCode)

	r = handOver("initContainers: [{name: a, image: a}, {name: b, image: b}]",
		`{phase: Pending, initContainerStatuses: [{name: a, state: {terminated: {exitCode: 0}}}, {name: b, state: {running: {}}}]}`)
	require.Equal(t, []string{"Started container main"}, r.events("Started"))
}
