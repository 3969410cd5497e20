package stress

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// tracesVariable names the file to which a child process writes its traces.
const tracesVariable = "FAKECLUSTER_STRESS_TRACES"

// fully gives the whole trace, objects included, and the diagnosis.
func fully(t *testing.T, c *sim.Cluster) string {
	var text strings.Builder
	trace := c.Trace()
	require.Less(t, len(trace), 4096, "the trace has lost its start")
	for _, entry := range trace {
		object, err := json.Marshal(entry.Object)
		require.NoError(t, err)
		fmt.Fprintf(&text, "%s %s\n", briefly(entry), object)
	}
	return text.String() + c.Diagnosis() + "\n"
}

// eventfulDay has every kind of workload, storage, scripts, faults, a rollout, an outage and a drain. It calls morning once the workloads run.
func eventfulDay(t *testing.T, c *sim.Cluster, morning func()) {
	ctx, client, legacy := t.Context(), c.RESTClientset(), sim.ReplicaSet("legacy", 2)
	require.NoError(t, errors.Join(
		c.Script(sim.Labeled("app", "web"), kubeletsim.ReadyAfter(3*time.Second), kubeletsim.StopsAfter(2*time.Second)),
		c.Script(sim.Labeled("app", "cache"), kubeletsim.Crashes(2)),
		c.Add(
			sim.Deployment("web", 6, sim.Requests("cpu", "500m")), sim.Budget("web", sim.MaxUnavailable(1)), sim.Service("web"),
			sim.StatefulSet("db", 3, sim.ClaimTemplate("data", "1Gi")), sim.ReplicaSet("cache", 2), sim.DaemonSet("agent"),
			sim.Job("migrate"), sim.CronJob("report", "*/4 * * * *"),
			&corev1.ReplicationController{ObjectMeta: legacy.ObjectMeta, Spec: corev1.ReplicationControllerSpec{Replicas: ptr.To[int32](2), Template: &legacy.Spec.Template}},
		), c.Advance(time.Minute)))
	morning()

	_, err := client.AppsV1().Deployments("default").Patch(ctx, "web", types.JSONPatchType,
		[]byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"web:2"}]`), metav1.PatchOptions{})
	require.NoError(t, errors.Join(err, c.Advance(2*time.Second), c.CrashPods(sim.Labeled("app", "db")), c.Settle()))
	require.NoError(t, errors.Join(c.StopKubelet("node-2"), c.Advance(7*time.Minute), c.StartKubelet("node-2"), c.Reboot("node-3", time.Minute), c.Advance(3*time.Minute)))

	refused, refuseErr := c.Inject(sim.Calls{Caller: "user", Skip: 2, Times: 2}, sim.ServerError())
	_, loseErr := c.Inject(sim.Calls{Resource: "pods/eviction", Times: 1}, sim.LostReply())
	_, delayErr := c.Inject(sim.Calls{Caller: "user", Chance: 0.5}, sim.Latency(300*time.Millisecond))
	_, err = drain.Node(ctx, client, "node-1", drain.WithClock(c.Clock()))
	require.NoError(t, errors.Join(refuseErr, loseErr, delayErr, err))
	require.Positive(t, refused.Hits())
	require.NotEmpty(t, c.Evictions())

	c.StopFaults()
	require.NoError(t, errors.Join(client.AppsV1().StatefulSets("default").Delete(ctx, "db", metav1.DeleteOptions{}), c.RemoveNode("node-1"), c.Advance(2*time.Minute)))
}

// checkedDrains gives the scenarios of a check, with their changes and faults, the trace of each, and the verdict.
func checkedDrains(t *testing.T) string {
	var text strings.Builder
	result := props.Custom(func(ctx context.Context, r *props.Run) error {
		_, drainErr := drain.Node(ctx, r.Client, r.Scenario.Node, drain.WithTimeout(5*time.Minute))
		fmt.Fprintln(&text, r.Scenario, drainErr)
		for _, entry := range r.Cluster.Trace() {
			fmt.Fprintln(&text, briefly(entry))
		}
		return nil
	}, props.WithGenerator(props.Drains(props.Bounds{})), props.WithRuns(3**scale), props.WithSeed(7)).Find(t)
	require.Nil(t, result.Failure)
	return text.String() + result.Coverage.String()
}

func writeTraces(t *testing.T, path string) {
	var all strings.Builder
	for seed := range uint64(*scale) {
		var days [2]string
		for i, m := range []mode{stepped, inBubble} {
			m.run(t, func(t *testing.T, c *sim.Cluster) { eventfulDay(t, c, func() {}); days[i] = fully(t, c) }, sim.WithNodes(6), sim.WithSeed(seed))
		}
		requireSameLines(t, days[0], days[1], "in a bubble")
		all.WriteString(days[0])
	}
	require.NoError(t, os.WriteFile(path, []byte(all.String()+checkedDrains(t)), 0o600))
}

// requireSameLines shows only the first difference.
func requireSameLines(t *testing.T, want, got, where string) {
	t.Helper()
	wantLines, gotLines := strings.Split(want, "\n"), strings.Split(got, "\n")
	for i := range min(len(wantLines), len(gotLines)) {
		if wantLines[i] != gotLines[i] {
			require.Equal(t, wantLines[i], gotLines[i], "line %d, %s", i+1, where)
		}
	}
	require.Equal(t, len(wantLines), len(gotLines), where)
}

func TestTheSameSeedGivesTheSameTraceAtAnyGOMAXPROCS(t *testing.T) {
	if path := os.Getenv(tracesVariable); path != "" {
		writeTraces(t, path)
		return
	}
	var first string
	for _, procs := range []string{"1", "2", "8", "64"} {
		path := filepath.Join(t.TempDir(), "traces")
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=20m", fmt.Sprint("-stress.scale=", *scale))
		child.Env = append(os.Environ(), "GOMAXPROCS="+procs, tracesVariable+"="+path)
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		traces, err := os.ReadFile(path)
		require.NoError(t, err)
		if first == "" {
			first = string(traces)
		}
		requireSameLines(t, first, string(traces), "at GOMAXPROCS="+procs)
	}
	require.Greater(t, strings.Count(first, "\n"), 1000)
}
