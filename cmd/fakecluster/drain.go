package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

type drainFlags struct {
	sourceFlags
	timeout                   time.Duration
	force, deleteEmptyDirData bool
}

func newDrainCommand() *cobra.Command {
	var f drainFlags
	cmd := &cobra.Command{
		Use:   "drain -f FILE... [flags] NODE",
		Short: "Load manifests and drain a node, in virtual time",
		Long: `Load manifests into a simulated cluster, let it settle, and drain a node as
"kubectl drain --ignore-daemonsets" would. No real cluster is touched.

Exit codes: 0 drained, 1 blocked, 2 bad input.`,
		Example: "  fakecluster drain -f app.yaml -f budgets.yaml --nodes 3 node-1",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("drain takes one node, such as node-1, and was given %d: put -f before each file", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.deleteEmptyDirData, "delete-emptydir-data", false, "evict pods that have emptyDir volumes")
	flags.BoolVar(&f.force, "force", false, "evict pods that no controller will replace")
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "give up after this much virtual time")
	return cmd
}

func (f *drainFlags) run(cmd *cobra.Command, node string) error {
	switch {
	case len(f.files) == 0:
		return errors.New("drain needs something to load: give -f FILE")
	case f.timeout <= 0:
		return fmt.Errorf("--timeout must be positive, not %s", f.timeout)
	}
	c, err := f.cluster(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	if sim.Get[*corev1.Node](c, node) == nil {
		return fmt.Errorf("there is no node %q; %s", node, describeNodes(sim.List[*corev1.Node](c)))
	}
	if err := c.Settle(); err != nil {
		return err
	}

	r := newRehearsal(c)
	r.report, r.err = drain.Node(cmd.Context(), c.Client(), node, f.options(c)...)
	if r.err != nil && !errors.Is(r.err, drain.ErrBlocked) && !errors.Is(r.err, drain.ErrTimeout) {
		return r.err
	}
	if err := c.Settle(); err != nil {
		return err
	}
	_, _ = io.WriteString(cmd.ErrOrStderr(), describeWarnings(c.Warnings()))
	if _, err := io.WriteString(cmd.OutOrStdout(), r.describe()); err != nil || r.err == nil {
		return err
	}
	return errBlocked
}

func (f *drainFlags) options(c *sim.Cluster) []drain.Option {
	policy := drain.Kubectl(drain.KubectlFlags{IgnoreDaemonSets: true, Force: f.force, DeleteEmptyDirData: f.deleteEmptyDirData})
	return []drain.Option{
		drain.WithClock(c.Clock()), drain.WithTimeout(f.timeout), drain.WithPolicy(policy),
		drain.WithUncordon(drain.UncordonNever), drain.WithoutVolumeWait(), // as kubectl does
	}
}
