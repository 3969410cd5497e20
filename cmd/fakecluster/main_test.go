package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// A template's hash follows its encoding, which may differ between versions of k8s.io/api.
var hash = regexp.MustCompile(`-[bcdf4-9]{7,10}-`)

func TestTranscripts(t *testing.T) {
	const shop, guarded = "drain -f ../../examples/manifests/shop.yaml ", "drain -f testdata/guarded.yaml --nodes 1 "
	for name, tc := range map[string]struct {
		exit     int
		commands []string
	}{
		"drained":  {0, []string{shop + "node-1"}},
		"stranded": {0, []string{guarded + "--force --delete-emptydir-data node-1"}},
		"budget":   {1, []string{shop + "--nodes 1 --timeout 5m node-1"}},
		"policy":   {1, []string{guarded + "node-1", guarded + "--force node-1"}},
		"bad-input": {2, []string{
			"drain node-1", shop, shop + "node-9", shop + "--nodes 0 node-1", shop + "--nodes -1 node-1", shop + "--timeout 0s node-1",
			shop + "--fast node-1", "drain -f absent.yaml node-1", "drain -f ../../docs node-1", shop + "-f testdata/removed.yaml node-1", "undo",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			for _, command := range tc.commands {
				fmt.Fprintln(&out, "$ fakecluster", strings.TrimSpace(command))
				require.Equal(t, tc.exit, run(t.Context(), strings.Fields(command), &out, &out), out.String())
			}
			path := "testdata/" + name + ".txt"
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(out.String()), 0o644))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			words := func(text string) []string { return strings.Fields(hash.ReplaceAllString(text, "-HASH-")) }
			require.Equal(t, words(string(want)), words(out.String()))
		})
	}
}
