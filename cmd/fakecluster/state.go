package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fakecluster/fakecluster/sim"
)

// stateFlags are those of the commands that look at a cluster after some time.
type stateFlags struct {
	source  sourceFlags
	output  outputFlags
	advance time.Duration
}

func (f *stateFlags) addTo(cmd *cobra.Command) {
	f.source.addTo(cmd)
	f.output.addTo(cmd)
	cmd.Flags().DurationVar(&f.advance, "advance", 0, "let just this much virtual time pass (default: until the cluster has settled)")
}

func (f *stateFlags) load(cmd *cobra.Command) (*sim.Cluster, error) {
	if f.advance < 0 || f.advance > 100*year {
		return nil, fmt.Errorf("--advance must be from zero to a hundred years, not %s", f.advance)
	}
	return f.source.stepped(cmd)
}

// pass lets the time pass, in steps between which it can be interrupted.
func (f *stateFlags) pass(cmd *cobra.Command, c *sim.Cluster, progress *progress) error {
	if !cmd.Flags().Changed("advance") {
		progress.set("settling")
		return c.Settle()
	}
	step := max(time.Minute, f.advance/10_000)
	for left := f.advance; left > 0; left -= step {
		progress.set("%s to go", left.Round(time.Second))
		if err := c.Clock().Sleep(cmd.Context(), min(left, step)); err != nil {
			return err
		}
	}
	return nil
}
