package kubeletsim_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	k "github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// A machineScenario is a recording in which something happens to the node.
type machineScenario struct {
	name string
	// tolerance is in seconds. What a kubelet or the node controller does on its own period can be out by that period.
	tolerance float64
	scripts   map[string][]k.Behavior // by pod
	starved   corev1.ResourceName
	until     float64  // of the node's own lines, if the recording's kubelet was set to drop its pressure early
	unlike    []string // what is not compared, as the start of a subject and its line
}

func machineScenarios() []machineScenario {
	using := func(name corev1.ResourceName) map[string][]k.Behavior {
		return map[string][]k.Behavior{
			"within": {k.Uses(name, "10Mi")}, "effortless": {k.Uses(name, "10Mi")}, "over": {k.Uses(name, "80Mi")},
			"high-over": {k.Uses(name, "100Mi")}, "high-within": {k.Uses(name, "10Mi")}, "critical": {k.Uses(name, "10Mi")},
		}
	}
	// The real kubelet collected the container of high-within before it had read its exit code, and the pause image before late-critical started.
	return []machineScenario{
		{name: "node-registration", tolerance: 1},
		{name: "extended-capacity", tolerance: 10},
		{name: "kubelet-restart", tolerance: 10},
		{name: "static-pod", tolerance: 1.5},
		{name: "reboot", tolerance: 2, scripts: map[string][]k.Behavior{"init": {k.ExitsAfter(2*time.Second, 0).In("i")}}},
		{name: "memory-pressure", tolerance: 10, starved: "memory", scripts: using("memory"), until: 173, unlike: []string{"Pod high-within"}},
		{name: "disk-pressure", tolerance: 10, starved: "ephemeral-storage", scripts: using("ephemeral-storage"), until: 173, unlike: []string{"Pod high-within", "Pod late-critical", "Event late-critical"}},
		{name: "memory-pressure-exits", tolerance: 10, starved: "memory", scripts: map[string][]k.Behavior{
			"exits-143": {k.Uses("memory", "20Mi"), k.StopsWith(143)}, "ignores-term": {k.Uses("memory", "10Mi"), k.IgnoresSIGTERM()},
		}},
	}
}

// A sighting is one version of a pod or the node, or the first of a kubelet's events with some text.
type sighting struct {
	t             float64
	subject, text string
}

var distilMachinesFrom = flag.String("distil-machines", "", "rewrite testdata/machines from the whole recordings in this directory")

// TestMachineRecordings compares the versions of each pod and of the node, in order, and the
// kubelet's events, with the order of evictions.
func TestMachineRecordings(t *testing.T) {
	for _, s := range machineScenarios() {
		t.Run(s.name, func(t *testing.T) {
			if *distilMachinesFrom != "" {
				distilMachine(t, s.name)
			}
			want := s.bySubject(readSightings(t, s.name))
			for seed := range uint64(5) {
				got := s.bySubject(s.replay(t, seed))
				require.Empty(t, cmp.Diff(textsBySubject(want), textsBySubject(got)), "seed %d (-real +simulated)", seed)
				for subject := range want {
					for i, w := range want[subject] {
						require.InDelta(t, w.t, got[subject][i].t, s.tolerance, "seed %d: time of %s %s", seed, subject, w.text)
					}
				}
			}
		})
	}
}

func (s machineScenario) bySubject(sightings []sighting) map[string][]sighting {
	subjects := map[string][]sighting{}
	for _, next := range sightings {
		if strings.HasPrefix(next.text, "Evicted: The node was low") {
			subjects["evictions"] = append(subjects["evictions"], sighting{t: next.t, text: next.subject})
		}
		earlier, isEvent := subjects[next.subject], strings.HasPrefix(next.subject, "Event")
		if !isEvent {
			earlier = earlier[max(0, len(earlier)-1):]
		}
		repeated := slices.ContainsFunc(earlier, func(other sighting) bool { return other.text == next.text })
		late := s.until > 0 && next.t > s.until && strings.HasSuffix(next.subject, " node-1")
		if repeated || late || slices.Contains(s.unlike, next.subject) || strings.HasPrefix(next.text, "CgroupV1") {
			continue
		}
		if subjects[next.subject] = append(subjects[next.subject], next); isEvent {
			slices.SortFunc(subjects[next.subject], func(a, b sighting) int { return strings.Compare(a.text, b.text) })
		}
	}
	return subjects
}

func textsBySubject(subjects map[string][]sighting) map[string][]string {
	texts := map[string][]string{}
	for subject, sightings := range subjects {
		for _, s := range sightings {
			texts[subject] = append(texts[subject], s.text)
		}
	}
	return texts
}

func (s machineScenario) replay(t *testing.T, seed uint64) (sightings []sighting) {
	input, err := os.ReadFile("testdata/machines/" + s.name + ".yaml")
	require.NoError(t, err)
	nodes := sim.WithNodes(1)
	if s.name == "node-registration" {
		nodes = sim.WithNodes(0)
	}
	c, err := sim.New(sim.WithSeed(seed), nodes, sim.WithObjects(
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 1000}))
	require.NoError(t, err)
	defer c.Close()
	if s.name == "kubelet-restart" { // no node is tainted NoExecute while all are lost; the real one was, in a race
		require.NoError(t, c.AddNode("spare", sim.Taint("spare", "", corev1.TaintEffectNoSchedule)))
	}
	require.NoError(t, c.Advance(time.Minute))
	p := &player{T: t, Cluster: c, namespace: s.name, start: c.Clock().Now()}
	for document := range strings.SplitSeq(string(input), "\n---\n") {
		if obj, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(document), nil, nil); err == nil { // one is the kubelet's configuration
			p.objects = append(p.objects, obj)
		}
	}
	for _, pod := range slices.Sorted(maps.Keys(s.scripts)) {
		require.NoError(t, c.Script(sim.Named(pod), s.scripts[pod]...))
	}
	for _, step := range stepLine.FindAllStringSubmatch(string(input), -1) {
		at, err := strconv.ParseFloat(step[1], 64)
		require.NoError(t, err)
		p.advanceTo(at)
		require.NoError(t, s.take(p, step[2], step[3], step[4]), step[0])
	}
	for _, entry := range c.Trace() {
		at := entry.Time.Sub(p.start).Seconds()
		if at < 0 {
			continue
		}
		if subject, text := summarise(entry.Object, entry.Removed); subject != "" {
			sightings = append(sightings, sighting{at, subject, text})
		} else if entry.Event != "" && entry.Actor == "kubelet" {
			sightings = append(sightings, sighting{at, "Event " + entry.Name, maskAmounts(entry.Event)})
		}
	}
	return sightings
}

func (s machineScenario) take(p *player, verb, target, rest string) error {
	switch step := verb + " " + target; {
	case step == "kubelet start" && s.name == "node-registration":
		return p.AddNode("node-1")
	case step == "kubelet start":
		return p.StartKubelet("node-1")
	case step == "kubelet stop":
		return p.StopKubelet("node-1")
	case step == "power off":
		return p.Reboot("node-1", 21*time.Second) // when the real kubelet was running again
	case step == "power on":
		return nil
	case step == "pressure begins":
		return p.SetSystemUsage("node-1", s.starved, "1Ti")
	case step == "pressure ends":
		return p.SetSystemUsage("node-1", s.starved, "0")
	case step == "write the":
		return p.AddStaticPod("node-1", p.objects[0].(*corev1.Pod))
	case step == "remove the":
		return p.RemoveStaticPod("node-1", p.objects[0].(*corev1.Pod))
	}
	return p.take(verb, target, rest)
}

var amounts = regexp.MustCompile(`(quantity:|available:|using|boot id:) [\w-]+`)

func maskAmounts(text string) string { return amounts.ReplaceAllString(text, "$1 *") }

// summarise returns no subject for any other kind.
func summarise(obj runtime.Object, removed bool) (subject, text string) {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	switch obj := obj.(type) {
	case *corev1.Node:
		subject = "Node " + obj.Name
		for _, c := range obj.Status.Conditions {
			add("%s=%s(%s: %s)", c.Type, c.Status, c.Reason, c.Message)
		}
		for _, taint := range obj.Spec.Taints {
			add("%s", taint.ToString())
		}
		for _, name := range []corev1.ResourceName{"example.com/foo", "example.com/keep"} {
			add("%s/%s", obj.Status.Allocatable.Name(name, ""), obj.Status.Capacity.Name(name, ""))
		}
	case *corev1.Pod:
		subject = "Pod " + obj.Name
		status := obj.Status
		add("%s(%s: %s) removed=%t grace=%d ip=%t observed=%d", status.Phase, status.Reason, status.Message, removed, ptr.Deref(obj.DeletionGracePeriodSeconds, -1), status.PodIP != "", status.ObservedGeneration)
		for _, c := range status.Conditions {
			add("%s=%s(%s)", c.Type, c.Status, c.Reason)
		}
		for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
			if c.State.Terminated != nil { // see lines
				c.LastTerminationState = corev1.ContainerState{}
			}
			add("%s:%s after %s ready=%t restarts=%d", c.Name, describeState(c.State), describeState(c.LastTerminationState), c.Ready, c.RestartCount)
		}
	}
	return subject, maskAmounts(strings.Join(parts, " "))
}

func describeState(state corev1.ContainerState) string {
	switch {
	case state.Running != nil:
		return "running"
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return fmt.Sprintf("%s(%d)", state.Terminated.Reason, state.Terminated.ExitCode)
	}
	return "nothing"
}

func distilMachine(t *testing.T, name string) {
	input, err := os.ReadFile(filepath.Join(*distilMachinesFrom, name+".yaml"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("testdata/machines/"+name+".yaml", input, 0o644))
	watch, err := os.ReadFile(filepath.Join(*distilMachinesFrom, name+".jsonl"))
	require.NoError(t, err)
	var out bytes.Buffer
	for line := range bytes.Lines(watch) {
		var raw struct {
			T      float64
			Type   string
			Object json.RawMessage
		}
		require.NoError(t, json.Unmarshal(line, &raw))
		obj, _, err := scheme.Codecs.UniversalDeserializer().Decode(raw.Object, nil, nil)
		require.NoError(t, err)
		if e, ok := obj.(*corev1.Event); ok && e.Source.Component == "kubelet" {
			fmt.Fprintf(&out, "%.2f\tEvent %s\t%q\n", raw.T, e.InvolvedObject.Name, maskAmounts(e.Reason+": "+e.Message))
		} else if subject, text := summarise(obj, raw.Type == "DELETED"); subject != "" {
			fmt.Fprintf(&out, "%.2f\t%s\t%q\n", raw.T, subject, text)
		}
	}
	require.NoError(t, os.WriteFile("testdata/machines/"+name+".tsv", out.Bytes(), 0o644))
}

func readSightings(t *testing.T, name string) (sightings []sighting) {
	data, err := os.ReadFile("testdata/machines/" + name + ".tsv")
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		var s sighting
		var kind, name string
		_, err := fmt.Sscanf(line, "%f %s %s %q", &s.t, &kind, &name, &s.text)
		require.NoError(t, err, line)
		s.subject = kind + " " + name
		sightings = append(sightings, s)
	}
	return sightings
}
