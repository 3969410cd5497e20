package props_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

const version1 = "testdata/scenarios/version-1.yaml"

func TestAVersion1FileOpensWhole(t *testing.T) {
	s, err := props.ReadScenario(version1)
	require.NoError(t, err)

	require.Len(t, s.Objects, 3)
	settings := metav1.ObjectMeta{Name: "settings"}
	require.Empty(t, cmp.Diff(props.Scenario{
		Seed: 1<<64 - 1, Node: "node-1", Objects: s.Objects,
		Scripts: []props.Script{
			{Pods: "app=web", Container: "main", StartsAfter: 2 * time.Second, ReadyAfter: 3 * time.Second, PreStopTakes: 4 * time.Second, StopsAfter: props.Never},
			{Pods: "app=other", ExitsAfter: 90 * time.Second, ExitCode: 3, Crashes: 2, Unpullable: true},
		},
		Changes: []props.Change{
			{
				When:   props.When{After: time.Second, Vacated: "app=other", Before: &sim.Calls{Verbs: []string{"create"}, Resource: "pods/eviction"}},
				Object: &corev1.ConfigMap{ObjectMeta: settings, Data: map[string]string{"text": "yes"}},
			},
			{When: props.When{After: 5 * time.Second}, Delete: true, Object: &corev1.ConfigMap{ObjectMeta: settings}},
		},
		Faults: []props.Fault{
			{Kind: props.StaleReads, Delay: 500 * time.Millisecond, For: 10 * time.Second, Calls: sim.Calls{
				Verbs: []string{"get", "list"}, Resource: "pods", Namespace: "default", Name: "web", Cacheable: true, Skip: 1, Times: 2, Chance: 0.5,
			}},
			{Kind: props.KubeletDown, Target: "node-2", When: props.When{After: 2 * time.Second}, For: props.Never},
		},
	}, s))
	text, err := os.ReadFile(version1)
	require.NoError(t, err)
	_, withoutComment, _ := strings.Cut(string(text), "\n")
	require.Equal(t, withoutComment, s.String())
}

func saveAndRead(t *testing.T, s props.Scenario) props.Scenario {
	path := filepath.Join(t.TempDir(), "new", "scenario.yaml")
	require.NoError(t, s.Save(path))
	read, err := props.ReadScenario(path)
	require.NoError(t, err)
	return read
}

func TestGeneratedScenariosSurviveAFile(t *testing.T) {
	for seed := range 40 {
		s := props.Drains(props.Bounds{}).Example(seed)
		require.Empty(t, cmp.Diff(s, saveAndRead(t, s), cmpopts.EquateEmpty(), cmpopts.IgnoreTypes(metav1.TypeMeta{})), "seed %d", seed)
	}
}

func TestTextAndMeaningfulBlanksSurviveAFile(t *testing.T) {
	pod := sim.Pod("a")
	pod.Annotations = map[string]string{"empty": "", "y": "on", "number": "1e3", "date": "2001-01-01", "lines": " a\n---\nkind: x\n\t# b \n", "null": "~", "=": "<<", "é": "\x00é", "helm.sh/hook": "test"}
	pod.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	pod.Spec.TerminationGracePeriodSeconds = new(int64)
	widget := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"},
		"spec": map[string]any{"size": int64(0), "large": int64(1<<63 - 1), "share": 0.25, "parts": []any{}, "more": map[string]any{}},
	}}
	s := props.Scenario{Objects: []runtime.Object{pod, widget}}

	read := saveAndRead(t, s)

	require.Empty(t, cmp.Diff(s, read, cmpopts.IgnoreTypes(metav1.TypeMeta{})))
}

func TestABadFileGetsAClearError(t *testing.T) {
	const header = "kind: Scenario\nversion: 1\n"
	for text, want := range map[string]string{
		"":                                       `it needs the line "kind: Scenario"`,
		"apiVersion: v1\nkind: Pod\n":            `it needs the line "kind: Scenario"`,
		"- a\n":                                  "it is not a scenario file",
		"kind: [":                                "it is not a scenario file: yaml: line 1",
		"kind: Scenario\n":                       `it needs a version, such as "version: 1"`,
		"kind: Scenario\nversion: 2\nseed: []\n": "its format has version 2, and this release reads up to 1: upgrade fakecluster",
		header + "objects: [a]\n":                "line 3: unexpected !!str `a`",
		header + "sead: 1\n":                     "line 3: field sead is unknown",
		header + "seed: -1\n":                    "line 3: unexpected !!int `-1`",
		header + "seed: 1\nseed: 2\n":            "line 4: field seed already set",
		header + "---\n" + header:                "it has a second YAML document",
		header + "objects: [{kind: Pod}]\n":      "objects[0]: the object needs both apiVersion and kind",
		header + "objects: [null]\n":             "objects[0]: the object needs both apiVersion and kind",
		header + "objects: [{apiVersion: v1, kind: Pod, spek: {}}]\n":    `unknown field "spek"`,
		header + "objects: [{apiVersion: v1, kind: List, items: []}]\n":  "objects[0]: it must be one object, not a list",
		header + "scripts: [{pods: web}]\n":                              `scripts[0]: pods must be one label, such as "app=web", not "web"`,
		header + "scripts: [{pods: a=b, readyAfter: 5}]\n":               `"5" is not a time such as "20s" or "never"`,
		header + "scripts: [{pods: a=b, readyAfter: -5s}]\n":             "scripts[0]: no time or count may be negative",
		header + "changes: [{delete: true}]\n":                           "changes[0].object: the object needs both apiVersion and kind",
		header + "faults: [{kind: Flood}]\n":                             `faults[0]: there is no kind of fault "Flood"`,
		header + "faults: [{kind: NodeLost}]\n":                          "faults[0]: a NodeLost fault needs a target",
		header + "faults: [{kind: Timeout, when: {after: never}}]\n":     "faults[0]: when.after must be between zero and a day",
		header + "faults: [{kind: Timeout, calls: {caller: someone}}]\n": "field caller is unknown",
	} {
		path := filepath.Join(t.TempDir(), "bad.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		_, err := props.ReadScenario(path)
		require.ErrorContains(t, err, want, text)
		require.ErrorContains(t, err, path)
		require.NotContains(t, err.Error(), "interface {}")
	}
}

func TestAFailedSaveLeavesTheFileAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kept.yaml")
	require.NoError(t, os.WriteFile(path, []byte("kept"), 0o644))

	require.ErrorContains(t, props.Scenario{Objects: []runtime.Object{nil}}.Save(path), "objects[0]: it is nil")

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "kept", string(text))
}

// FuzzReadScenario checks that no file panics, and that one which opens is written back to the same effect.
func FuzzReadScenario(f *testing.F) {
	text, err := os.ReadFile(version1)
	require.NoError(f, err)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		path := filepath.Join(t.TempDir(), "fuzzed.yaml")
		require.NoError(t, os.WriteFile(path, text, 0o644))
		if s, err := props.ReadScenario(path); err == nil {
			require.Equal(t, s.String(), saveAndRead(t, s).String())
		}
	})
}
