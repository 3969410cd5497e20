package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	dynamicfake "k8s.io/client-go/dynamic/fake"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

const replayNamespace = "conformance0"

var wholeLines = cmp.Comparer(func(a, b string) bool { return a == b })

// withoutCloud matches the recorded control plane, which has no cloud controller to give load balancers an address.
var withoutCloud = sim.WithoutControllers(reactors.LoadBalancerController)

// A door is a way into a simulated cluster.
type door struct {
	name string
	open func(*sim.Cluster) cluster
}

// carries returns the lines of a transcript that the door can give.
func (d door) carries(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return d.name == "fake" && strings.HasPrefix(line, warningPrefix) })
}

var doors = []door{
	{"fake", func(c *sim.Cluster) cluster {
		dynamic := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), listKinds())
		check(c.Attach(dynamic))
		return cluster{client: c.Client(), dynamic: dynamic, warnings: &warningLog{}}
	}},
	{"http", func(c *sim.Cluster) cluster { return connect(c.RESTConfig()) }},
}

func TestReplay(t *testing.T) {
	for _, sc := range scenarios() {
		for _, door := range doors {
			if door.name == "fake" && sc.httpOnly() {
				continue
			}
			t.Run(sc.name+"/"+door.name, func(t *testing.T) {
				recording, err := os.ReadFile(recordingPath(sc))
				require.NoError(t, err)
				want := door.carries(strings.Split(string(recording), "\n")[1:]) // less its header
				sim.Test(t, func(t *testing.T, c *sim.Cluster) {
					target := door.open(c)
					target.settle, target.forget = func() { check(c.Settle()) }, func() { check(c.Compact()) }
					target.script = c.Script
					target.compact = func(string) { target.forget() }
					target.stopKubelet = func(node string) {
						check(c.StopKubelet(node))
						must(target.client.CoordinationV1().Leases("kube-node-lease").Patch(t.Context(), node, types.MergePatchType, []byte(`{"spec":`+takenLease()+`}`), patchOpts))
					}
					target.startKubelet = func(node string) { check(c.StartKubelet(node)) }
					if diff := cmp.Diff(want, strings.Split(play(t, sc, target, replayNamespace), "\n"), wholeLines); diff != "" {
						t.Errorf("the simulator departs from the recording (-real +simulated):\n%s", diff)
					}
				}, sim.WithCRDValidation(crdvalidation.Upstream()), withoutCloud)
			})
		}
	}
}

func TestEveryRecordingHasAScenario(t *testing.T) {
	var want []string
	for _, sc := range scenarios() {
		want = append(want, recordingPath(sc))
	}
	require.ElementsMatch(t, want, must(filepath.Glob("testdata/recordings/*")))
}
