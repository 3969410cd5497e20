//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPipeIsNeverDropped(t *testing.T) {
	shop, err := os.ReadFile("../../examples/manifests/shop.yaml")
	require.NoError(t, err)
	for _, flags := range []string{"", "-f testdata/zonal.yaml", "--nodes 3", "--seeds 2"} {
		r, w, err := os.Pipe()
		require.NoError(t, err)
		go func() {
			_, _ = w.Write(shop)
			_ = w.Close()
		}()
		var out strings.Builder
		command := fmt.Sprintf("drain -f /dev/fd/%d %s node-1", r.Fd(), flags)
		require.Equal(t, 0, run(t.Context(), strings.Fields(command), &out, &out), out.String())
		require.Contains(t, out.String(), "shop/deployment/web")
		require.NoError(t, r.Close())
	}
}
