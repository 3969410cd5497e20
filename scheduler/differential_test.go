package scheduler_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/scheduler"
)

// The recording has a heading for each cluster, and then a line for each of its probes.
const (
	randomRecording = "testdata/random-clusters.txt"
	randomClusters  = 300
	boundPrefix     = "  bound to "
	refusedPrefix   = "  refused: "
)

// TestRandomClusters compares the scheduler with what a real one answered about the same clusters.
func TestRandomClusters(t *testing.T) {
	recording, err := os.ReadFile(randomRecording)
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(recording)), "\n")[1:] // less its header
	shared := newSurroundings()
	var tally agreement
	for seed := range randomClusters {
		c := drawCluster(seed)
		require.Greater(t, len(lines), len(c.Probes), "the recording ends early")
		require.Equal(t, lines[0], clusterHeading(t, seed, shared, c), "the generator has changed: record again with make conformance")
		objects := c.objects(shared)
		for i, probe := range c.Probes {
			tally.compare(t, c, objects, asStored(probe), lines[1+i])
		}
		lines = lines[1+len(c.Probes):]
	}
	require.Empty(t, lines)

	t.Logf("%d probes: %d refused, %d placed; %d answered otherwise", tally.refused+tally.placed, tally.refused, tally.placed, len(tally.wrong))
	t.Logf("of those placed: %d had several feasible nodes, %d had a single best node, and for %d (%.1f%%) the real choice was among the best",
		tally.placed-tally.forced, tally.singleBest, tally.amongBest, 100*float64(tally.amongBest)/float64(tally.placed))
	if len(tally.wrong) > 0 {
		t.Errorf("%d probes differ in whether they fit, or in why not:\n%s", len(tally.wrong), describeDisagreements(t, tally.wrong))
	}
	if 100*tally.amongBest < 95*tally.placed {
		t.Errorf("the real choice is among the best for fewer than 95%%:\n%s", describeDisagreements(t, tally.outscored))
	}
}

type agreement struct {
	refused, placed               int // by the real scheduler
	forced, singleBest, amongBest int // of those placed; forced ones had no other feasible node
	wrong, outscored              []disagreement
}

type disagreement struct {
	cluster      drawnCluster
	probe        *corev1.Pod
	theirs, ours string
}

func (a *agreement) compare(t *testing.T, c drawnCluster, objects []runtime.Object, probe *corev1.Pod, answer string) {
	best, message := scheduler.Evaluate(t, objects, probe)
	found := disagreement{c, probe, answer, boundPrefix + strings.Join(best, " or ")}
	if len(best) == 0 {
		found.ours = refusedPrefix + message
	}
	node, placed := strings.CutPrefix(answer, boundPrefix)
	if !placed {
		if a.refused++; found.ours != answer {
			a.wrong = append(a.wrong, found)
		}
		return
	}
	a.placed++
	switch {
	case len(best) == 0:
		a.wrong = append(a.wrong, found)
	case slices.Contains(best, node):
		a.amongBest++
	default:
		a.outscored = append(a.outscored, found)
	}
	if len(best) == 1 {
		a.singleBest++
		if others, _ := scheduler.Evaluate(t, withFullNode(objects, best[0]), probe); len(others) == 0 {
			a.forced++
		}
	}
}

// withFullNode returns the objects with one node changed to take no pods.
func withFullNode(objects []runtime.Object, name string) []runtime.Object {
	objects = slices.Clone(objects)
	for i, object := range objects {
		if node, ok := object.(*corev1.Node); ok && node.Name == name {
			node = node.DeepCopy()
			node.Status.Allocatable[corev1.ResourcePods] = resource.Quantity{}
			objects[i] = node
		}
	}
	return objects
}

func appendObjects[T runtime.Object](objects []runtime.Object, more []T) []runtime.Object {
	for _, object := range more {
		objects = append(objects, object)
	}
	return objects
}

func (c drawnCluster) objects(shared surroundings) []runtime.Object {
	objects := appendObjects(nil, shared.Namespaces)
	objects = appendObjects(objects, shared.Volumes)
	objects = appendObjects(objects, shared.Claims)
	objects = appendObjects(objects, c.Services)
	objects = appendObjects(objects, c.ReplicaSets)
	objects = appendObjects(objects, c.Nodes)
	for _, pod := range c.Bound {
		objects = append(objects, asStored(pod))
	}
	return objects
}

// describeDisagreements lists the first few, and gives all of the smallest cluster among them.
func describeDisagreements(t *testing.T, all []disagreement) string {
	size := func(d disagreement) int { return len(d.cluster.Nodes) + len(d.cluster.Bound) }
	slices.SortStableFunc(all, func(a, b disagreement) int { return size(a) - size(b) })
	var text strings.Builder
	for _, d := range all[:min(len(all), 10)] {
		fmt.Fprintf(&text, "%s\n  real:     %s\n  simulated:%s\n", d.probe.Name, d.theirs, d.ours)
	}
	text.WriteString("The first of them, and its cluster:\n")
	for _, object := range append([]runtime.Object{all[0].probe}, all[0].cluster.objects(surroundings{})...) {
		fmt.Fprintf(&text, "%T %s\n", object, strings.ReplaceAll(string(terseJSON(t, object)), `"`, ""))
	}
	return text.String()
}

// clusterHeading has a digest of the inputs, which ties the answers to them. The first also covers what all share.
func clusterHeading(t *testing.T, seed int, shared surroundings, c drawnCluster) string {
	inputs := terseJSON(t, c)
	if seed == 0 {
		inputs = append(inputs, terseJSON(t, shared)...)
	}
	digest := sha256.Sum256(inputs)
	return fmt.Sprintf("cluster %d: %d nodes, %d pods, inputs %x", seed, len(c.Nodes), len(c.Bound), digest[:6])
}

// terseJSON leaves out empty fields, of which each version of the API types has its own.
func terseJSON[T any](t *testing.T, value T) []byte {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	var tree any
	require.NoError(t, json.Unmarshal(text, &tree))
	pruneEmpty(tree)
	text, err = json.Marshal(tree)
	require.NoError(t, err)
	return text
}

func pruneEmpty(tree any) (empty bool) {
	switch tree := tree.(type) {
	case map[string]any:
		// An empty selector selects everything, and an absent one nothing.
		maps.DeleteFunc(tree, func(key string, value any) bool { return pruneEmpty(value) && !strings.HasSuffix(key, "Selector") })
		return len(tree) == 0
	case []any:
		for _, item := range tree {
			pruneEmpty(item)
		}
		return len(tree) == 0
	}
	return tree == nil || tree == "" || tree == 0.0
}
