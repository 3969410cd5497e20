package sim_test

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/sim"
)

func ExampleCluster_Record() {
	c, err := sim.New(sim.WithNodes(2))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	timeline := c.Record()
	check(c.Add(sim.Deployment("web", 3)))
	check(c.Settle())

	var page strings.Builder // or a file
	check(timeline.WriteHTML(&page, "Starting web"))
	fmt.Println(strings.Contains(page.String(), "<h1>Starting web</h1>"))
	// Output: true
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(strings.TrimSpace(string(page)), "</html>"))
	return string(page)
}

func TestATimelineOutlivesItsCluster(t *testing.T) {
	c := stepped(t)
	timeline := c.Record()
	require.NoError(t, c.Advance(time.Minute))
	c.Close()
	var page strings.Builder
	require.NoError(t, timeline.WriteHTML(&page, ""))
	require.Contains(t, page.String(), `"end":60000000,`)

	_, closed := io.Pipe()
	require.NoError(t, closed.Close())
	require.ErrorIs(t, timeline.WriteHTML(closed, ""), io.ErrClosedPipe)
	require.ErrorContains(t, c.Record().WriteHTML(&page, ""), "closed")
}

func TestWithReportWritesThePageOfAPassingTest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "report.html")
	run := func() string {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Add(sim.Deployment("web", 2)))
			time.Sleep(time.Minute)
		}, sim.WithReport(path), sim.WithSeed(7))
		return readPage(t, path)
	}
	page := run()
	for _, want := range []string{"<h1>" + t.Name() + ", seed 7</h1>", `"deployment/web"`, `"end":60000000,`} {
		require.Contains(t, page, want)
	}
	require.Equal(t, page, run())
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, files, 1)

	_, err = sim.New(sim.WithReport(""))
	require.ErrorContains(t, err, "give the path of a file")
}

func TestOnlyFailingTestsLeaveReports(t *testing.T) {
	run := func(folder string) string {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFailing$/^(assertion|panic|mutex|last|skipped)$", "-test.timeout=1m")
		child.Env = append(os.Environ(), childVariable+"=1", "FAKECLUSTER_REPORTS="+folder)
		output, err := child.CombinedOutput()
		require.Error(t, err)
		require.NotContains(t, string(output), "DATA RACE")
		return string(output)
	}
	folder := filepath.Join(t.TempDir(), "reports")
	output := run(folder)
	files, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	require.Len(t, files, 3)
	for i, name := range []string{"assertion", "mutex", "panic"} {
		require.Contains(t, output, "timeline in "+files[i])
		require.Contains(t, readPage(t, files[i]), "<h1>TestFailing/"+name+", seed ")
	}
	require.Contains(t, readPage(t, files[0]), "needs 3 healthy pods and has 3")

	require.Contains(t, run(files[0]), "cannot write the timeline", "a file is no folder")
}
