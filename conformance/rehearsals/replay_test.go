package rehearsals

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func readRecording(t *testing.T, path string) (snapshot *sim.Manifests, want outcome) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &want))
	file, err := os.Open(strings.TrimSuffix(path, ".json") + ".yaml.gz")
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	snapshot = &sim.Manifests{}
	require.NoError(t, snapshot.Read(file.Name(), unpacked))
	return snapshot, want
}

func rehearse(t *testing.T, snapshot *sim.Manifests, seed uint64, nodes []verdict) (got outcome) {
	c, err := sim.New(sim.WithSeed(seed), sim.WithStartTime(snapshot.TakenAt()))
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.LoadManifests(snapshot, sim.AssumeMissing(false)))
	var names []string
	for _, v := range nodes {
		names = append(names, v.Node)
	}
	result, err := rehearsal.Drain(t.Context(), c, names, rehearsal.WithoutVolumeWait())
	require.NoError(t, err)
	for _, node := range result.Nodes {
		v := verdict{node.Name, "stuck"}
		if node.Verdict == rehearsal.Drained {
			v.Verdict = "drained"
		} else if slices.ContainsFunc(node.Pods, func(pod rehearsal.Pod) bool { return pod.Outcome == drain.Blocked }) {
			v.Verdict = "refused"
		}
		got.Nodes = append(got.Nodes, v)
	}
	for _, pod := range result.Stranded {
		got.Stranded = append(got.Stranded, strings.TrimPrefix(pod.Workload, namespace+"/"))
	}
	slices.Sort(got.Stranded)
	got.Stranded = slices.Compact(got.Stranded)
	return got
}

func TestARehearsalEndsAsTheRealDrainDid(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.Len(t, paths, len(written())+len(generated()))
	for _, path := range paths {
		snapshot, want := readRecording(t, path)
		for i := range want.Stranded {
			want.Stranded[i] = strings.ToLower(want.Stranded[i])
		}
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(strings.TrimSuffix(filepath.Base(path), ".json"), "/seed-", seed+1), func(t *testing.T) {
				require.Equal(t, want, rehearse(t, snapshot, seed+1, want.Nodes))
			})
		}
	}
}
