package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/runners/drain"
)

type replayFlags struct {
	output outputFlags
	files  []string
	seed   uint64
}

type replayDocument struct {
	header
	Passed    bool       `json:"passed"`
	Scenarios []replayed `json:"scenarios"`
}

type replayed struct {
	File     string         `json:"file"`
	Seed     uint64         `json:"seed"`
	Passed   bool           `json:"passed"`
	Property props.Property `json:"property,omitempty"`
	Message  string         `json:"message,omitempty"`
	Timeline []string       `json:"timeline,omitempty"`
	// DrainError is what the drain returned. A scenario may be one in which it ought to fail.
	DrainError string `json:"drainError,omitempty"`

	scenario props.Scenario
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run saved scenarios against fakecluster's own drain",
		Long: `Run scenarios that a property test saved, with their changes and faults, against
fakecluster's own drain, and check the drain's properties.

Exit codes: 0 all hold, 1 one is violated, 2 bad input, 130 interrupted.`,
		Example: `  fakecluster replay testdata/scenarios
  fakecluster replay -f budget-bypassed.yaml --seed 7 -o json`,
		ValidArgsFunction: anyFile,
		RunE:              f.run,
	}
	f.output.addTo(cmd)
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "a scenario `FILE`, a folder of them, or - for standard input, as an argument is")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the seed that decides names, delays and ties (default: each scenario's own)")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	progress := startProgress(cmd)
	defer progress.stop()
	scenarios, err := f.read(cmd, slices.Concat(f.files, args))
	if err != nil {
		return err
	}
	if err := withT(cmd.Context(), func(t *testing.T) {
		for i := range scenarios {
			progress.set("scenario %d of %d", i+1, len(scenarios))
			scenarios[i].try(t)
		}
	}); err != nil {
		return err
	}
	progress.stop()
	d := replayDocument{newHeader(cmd, nil), !slices.ContainsFunc(scenarios, func(r replayed) bool { return !r.Passed }), scenarios}
	if err := f.output.print(cmd, d, d.describe); err != nil || d.Passed {
		return err
	}
	return exitBlocked
}

func (f *replayFlags) read(cmd *cobra.Command, paths []string) (scenarios []replayed, err error) {
	if len(paths) == 0 {
		return nil, errors.New("replay needs a scenario: give a file, or a folder that has some")
	}
	files, err := props.ScenarioFiles(paths...)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		s, err := readScenario(file, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		if cmd.Flags().Changed("seed") {
			s.Seed = f.seed
		}
		if err := checkScenario(s); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		scenarios = append(scenarios, replayed{File: file, Seed: s.Seed, scenario: s})
	}
	return scenarios, nil
}

func readScenario(path string, stdin io.Reader) (props.Scenario, error) {
	if path != "-" {
		return props.ReadScenario(path)
	}
	file, err := os.CreateTemp("", "stdin-")
	if err != nil {
		return props.Scenario{}, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	const enough = 65 << 20 // for ReadScenario to refuse it
	_, err = io.Copy(file, io.LimitReader(stdin, enough))
	if err = errors.Join(err, file.Close()); err != nil {
		return props.Scenario{}, err
	}
	s, err := props.ReadScenario(file.Name())
	if err != nil {
		return s, errors.New(strings.ReplaceAll(err.Error(), file.Name(), "stdin"))
	}
	return s, nil
}

// checkScenario finds what Try would tell only to its T.
func checkScenario(s props.Scenario) error {
	c, err := s.Start()
	if err != nil {
		return err
	}
	defer c.Close()
	if nodes := names[*corev1.Node](c, ""); len(nodes) == 0 {
		return errors.New("it has no Node among its objects")
	} else if s.Node != "" && !slices.Contains(nodes, s.Node) {
		return fmt.Errorf("it has no node %q to drain", s.Node)
	}
	return nil
}

func (r *replayed) try(t *testing.T) {
	failure := props.Drain(func(ctx context.Context, client kubernetes.Interface, node string) error {
		_, err := drain.Node(ctx, client, node)
		if r.DrainError = ""; err != nil {
			r.DrainError = err.Error()
		}
		return err
	}).Try(t, r.scenario)
	if r.Passed = failure == nil; !r.Passed {
		r.Property, r.Message, r.Timeline = failure.Property, failure.Message, failure.Timeline
	}
}

func (d replayDocument) describe(p *page) {
	for _, r := range d.Scenarios {
		switch {
		case !r.Passed:
			p.headline(bad, fmt.Sprintf("%s: %s: %s", r.File, r.Property, r.Message))
		case r.DrainError == "":
			p.headline(good, r.File+": the node drained, and every property holds")
		default:
			p.headline(good, r.File+": the node did not drain, and every property holds")
		}
		for _, line := range slices.Concat(r.Timeline, slices.Collect(strings.Lines(r.DrainError))) {
			p.line("  %s", strings.TrimSuffix(line, "\n"))
		}
	}
}
