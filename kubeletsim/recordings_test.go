package kubeletsim_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// An observation is one line of a recording.
type observation struct {
	T     float64       `json:"t"`
	Type  string        `json:"type"`
	Pod   *corev1.Pod   `json:"pod"`
	Event *corev1.Event `json:"event"`
}

func TestRecordings(t *testing.T) {
	const never = 24 * time.Hour
	for _, tc := range []struct {
		name       string
		stopsAfter time.Duration // what the recorded container's command does on SIGTERM
		untimed    bool          // its init containers sleep for longer than ours run
	}{
		{name: "plain"},
		{name: "readiness-gate"},
		{name: "init-containers", untimed: true},
		{name: "evict", stopsAfter: 3 * time.Second},
		{name: "delete-exit0"},
		{name: "delete-finalizer"},
		{name: "delete-prestop"},
		{name: "delete-force", stopsAfter: never},
		{name: "delete-ignore-term", stopsAfter: never},
		{name: "delete-readiness-probe", stopsAfter: never},
	} {
		t.Run(tc.name, func(t *testing.T) {
			wantPods, wantEvents := split(readRecording(t, tc.name))
			gotPods, gotEvents := split(replay(t, tc.name, tc.stopsAfter))

			require.Empty(t, cmp.Diff(render(t, wantPods), render(t, gotPods)), "pod versions (-real +simulated)")
			require.Empty(t, cmp.Diff(wantEvents, gotEvents), "events (-real +simulated)")
			for i := 0; i < len(wantPods) && !tc.untimed; i++ {
				require.InDelta(t, wantPods[i].T, gotPods[i].T, 1, "time of version %d", i) // the real kubelet polls once a second
			}
		})
	}
}

func readRecording(t *testing.T, name string) (observations []observation) {
	data, err := os.ReadFile("testdata/" + name + ".jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var o observation
		require.NoError(t, json.Unmarshal(line, &o))
		observations = append(observations, o)
	}
	return observations
}

var step = regexp.MustCompile(`(?m)^# +([\d.]+)  (\w+) (\S+) ?(.*?)(?: -> \d+)?$`)

// replay takes the steps that head the scenario's file, and returns what the trace shows.
func replay(t *testing.T, name string, stopsAfter time.Duration) (observations []observation) {
	input, err := os.ReadFile("testdata/" + name + ".yaml")
	require.NoError(t, err)
	var pod corev1.Pod
	require.NoError(t, yaml.UnmarshalStrict(input, &pod))
	c, err := sim.New(sim.WithNodes(1), sim.WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: pod.Namespace}}))
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.Script(sim.Named("p"), kubeletsim.StopsAfter(stopsAfter)))

	ctx, pods, start := t.Context(), c.Client().CoreV1().Pods(pod.Namespace), c.Clock().Now()
	for _, match := range step.FindAllStringSubmatch(string(input), -1) {
		at, err := time.ParseDuration(match[1] + "s")
		require.NoError(t, err)
		require.NoError(t, c.Advance(start.Add(at).Sub(c.Clock().Now())))
		switch verb, target, rest := match[2], match[3], match[4]; {
		case verb == "create":
			_, err = pods.Create(ctx, &pod, metav1.CreateOptions{})
		case verb == "evict":
			err = pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "p"}})
		case verb == "delete" && rest == "p gracePeriodSeconds=0":
			err = pods.Delete(ctx, "p", *metav1.NewDeleteOptions(0))
		case verb == "delete":
			err = pods.Delete(ctx, "p", metav1.DeleteOptions{})
		case target == "pods/p/status":
			_, err = pods.Patch(ctx, "p", types.StrategicMergePatchType, []byte(rest), metav1.PatchOptions{}, "status")
		case target == "pods/p":
			_, err = pods.Patch(ctx, "p", types.StrategicMergePatchType, []byte(rest), metav1.PatchOptions{})
		default:
			require.Equal(t, "end", verb)
		}
		require.NoError(t, err)
	}

	for _, entry := range c.Trace() {
		if pod, ok := entry.Object.(*corev1.Pod); ok {
			o := observation{T: entry.Time.Sub(start).Seconds(), Type: "MODIFIED", Pod: pod}
			if entry.Removed {
				o.Type = "DELETED"
			} else if len(observations) == 0 {
				o.Type = "ADDED"
			}
			observations = append(observations, o)
		}
	}
	for _, event := range sim.List[*corev1.Event](c) {
		observations = append(observations, observation{Event: event})
	}
	return observations
}

func split(observations []observation) (pods []observation, events []string) {
	for _, o := range observations {
		if e := o.Event; e != nil {
			events = append(events, e.Type+" "+e.Reason+" "+e.InvolvedObject.FieldPath+" "+e.Message)
		}
	}
	return slices.DeleteFunc(observations, func(o observation) bool { return o.Pod == nil }), events
}

var volatile = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z|[0-9a-f]{64}|\d+\.\d+\.\d+\.\d+|kube-api-access-\w+`)

// render gives the whole status of each version, less its times, IDs and addresses.
func render(t *testing.T, versions []observation) (texts []string) {
	for _, o := range versions {
		status, err := yaml.Marshal(o.Pod.Status)
		require.NoError(t, err)
		grace := "none"
		if seconds := o.Pod.DeletionGracePeriodSeconds; seconds != nil {
			grace = strconv.FormatInt(*seconds, 10)
		}
		texts = append(texts, o.Type+" generation "+strconv.FormatInt(o.Pod.Generation, 10)+" grace "+grace+"\n"+volatile.ReplaceAllString(string(status), "*"))
	}
	return texts
}
