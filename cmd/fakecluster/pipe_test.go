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
	for flags, want := range map[string]struct {
		exit int
		text string
	}{
		"":                         {2, "can be read only once"},
		"-f testdata/guarded.yaml": {2, "can be read only once"},
		"--nodes 3":                {0, "shop/web-"},
	} {
		r, w, err := os.Pipe()
		require.NoError(t, err)
		go func() {
			_, _ = w.Write(shop)
			_ = w.Close()
		}()
		var out strings.Builder
		command := fmt.Sprintf("drain -f /dev/fd/%d %s node-1", r.Fd(), flags)
		require.Equal(t, want.exit, run(t.Context(), strings.Fields(command), &out, &out), out.String())
		require.Contains(t, out.String(), want.text)
		require.NoError(t, r.Close())
	}
}
