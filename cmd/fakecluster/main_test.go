package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

const scenarios = "../../props/testdata/scenarios/version-1.yaml"

// A template's hash follows its encoding, which may differ between versions of k8s.io/api.
var hash = regexp.MustCompile(`-[bcdf4-9]{7,10}-`)

func TestTranscripts(t *testing.T) {
	const shop, guarded, zonal = "drain -f ../../examples/manifests/shop.yaml ", "drain -f testdata/guarded.yaml --nodes 1 ", "drain -f testdata/zonal.yaml "
	for name, tc := range map[string]struct {
		exit     int
		commands []string
	}{
		"drained":  {0, []string{shop + "node-1", shop + "-l topology.kubernetes.io/zone=zone-b --pod-selector app=web --grace-period 1"}},
		"stranded": {0, []string{guarded + "--force --delete-emptydir-data node-1", zonal + "node-1 --fail-on outage --surge 1"}},
		"fail-on":  {3, []string{zonal + "node-1 --fail-on stranded", zonal + "--all --after return --fail-on outage --seeds 3"}},
		"budget":   {1, []string{shop + "--nodes 1 node-1", shop + "--timeout 5s node-1"}},
		"zonal":    {1, []string{zonal + "node-1 node-2"}},
		"replaced": {0, []string{zonal + "--all --after replace", zonal + "--all --after replace --parallel 3 --downtime 10m --policy karpenter"}},
		"policy":   {1, []string{guarded + "node-1", guarded + "--force node-1", guarded + "--policy cluster-autoscaler node-1", shop + "--ignore-daemonsets=false node-1"}},
		"state": {0, []string{
			"run -f testdata/zonal.yaml --nodes 2 -o wide", "run -f testdata/zonal.yaml --advance 1h", "explain -f testdata/zonal.yaml",
			"explain -f testdata/zonal.yaml --nodes 2 sts/db pod/db-0", "explain -f testdata/zonal.yaml --nodes 2 --drain node/node-1 pod/db-0",
			"replay " + scenarios, "__complete " + zonal + "node-1 no", "__complete drain --after r",
		}},
		"names": {0, []string{
			zonal + "node/node-1 --surge 1", "explain -f testdata/zonal.yaml -f testdata/odd.yaml db-0 default/db-1 statefulset.apps/db pod/big shop/big sc/standard",
			"explain -f testdata/zonal.yaml pod db-0 db-1", "explain -f testdata/zonal.yaml --drain node-1 db-0",
			"run -f testdata/odd.yaml -f testdata/empty.yaml --strict", "run -f testdata/odd.yaml --advance 10m30s",
			"__complete drain --seeds 1", "__complete drain -f x", "__complete replay x", "__complete explain -f testdata/zonal.yaml --drain n",
		}},
		"json": {1, []string{zonal + "node-1 node-2 --seeds 2 -o json"}},
		"bad-input": {2, []string{
			"drain node-1", shop, shop + "node-9", shop + "--nodes 0 node-1", shop + "--nodes -1 node-1", shop + "--timeout -1s node-1",
			shop + "--fast node-1", "drain -f absent.yaml node-1", "drain -f ../../docs node-1", shop + "-f testdata/removed.yaml node-1", "undo",
			shop + "--all node-1", shop + "node-1 node-1", shop + "-l pool=none", shop + "--all --policy karpenter --force", shop + "--all -o yaml",
			shop + "--all --downtime 1m", shop + "--all --parallel 0", shop + "--all --seeds 0", shop + "--all --fail-on all",
			shop + "--all --report shop.yaml", shop + "--all --report absent/roll.html", "run app.yaml", "explain -f testdata/zonal.yaml pod/absent",
			"replay", "replay testdata/zonal.yaml", "replay internal", "completion csh",
			shop + "--all --surge 5001", shop + "--all --timeout 9000h", shop + "--all --timeout 30", shop + "--all --grace-period 30s", shop + "--all --seed -1",
			shop + "--all --context prod", shop + "--all --dry-run", shop + "--all -n A_", shop + "testdata/zonal.yaml node-1",
			"run -f a.yaml,b.yaml", "run -f testdata/zonal.yaml --advance 2562047h", "drain -f testdata/nodeless.yaml --all", "drain -f testdata/nodeless.yaml real-1",
			"explain -f testdata/zonal.yaml absent", "explain -f testdata/zonal.yaml --drain sts/db", "explain -f testdata/odd.yaml twin", "explain -f testdata/odd.yaml -n default pod/big",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			for _, command := range tc.commands {
				fmt.Fprintln(&out, "$ fakecluster", strings.TrimSpace(command))
				require.Equal(t, tc.exit, run(context.WithValue(t.Context(), hostKey{}, t), strings.Fields(command), &out, &out), out.String())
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
