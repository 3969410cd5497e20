package kubeletsim_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/sim"
)

const hostPortRecording = "statefulset-host-port"

// livesOf splits the versions of the pods of one name at each deletion.
func livesOf(t *testing.T, name string, observations []observation) (lives [][]line) {
	versions, _ := lines(t, slices.DeleteFunc(slices.Clone(observations), func(o observation) bool { return o.Name != name }), false)
	for len(versions) > 0 {
		n := slices.IndexFunc(versions, func(l line) bool { return strings.HasPrefix(l.text, "DELETED") }) + 1
		if n == 0 {
			n = len(versions)
		}
		lives, versions = append(lives, versions[:n]), versions[n:]
	}
	return lives
}

// TestStatefulSetHostPortRecording compares lives and not lines, since the recording leaves out its middle.
func TestStatefulSetHostPortRecording(t *testing.T) {
	const rejections = 256 // in the whole recording
	recorded := readRecording(t, hostPortRecording)
	want := livesOf(t, "ss-0", recorded)
	rejected, admitted := want[0], want[len(want)-1]
	for seed := range uint64(3) {
		replayed, counts := replay(t, scenario{name: hostPortRecording}, seed, nil)
		got := livesOf(t, "ss-0", replayed)

		require.InEpsilon(t, rejections, len(got)-1, 0.25, "seed %d: rejected pods", seed)
		for i, life := range got[:len(got)-1] {
			require.Empty(t, cmp.Diff(texts(rejected), texts(life)), "seed %d: pod %d (-real +simulated)", seed, i)
			require.Less(t, got[i+1][0].t-life[0].t, 0.15, "seed %d: there is no back-off", seed)
		}
		last, holder := got[len(got)-1], livesOf(t, "holder", replayed)[0]
		require.Empty(t, cmp.Diff(texts(admitted), texts(last)), "seed %d: the last pod (-real +simulated)", seed)
		require.Empty(t, cmp.Diff(texts(livesOf(t, "holder", recorded)[0]), texts(holder)), "seed %d: the holder (-real +simulated)", seed)
		for i := range last {
			require.InDelta(t, admitted[i].t, last[i].t, stepTolerance, "seed %d: time of %s", seed, last[i].text)
		}
		require.Less(t, last[0].t, holder[len(holder)-1].t, "seed %d: the port is free before its holder has gone", seed)
		require.ElementsMatch(t, slices.Collect(maps.Keys(countEvents(recorded))), slices.Collect(maps.Keys(counts)), "seed %d: events", seed)
	}
}

func TestStatefulSetIsRecreatedUntilItsHostPortIsFree(t *testing.T) {
	r := newRig(t)
	holder, db := sim.Pod("holder", sim.OnNode("node-1")), sim.StatefulSet("db", 1, sim.OnNode("node-1"))
	ports := []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8082}}
	holder.Spec.Containers[0].Ports, db.Spec.Template.Spec.Containers[0].Ports = ports, ports
	r.add(holder)

	require.Less(t, r.add(db), time.Second)
	r.advance(5 * time.Second)
	require.Less(t, r.settle(), time.Second)

	uids := map[types.UID]bool{}
	for _, entry := range r.Trace() {
		if pod, ok := entry.Object.(*corev1.Pod); ok && pod.Name == "db-0" {
			uids[pod.UID] = true
			require.NotEqual(t, corev1.PodRunning, pod.Status.Phase)
		}
	}
	require.Greater(t, len(uids), 50)

	r.must(r.Client().CoreV1().Pods("default").Delete(t.Context(), "holder", metav1.DeleteOptions{}))
	r.advance(3 * time.Second) // the attempts are deadlines, so Settle would not wait for the one that succeeds

	require.Len(t, r.Pods(sim.Named("db-0"), sim.Ready), 1)
	require.NotContains(t, uids, sim.Get[*corev1.Pod](r.Cluster, "db-0").UID)
	r.requireIdle()
}
