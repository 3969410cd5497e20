package kubeletsim_test

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

var stepLine = regexp.MustCompile(`(?m)^# +([\d.]+)  (\w+) (\S+) ?(.*?)(?: -> \d+)?$`)

// A player takes the steps that head a scenario's file. The scenario's name is its namespace.
type player struct {
	*testing.T
	*sim.Cluster
	namespace string
	start     time.Time
	objects   []runtime.Object // still to be created
}

// replay returns what the trace shows of a scenario, and the counts of its Event objects.
func replay(t *testing.T, s scenario, seed uint64, recorded []observation) ([]observation, map[event]int32) {
	input, err := os.ReadFile("testdata/" + s.name + ".yaml")
	require.NoError(t, err)
	var delays sim.Delays
	if s.raced {
		delays.Controller = 50 * time.Millisecond // the real kubelet was the quicker
	}
	c, err := sim.New(sim.WithSeed(seed), sim.WithDelays(delays), sim.WithNodes(1, sim.Capacity("cpu", "2")),
		sim.WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}))
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.Advance(time.Minute)) // the kubelet is about to report its node
	p := &player{T: t, Cluster: c, namespace: s.name, start: c.Clock().Now()}
	for document := range strings.SplitSeq(string(input), "\n---\n") {
		obj, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(document), nil, nil)
		require.NoError(t, err)
		p.objects = append(p.objects, obj)
	}
	p.retryAsRecorded(recorded)
	require.NoError(t, c.Script(sim.InNamespace(s.name), append(script(kubeletsim.Defaults()), s.script...)...))

	cues := s.later
	for _, step := range stepLine.FindAllStringSubmatch(string(input), -1) {
		at, err := strconv.ParseFloat(step[1], 64)
		require.NoError(t, err)
		for ; len(cues) > 0 && cues[0].at < at; cues = cues[1:] {
			p.advanceTo(cues[0].at)
			require.NoError(t, c.Script(sim.InNamespace(s.name), cues[0].behavior))
		}
		p.advanceTo(at)
		require.NoError(t, p.take(step[2], step[3], step[4]), step[0])
	}
	return p.observations(), p.eventCounts()
}

func (p *player) at(seconds float64) time.Time {
	return p.start.Add(time.Duration(seconds * float64(time.Second)).Round(time.Millisecond))
}

func (p *player) advanceTo(seconds float64) {
	require.NoError(p, p.Advance(max(0, p.at(seconds).Sub(p.Clock().Now()))))
}

// retryAsRecorded has the kubelet try again when the real one did: after a silence of 10 to 15 seconds.
func (p *player) retryAsRecorded(recorded []observation) {
	var retries []time.Time
	for i := 1; i < len(recorded); i++ {
		if silence := recorded[i].T - recorded[i-1].T; silence > 10 && silence < 15.5 {
			retries = append(retries, p.at(recorded[i].T))
		}
	}
	kubeletsOf(p.Cluster).SetRetries(func(failedAt time.Time) time.Time {
		if i := slices.IndexFunc(retries, failedAt.Before); i >= 0 {
			return retries[i]
		}
		return failedAt.Add(15 * time.Second)
	})
}

func (p *player) take(verb, target, rest string) (err error) {
	ctx, pods, nodes := p.Context(), p.Client().CoreV1().Pods(p.namespace), p.Client().CoreV1().Nodes()
	path := append(strings.Split(target, "/"), "")
	switch name, options, _ := strings.Cut(rest, " "); {
	case verb == "create":
		err, p.objects = p.Add(p.objects[0]), p.objects[1:]
	case verb == "evict":
		err = pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name}})
	case verb == "delete" && options == "gracePeriodSeconds=0":
		err = pods.Delete(ctx, name, *metav1.NewDeleteOptions(0))
	case verb == "delete":
		err = pods.Delete(ctx, name, metav1.DeleteOptions{})
	case path[0] == "pods":
		_, err = pods.Patch(ctx, path[1], types.StrategicMergePatchType, []byte(rest), metav1.PatchOptions{}, path[2:len(path)-1]...)
	case target == "nodes/node-1":
		_, err = nodes.Patch(ctx, path[1], types.MergePatchType, []byte(rest), metav1.PatchOptions{})
	case target == "nodes/node-1/status":
		_, err = nodes.Patch(ctx, path[1], types.JSONPatchType, []byte(rest), metav1.PatchOptions{}, "status")
	default:
		require.Equal(p, "end", verb)
	}
	return err
}

func (p *player) observations() (observations []observation) {
	for _, entry := range p.Trace() {
		o := observation{T: entry.Time.Sub(p.start).Seconds(), Name: entry.Name}
		if pod, ok := entry.Object.(*corev1.Pod); ok {
			if o.Pod = (&version{Generation: pod.Generation, Grace: pod.DeletionGracePeriodSeconds, Status: pod.Status}); entry.Removed {
				o.Pod.Type = "DELETED"
			}
		} else if reason, message, ok := strings.Cut(entry.Event, ": "); ok && entry.Actor == "kubelet" && entry.Kind == "Pod" {
			o.Event = &event{Reason: reason, Message: message}
		} else {
			continue
		}
		observations = append(observations, o)
	}
	return observations
}

func (p *player) eventCounts() map[event]int32 {
	counts := map[event]int32{}
	for _, e := range sim.List[*corev1.Event](p.Cluster) {
		if e.Source.Component == "kubelet" && e.InvolvedObject.Kind == "Pod" {
			counts[event{e.Type, e.Reason, mask(e.Message), e.InvolvedObject.FieldPath}] += e.Count
		}
	}
	return counts
}
