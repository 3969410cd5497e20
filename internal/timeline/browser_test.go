package timeline_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/sim"
)

var picture = flag.String("picture", "", "write the README's picture to this file")

func needBrowser(t *testing.T) {
	t.Helper()
	if os.Getenv("FAKECLUSTER_CHROMIUM") == "" {
		t.Skip("set FAKECLUSTER_CHROMIUM to a Chromium or Chrome, or run make browser")
	}
}

// browse opens a page from a file, and returns what the browser prints.
func browse(t *testing.T, page string, flags ...string) string {
	t.Helper()
	folder := t.TempDir()
	file := filepath.Join(folder, "page.html")
	check(t, os.WriteFile(file, []byte(page), 0o600))
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+filepath.Join(folder, "profile"))
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // or it does not start
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	browser := exec.CommandContext(ctx, os.Getenv("FAKECLUSTER_CHROMIUM"), append(flags, (&url.URL{Scheme: "file", Path: file}).String())...)
	var complaints strings.Builder
	browser.Stderr, browser.WaitDelay = &complaints, 10*time.Second
	output, err := browser.Output()
	require.NoError(t, err, complaints.String())
	return string(output)
}

// A sighting is what testdata/probe.js reports.
type sighting struct {
	Errors, States, Details                      []string
	Title, Summary, Trouble, Notes, Empty, Hover string
	Filtered                                     map[string][]string // the lanes that each filter leaves
	Intruders                                    int                 // elements that are not the page's own
	Zooms, Pans, Overflows                       bool
	FirstPaintMillis, RedrawMillis, FilterMillis float64
}

func probe(t *testing.T, page string, flags ...string) (seen sighting) {
	t.Helper()
	source, err := os.ReadFile("testdata/probe.js")
	check(t, err)
	script := strings.ReplaceAll(string(source), "\r", "")
	sum := sha256.Sum256([]byte(script))
	page = strings.Replace(page, "script-src ", "script-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"' ", 1)
	page = strings.Replace(page, "<style>", "<script>"+script+"</script><style>", 1)
	dom := browse(t, page, append([]string{"--dump-dom", "--window-size=1200,900"}, flags...)...)
	check(t, json.Unmarshal([]byte(html.UnescapeString(between(t, dom, `<pre id="probe">`, "</pre>"))), &seen))
	require.Empty(t, seen.Errors)
	require.Zero(t, seen.Intruders)
	require.False(t, seen.Overflows)
	return seen
}

func TestBrowserShowsARollingDrain(t *testing.T) {
	needBrowser(t)
	page := rollingDrain(t)
	seen := probe(t, page)
	require.Regexp(t, `^3 nodes, 24 pods and 1 budget over \S+ 12 evictions, \d+ refusals.$`, seen.Summary)
	require.Empty(t, seen.Trouble)
	require.Equal(t, []string{"Pending", "Unready", "Ready", "Terminating"}, seen.States)
	require.Contains(t, seen.Details[0], "Budget shop/web\nLowest 5 healthy, never below budget")
	require.Regexp(t, `^Pod shop/log-agent-\w+\ndaemonset/log-agent\n0s  Ready on node-1$`, seen.Hover)
	require.True(t, seen.Zooms)
	require.True(t, seen.Pans)
	require.Equal(t, map[string][]string{"worker": {"node-1", "node-2", "node-3"}, "node-2": {"node-2"}, "no such thing": {}}, seen.Filtered)
	if *picture != "" {
		browse(t, page, "--screenshot="+*picture, "--window-size=1200,620", "--hide-scrollbars")
	}
}

func TestBrowserShowsAStuckDrainInANarrowDarkWindow(t *testing.T) {
	needBrowser(t)
	seen := probe(t, stuckDrain(t), "--window-size=500,900", "--force-dark-mode")
	require.Regexp(t, `^Eviction refused, and still there: shop/web-\S+ Left without a node: shop/\S+, shop/\S+$`, seen.Trouble)
	require.Equal(t, []string{"Pending", "Ready", "Terminating"}, seen.States)
	require.Regexp(t, `refused \d+ times, until \S+ 429 .* needs 5 healthy pods and has 5`, strings.Join(seen.Details, "\n"))
}

func TestBrowserCountsAnOutageButNotAStartUp(t *testing.T) {
	needBrowser(t)
	seen := probe(t, outage(t))
	require.Equal(t, "Below budget: shop/web.", seen.Trouble)
	require.Contains(t, seen.Details[0], "Lowest 2 healthy, below budget for 5m")

	c := newCluster(t, sim.WithNodes(3))
	timeline := c.Record()
	check(t, c.LoadFiles([]string{shopFile}), c.Settle())
	seen = probe(t, pageOf(t, timeline, ""))
	require.Empty(t, seen.Trouble)
	require.Contains(t, seen.Details[0], "Lowest 6 healthy, never below budget")
}

func TestBrowserLeavesTextAsText(t *testing.T) {
	needBrowser(t)
	// Without its policy, the page has only its escaping to rely on.
	seen := probe(t, strings.Replace(hostileNames(t), `http-equiv="Content-Security-Policy"`, `name="off"`, 1))
	require.Equal(t, hostile, seen.Title)
	require.Contains(t, seen.Trouble, hostile)
	for _, lead := range []string{"Budget default/", "Node ", "Pod default/", "job/", "eviction by ", "denied the request: ", "Unready on " + hostile + " (Odd: "} {
		require.Contains(t, strings.Join(seen.Details, "\n"), lead+hostile)
	}
}

func TestBrowserSaysWhatItDoesNotShow(t *testing.T) {
	needBrowser(t)
	seen := probe(t, strings.Replace(emptyCluster(t), `"dropped":0`, `"dropped":1234`, 1))
	require.Contains(t, seen.Empty, "Nothing to show")
	require.Contains(t, seen.Notes, "its first 1,234 changes had to be dropped")
}

func TestBrowserCopesWith5000Pods(t *testing.T) {
	needBrowser(t)
	page := largeDrain(t)
	seen := probe(t, page)
	require.Regexp(t, `^500 nodes, 6,\d+ pods and 250 budgets`, seen.Summary)
	require.Contains(t, seen.States, "Terminating")
	require.Contains(t, seen.Details[40], "Node node-201", "the first to be drained comes first")
	require.Equal(t, []string{"node-2"}, seen.Filtered["node-2"])
	t.Logf("%d kB; first paint %.0f ms, redraw %.1f ms, filter %.1f ms", len(page)/1000, seen.FirstPaintMillis, seen.RedrawMillis, seen.FilterMillis)
}
