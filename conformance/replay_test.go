package conformance

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/sim"
)

func TestReplay(t *testing.T) {
	for _, sc := range scenarios() {
		t.Run(sc.name, func(t *testing.T) {
			recording, err := os.ReadFile(recordingPath(sc))
			require.NoError(t, err)
			sim.Test(t, func(t *testing.T, c *sim.Cluster) {
				transcript := play(t, sc, c.Client(), &warningLog{}, "conformance0", func() { check(c.Settle()) })
				want := strings.Split(string(recording), "\n")[1:] // less its header
				want = slices.DeleteFunc(want, func(line string) bool { return strings.HasPrefix(line, warningPrefix) })
				if diff := cmp.Diff(want, strings.Split(transcript, "\n")); diff != "" {
					t.Errorf("the simulator departs from the recording (-real +simulated):\n%s", diff)
				}
			})
		})
	}
}
