package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/sim"
)

const mostSeeds = 1000

type drainFlags struct {
	source   sourceFlags
	output   outputFlags
	roll     rollFlags
	report   reportFlags
	all      bool
	selector string
	seeds    int
	failOn   []string
}

// A drainDocument is the worst run, and how the runs compare if there are several.
type drainDocument struct {
	header
	*rehearsal.Result
	Seeds *rehearsal.Summary `json:"seeds,omitempty"`
}

func newDrainCommand() *cobra.Command {
	var f drainFlags
	cmd := &cobra.Command{
		Use:   "drain -f FILE... (NODE... | -l SELECTOR | --all)",
		Short: "Rehearse draining nodes: what blocks, what goes down, and for how long",
		Long: `Load manifests or a snapshot into a simulated cluster, and drain nodes in turn, in
virtual time. No real cluster is touched.

Exit codes: 0 drained, 1 blocked or timed out, 2 bad input, 3 drained but with what
--fail-on names, 130 interrupted.`,
		Example: `  fakecluster drain -f prod.yaml node-1 node-2 --delete-emptydir-data
  fakecluster drain -f prod.yaml -l pool=blue --after replace --parallel 3 --surge 1 --report roll.html
  helm template ./chart | fakecluster drain -f - --all --after return --seeds 10 --fail-on stranded,outage`,
		ValidArgsFunction: f.source.completeFrom(func(c *sim.Cluster) []string { return names[*corev1.Node](c, "") }),
		RunE:              f.run,
	}
	f.source.addTo(cmd)
	f.output.addTo(cmd)
	f.roll.addTo(cmd)
	f.report.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "drain every node, in the order of their names")
	flags.StringVarP(&f.selector, "selector", "l", "", "drain the nodes that this label `SELECTOR` picks")
	flags.IntVar(&f.seeds, "seeds", 1, "run `N` times, from --seed on, and give the worst and the median")
	flags.StringSliceVar(&f.failOn, "fail-on", nil, "exit with 3 on this `HARM`: stranded, outage, or both with a comma")
	completeWith(cmd, "fail-on", "stranded", "outage", "stranded,outage")
	return cmd
}

func (f *drainFlags) check(args []string) error {
	switch named, selected := len(args) > 0, strings.TrimSpace(f.selector) != ""; {
	case !named && !selected && !f.all:
		return errors.New("drain needs nodes: name them, or give -l SELECTOR or --all")
	case named && selected, f.all && (named || selected):
		return errors.New("give only one of node names, -l and --all, and put -f before each file")
	case f.seeds < 1 || f.seeds > mostSeeds:
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", mostSeeds, f.seeds)
	}
	for _, harm := range f.failOn {
		if harm != "stranded" && harm != "outage" {
			return fmt.Errorf("--fail-on takes stranded and outage, not %q", harm)
		}
	}
	return f.report.check(f.source.files)
}

func (f *drainFlags) run(cmd *cobra.Command, args []string) error {
	opts, err := f.roll.options(cmd)
	if err = cmp.Or(err, f.check(args)); err != nil {
		return err
	}
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	progress := startProgress(cmd)
	defer progress.stop()
	var results []*rehearsal.Result
	var worst *drainRun
	for i := range f.seeds {
		run := &drainRun{drainFlags: f, index: i, progress: progress}
		if err := run.rehearse(cmd, args, selector, opts); err != nil {
			return err
		}
		if results = append(results, run.result); worst == nil || rehearsal.Summarize(worst.result, run.result).WorstSeed == run.result.Seed {
			worst = run
		}
	}
	html, err := worst.render()
	if progress.stop(); err != nil {
		return err
	}
	if err := f.report.write(cmd, html); err != nil {
		return err
	}
	f.roll.nameRemedies(worst.result)
	summary := rehearsal.Summarize(results...)
	document := drainDocument{header: newHeader(cmd, worst.warnings), Result: worst.result}
	if f.seeds > 1 {
		document.Seeds = &summary
	}
	switch err := f.output.print(cmd, document, func(p *page) { describeDrain(p, document) }); {
	case err != nil:
		return err
	case summary.UndrainedNodes.Worst > 0:
		return exitBlocked
	case summary.StrandedPods.Worst > 0 && slices.Contains(f.failOn, "stranded"), summary.Outages.Worst > 0 && slices.Contains(f.failOn, "outage"):
		return exitHarm
	}
	return nil
}

// A drainRun is the rehearsal with one seed.
type drainRun struct {
	*drainFlags
	index    int
	progress *progress
	result   *rehearsal.Result
	warnings []sim.Warning
	render   func() ([]byte, error)
}

func (r *drainRun) rehearse(cmd *cobra.Command, args []string, selector labels.Selector, opts []rehearsal.Option) error {
	c, err := r.source.stepped(cmd, sim.WithSeed(r.source.seed+uint64(r.index)))
	if err != nil {
		return err
	}
	defer c.Close()
	nodes, err := r.source.pickNodes(c, args, selector)
	if err != nil {
		return err
	}
	if err := c.Settle(); err != nil { // so that the timeline starts with the roll
		return err
	}
	r.render = r.report.record(c, fmt.Sprintf("Draining %s, with seed %d", someOf(nodes, 3), c.Seed()))
	done := 0
	show := func() {
		r.progress.set("run %d of %d: %d of %s done", r.index+1, r.seeds, done, count(len(nodes), "node"))
	}
	show()
	r.result, err = rehearsal.Drain(cmd.Context(), c, nodes, append(slices.Clip(opts), rehearsal.WithProgress(func(rehearsal.Node) {
		done++
		show()
	}))...)
	r.warnings = c.Warnings()
	return err
}
