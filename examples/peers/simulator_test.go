package peers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	fillVariable = "FAKECLUSTER_PEERS_FILL" // the nodes and pods for TestFillInItsOwnProcess
	fillMark     = "filled:"
)

func measureSimulator(t *testing.T, s sizes) (f figures) {
	f.start = mean(repeat(s.rounds, func() time.Duration {
		start := time.Now()
		c, err := sim.New()
		require.NoError(t, err)
		defer c.Close()
		bed{t, t.Context(), c.Client()}.awaitAccount("default")
		return time.Since(start)
	}))
	f.timeDrains(s.rounds, s.retryDelay, func(work func(bed)) { onSimulator(t, work) })
	f.fill, f.memory = fillElsewhere(t, s)
	f.scenario = meanScenario(t, s.scenarios)
	return f
}

func onSimulator(t *testing.T, work func(bed)) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		b := bed{t, t.Context(), c.Client()}
		b.addNamespace()
		work(b)
	})
	if t.Failed() {
		t.FailNow()
	}
}

// fillElsewhere runs TestFillInItsOwnProcess, whose peak memory owes nothing to the other rows.
func fillElsewhere(t *testing.T, s sizes) (took time.Duration, memory int64) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestFillInItsOwnProcess$")
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d %d", fillVariable, s.nodes, s.pods))
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	_, result, _ := strings.Cut(string(output), fillMark)
	_, err = fmt.Sscan(result, &took, &memory)
	require.NoError(t, err, "%s", output)
	return took, memory
}

func TestFillInItsOwnProcess(t *testing.T) {
	var nodes, pods int
	if _, err := fmt.Sscan(os.Getenv(fillVariable), &nodes, &pods); err != nil {
		t.Skip("run by the other tests")
	}
	onSimulator(t, func(b bed) {
		took := b.fill(nodes, pods)
		memory, err := resident("VmHWM", "self")
		require.NoError(b.t, err)
		b.requireServing(pods)
		fmt.Println(fillMark, int64(took), memory)
	})
}

func meanScenario(t *testing.T, n int) time.Duration {
	var result props.Result
	took := timed(func() {
		result = props.Drain(func(ctx context.Context, client kubernetes.Interface, node string) error {
			_, err := drain.Node(ctx, client, node)
			return err
		}, props.WithRuns(n)).Find(t)
	})
	require.Nil(t, result.Failure, "%s", result.Failure)
	require.Positive(t, result.Coverage.Scenarios)
	return took / time.Duration(result.Coverage.Scenarios)
}
