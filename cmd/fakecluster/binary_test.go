package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Only a process that is not a test shows that replay gets its own *testing.T.
func TestTheBinary(t *testing.T) {
	if testing.Short() {
		t.Skip("it links the command")
	}
	binary := filepath.Join(t.TempDir(), "fakecluster.exe")
	built, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, ".").CombinedOutput()
	require.NoError(t, err, string(built))
	for file, args := range map[string]string{scenarios: "replay - -o json", "testdata/zonal.yaml": "drain -f - node-1 --seeds 2 -o json"} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		cmd := exec.Command(binary, strings.Fields(args)...)
		cmd.Stdin = strings.NewReader(string(text))
		out, err := cmd.Output()
		require.NoError(t, err, args)
		var got struct {
			header
			Passed  bool
			Verdict string
		}
		require.NoError(t, json.Unmarshal(out, &got), string(out))
		require.Equal(t, formatVersion, got.FormatVersion)
		require.True(t, got.Passed || got.Verdict == "Drained", string(out))
	}
}

func TestOnlyAFinishedRunReplacesTheReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "roll.html")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, tc := range []struct {
		ctx        context.Context
		args, want string
		exit       int
	}{
		{t.Context(), "drain node-9", "earlier", 2}, {cancelled, "drain node-1", "earlier", 130}, {cancelled, "run", "earlier", 130},
		{t.Context(), "drain node-1 node-2 --seeds 2", "db-0", 1}, {t.Context(), "run", "db-0", 0},
	} {
		require.NoError(t, os.WriteFile(path, []byte("earlier"), 0o600))
		var stdout, stderr strings.Builder
		require.Equal(t, tc.exit, run(tc.ctx, append(strings.Fields(tc.args), "-f", "testdata/zonal.yaml", "-o", "json", "--report", path), &stdout, &stderr), stderr.String())
		require.Equal(t, tc.want != "earlier", json.Valid([]byte(stdout.String())))
		html, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Contains(t, string(html), tc.want)
		left, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		require.Len(t, left, 1)
	}
}

func TestTheReportReplacesNoInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved.html")
	require.NoError(t, os.WriteFile(path, []byte("{apiVersion: v1, kind: Node, metadata: {name: a}}"), 0o600))
	var out strings.Builder
	require.Equal(t, int(exitBadInput), run(t.Context(), []string{"run", "-f", path, "--report", path}, &out, &out))
	require.Contains(t, out.String(), "would replace a file that this command reads")
}

func TestANameStartsNoLineOfAnError(t *testing.T) {
	var out strings.Builder
	require.Equal(t, int(exitBadInput), run(t.Context(), []string{"run", "-f", "a\nDrained\x1b"}, &out, &out))
	require.Contains(t, out.String(), "a\n  Drained\\u001b")
}

func TestUsersTextStaysText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pod.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "uid": "1", "ownerReferences":
		[{"apiVersion": "example.com/v1", "kind": "Thing", "name": "x\u001b[2J\u009b", "uid": "2", "controller": true}]},
		"spec": {"nodeName": "node-1", "containers": [{"name": "a", "image": "a"}]}, "status": {"phase": "Running"}}`), 0o600))
	for _, format := range []string{"text", "json"} {
		var out strings.Builder
		require.Zero(t, run(t.Context(), []string{"drain", "-f", path, "node-1", "-o", format}, &out, &out), out.String())
		require.Contains(t, out.String(), `\u001b[2J\u009b`)
		require.False(t, strings.ContainsAny(out.String(), "\x1b\u009b"))
	}
}
