package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/sim"
)

type runDocument struct {
	header
	Seed            uint64            `json:"seed"`
	DurationSeconds float64           `json:"durationSeconds"`
	Nodes           []nodeState       `json:"nodes"`
	Workloads       []workloadState   `json:"workloads"`
	Pods            []podState        `json:"pods"`
	Explanations    []sim.Explanation `json:"explanations"`

	idleCronJobs int // that settling does not wait for
}

type nodeState struct {
	Name     string `json:"name"`
	Ready    bool   `json:"ready"`
	Cordoned bool   `json:"cordoned"`
	PodCount int    `json:"podCount"`
}

type workloadState struct {
	Object  string `json:"object"`
	Desired int32  `json:"desired"`
	Ready   int32  `json:"ready"`
}

type podState struct {
	Object string       `json:"object"`
	State  sim.PodState `json:"state"`
	Node   string       `json:"node,omitempty"`
}

func newRunCommand() *cobra.Command {
	var f stateFlags
	var report reportFlags
	cmd := &cobra.Command{
		Use:   "run -f FILE...",
		Short: "Load manifests, let virtual time pass, and show the state",
		Example: `  fakecluster run -f app.yaml --nodes 5
  kustomize build . | fakecluster run -f - --advance 2h -o wide`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return f.run(cmd, report) },
	}
	f.addTo(cmd)
	report.addTo(cmd)
	return cmd
}

func (f *stateFlags) run(cmd *cobra.Command, report reportFlags) error {
	if err := report.check(f.source.files); err != nil {
		return err
	}
	progress := startProgress(cmd)
	defer progress.stop()
	c, err := f.load(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	start, render := c.Clock().Now(), report.record(c, "Running "+someOf(f.source.files, 3))
	if err := f.pass(cmd, c, progress); err != nil {
		return err
	}
	d := stateOf(c)
	d.DurationSeconds = float64(c.Clock().Now().Sub(start).Milliseconds()) / 1000
	if !cmd.Flags().Changed("advance") {
		d.idleCronJobs = len(sim.List[*batchv1.CronJob](c))
	}
	html, err := render()
	if progress.stop(); err != nil {
		return err
	}
	if err := report.write(cmd, html); err != nil {
		return err
	}
	d.header = newHeader(cmd, c.Warnings())
	return f.output.print(cmd, d, d.describe)
}

func stateOf(c *sim.Cluster) *runDocument {
	d := &runDocument{Seed: c.Seed(), Nodes: []nodeState{}, Workloads: services(c), Pods: []podState{}, Explanations: problems(c)}
	onNode := map[string]int{}
	for _, state := range []sim.PodState{sim.Pending, sim.Unready, sim.Terminating, sim.Failed, sim.Ready, sim.Succeeded} {
		for _, pod := range c.Pods(state) {
			d.Pods = append(d.Pods, podState{pod.Namespace + "/pod/" + pod.Name, state, pod.Spec.NodeName})
			if state != sim.Failed && state != sim.Succeeded {
				onNode[pod.Spec.NodeName]++
			}
		}
	}
	for _, node := range sim.List[*corev1.Node](c) {
		d.Nodes = append(d.Nodes, nodeState{node.Name, slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}), node.Spec.Unschedulable, onNode[node.Name]})
	}
	return d
}

func (d *runDocument) describe(p *page) {
	t, states := good, map[sim.PodState]int{}
	var workloads, nodes, pods [][]string
	for _, pod := range d.Pods {
		states[pod.State]++
		pods = append(pods, []string{pod.Object, string(pod.State), pod.Node})
	}
	if len(d.Explanations) > 0 {
		t = doubtful
	}
	finished := states[sim.Succeeded] + states[sim.Failed]
	text := fmt.Sprintf("After %s: %d of %s Ready, on %s", span(d.DurationSeconds), states[sim.Ready], count(len(d.Pods)-finished, "pod"), count(len(d.Nodes), "node"))
	if finished > 0 {
		text += fmt.Sprintf("; %d more succeeded, and %d failed", states[sim.Succeeded], states[sim.Failed])
	}
	p.headline(t, text+".")
	if d.idleCronJobs > 0 {
		p.line("To see %s run, let more time pass with --advance.", count(d.idleCronJobs, "CronJob"))
	}
	if len(d.Explanations) > 0 {
		p.line("")
		describeExplanations(p, d.Explanations)
	}
	for _, w := range slices.SortedStableFunc(slices.Values(d.Workloads), func(a, b workloadState) int { return cmp.Compare(b.Desired-b.Ready, a.Desired-a.Ready) }) {
		workloads = append(workloads, []string{w.Object, fmt.Sprintf("%d/%d", w.Ready, w.Desired)})
	}
	for _, node := range d.Nodes {
		status := "NotReady"
		if node.Ready {
			status = "Ready"
		}
		if node.Cordoned {
			status += ",SchedulingDisabled"
		}
		nodes = append(nodes, []string{node.Name, status, strconv.Itoa(node.PodCount)})
	}
	p.table("WORKLOAD\tREADY", workloads)
	p.table("NODE\tSTATUS\tPODS", nodes)
	if p.wide {
		p.table("POD\tSTATE\tNODE", pods)
	}
}
