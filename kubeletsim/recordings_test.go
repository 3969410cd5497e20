package kubeletsim_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// An observation is one line of a recording.
type observation struct {
	T     float64  `json:"t"`
	Name  string   `json:"name"`
	Pod   *version `json:"pod,omitempty"`
	Event *event   `json:"event,omitempty"`
}

type version struct {
	Type       string           `json:"type"`
	Generation int64            `json:"generation"`
	Grace      *int64           `json:"grace,omitempty"`
	Status     corev1.PodStatus `json:"status"`
}

type event struct {
	Type      string `json:"type"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
	FieldPath string `json:"fieldPath,omitempty"`
}

// A real kubelet looks at its containers once a second, so it sees a start or an exit
// up to a second late, and the seed varies ours by a quarter of a second. That bounds
// the error of each step. Some add up, until a deletion, a probe or a retry fixes the time again.
const stepTolerance, driftTolerance = 1.25, 2.0

// TestRecordings compares every version of each pod's status and every event, in order.
// The one thing that it takes from the recording is where, within their 10 to 15
// seconds, the real kubelet's retries fell, since the number of events depends on it.
func TestRecordings(t *testing.T) {
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			recorded := readRecording(t, s.name)
			wantPods, wantEvents := lines(t, recorded, s.raced)
			for seed := range uint64(5) {
				replayed, counts := replay(t, s, seed, recorded)
				gotPods, gotEvents := lines(t, replayed, s.raced)

				require.Empty(t, cmp.Diff(texts(wantPods), texts(gotPods)), "seed %d: pod versions (-real +simulated)", seed)
				require.Empty(t, cmp.Diff(texts(wantEvents), texts(gotEvents)), "seed %d: events (-real +simulated)", seed)
				require.Equal(t, countEvents(recorded), counts, "seed %d: Event objects", seed)
				for i, want := range wantPods {
					require.InDelta(t, want.t, gotPods[i].t, driftTolerance, "seed %d: time of %s", seed, want.text)
					if i > 0 && math.Abs(want.t-gotPods[i].t) > stepTolerance {
						require.InDelta(t, want.t-wantPods[i-1].t, gotPods[i].t-gotPods[i-1].t, stepTolerance, "seed %d: wait for %s", seed, want.text)
					}
				}
				for i, want := range wantEvents {
					require.InDelta(t, want.t, gotEvents[i].t, driftTolerance, "seed %d: time of %s", seed, want.text)
				}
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

// volatile matches times, IDs, addresses, and why the recording's registry could not be reached.
var volatile = regexp.MustCompile(`(\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d|[0-9a-f]{64}|[0-9a-f-]{36}|\d+\.\d+\.\d+\.\d+|kube-api-access-\w+|` +
	`failed to do request: .*?read: connection refused|registry.invalid/missing:1: not found`)

func mask(text string) string { return volatile.ReplaceAllString(text, "*") }

func countEvents(observations []observation) map[event]int32 {
	counts := map[event]int32{}
	for _, o := range observations {
		if e := o.Event; e != nil {
			counts[event{e.Type, e.Reason, mask(e.Message), e.FieldPath}]++
		}
	}
	return counts
}

type line struct {
	t    float64
	text string
}

func texts(lines []line) (texts []string) {
	for _, l := range lines {
		texts = append(texts, l.text)
	}
	return texts
}

func lines(t *testing.T, observations []observation, raced bool) (pods, events []line) {
	for _, o := range observations {
		if e := o.Event; e != nil {
			events = append(events, line{o.T, o.Name + " " + e.Reason + ": " + mask(e.Message)})
			continue
		}
		status := o.Pod.Status.DeepCopy()
		for _, list := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
			for i := range list {
				// A real kubelet loses the exit before last whenever it happens to collect that container.
				if list[i].State.Terminated != nil {
					list[i].LastTerminationState = corev1.ContainerState{}
				}
			}
		}
		if raced {
			status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.DisruptionTarget })
		}
		data, err := json.Marshal(status)
		require.NoError(t, err)
		text := fmt.Sprintf("%s generation %d grace %d %s", o.Name, o.Pod.Generation, ptr.Deref(o.Pod.Grace, -1), mask(string(data)))
		if o.Pod.Type == "DELETED" {
			text = "DELETED " + text
		}
		if !raced || len(pods) == 0 || pods[len(pods)-1].text != text {
			pods = append(pods, line{o.T, text})
		}
	}
	return pods, events
}
