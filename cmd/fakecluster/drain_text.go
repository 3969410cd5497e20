package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// describeDrain puts the answer first, and the worst of each list.
func describeDrain(p *page, d drainDocument) {
	p.headline(verdictOf(d.Result))
	if d.Seeds != nil {
		describeSeeds(p, d)
	}
	if d.Verdict == rehearsal.TimedOut {
		p.line("A longer --timeout may let it finish.")
	}
	var blockers, stranded, unrecovered causes
	for _, node := range d.Nodes {
		for _, b := range node.Blockers {
			blockers.add(cmp.Or(b.Workload, b.Object), node.Name, b.Chains)
		}
	}
	for _, pod := range d.Stranded {
		stranded.add(pod.Workload, "", pod.Chains)
	}
	for _, w := range d.Workloads {
		if len(w.Chains) > 0 {
			unrecovered.add(w.Object, "", w.Chains)
		}
	}
	blockers.describe(p, "Blocked by:")
	stranded.describe(p, "Left without a place:")
	unrecovered.describe(p, "Not recovered:")
	describeAvailability(p, d.Workloads)
	if jobs := d.InterruptedJobs; len(jobs) > 0 {
		p.section("Jobs that lose a running pod:")
		some(p, jobs, 5, "  ", func(jobs []string) { p.line("  %s", strings.Join(jobs, ", ")) })
	}
	describeNodes(p, d.Nodes)
	if len(d.SpareNodes) > 0 {
		p.line("")
		p.line("Spare nodes, added first and kept: %s", someOf(d.SpareNodes, 5))
	}
}

func verdictOf(r *rehearsal.Result) (tone, string) {
	var harms []string
	if n := len(r.Stranded); n > 0 {
		harms = append(harms, count(n, "pod")+" left without a place")
	}
	if n := len(r.Outages()); n > 0 {
		harms = append(harms, "an outage of "+count(n, "workload"))
	}
	harm, took, undrained := strings.Join(harms, " and "), span(r.DurationSeconds), r.Undrained()
	switch {
	case len(undrained) > 0:
		word := map[rehearsal.Verdict]string{rehearsal.Blocked: "Blocked", rehearsal.TimedOut: "Timed out"}[r.Verdict]
		if harm != "" {
			harm = ", with " + harm
		}
		return bad, fmt.Sprintf("%s: %d of %s drained after %s%s.", word, len(r.Nodes)-len(undrained), count(len(r.Nodes), "node"), took, harm)
	case harm != "":
		return doubtful, fmt.Sprintf("Drained %s in %s, but with %s.", count(len(r.Nodes), "node"), took, harm)
	}
	return good, fmt.Sprintf("Drained %s in %s, with no outage and no pod left without a place.", count(len(r.Nodes), "node"), took)
}

func describeSeeds(p *page, d drainDocument) {
	s, before := d.Seeds, map[string]int{}
	for _, w := range d.Workloads {
		before[w.Object] = w.ReadyBefore
	}
	p.line("This is the worst of %d runs, --seed %d. The median is --seed %d.", s.Runs, s.WorstSeed, s.MedianSeed)
	counts := func(name string, s rehearsal.Spread[int]) []string {
		return []string{name, strconv.Itoa(s.Worst), strconv.Itoa(s.Median)}
	}
	rows := [][]string{
		{"total time", span(s.DurationSeconds.Worst), span(s.DurationSeconds.Median)},
		counts("nodes not drained", s.UndrainedNodes), counts("pods without a place", s.StrandedPods), counts("outages", s.Outages),
	}
	for _, w := range slices.SortedStableFunc(slices.Values(s.Workloads), func(a, b rehearsal.WorkloadSummary) int {
		return cmp.Compare(b.DownSeconds.Worst, a.DownSeconds.Worst)
	}) {
		if w.DownSeconds.Worst > 0 {
			rows = append(rows, []string{w.Object + " at zero", span(w.DownSeconds.Worst), span(w.DownSeconds.Median)})
		} else if w.LowestReady.Worst < before[w.Object] {
			rows = append(rows, counts(w.Object+" lowest", w.LowestReady))
		}
	}
	p.table("OVER ALL RUNS\tWORST\tMEDIAN", rows)
}

// causes are chains, of which those of one workload that end alike are shown once.
type causes struct {
	groups []*cause
	byKey  map[string]*cause
}

type cause struct {
	workload string
	pods     int
	nodes    []string
	chains   []sim.Chain
}

func (c *causes) add(workload, node string, chains []sim.Chain) {
	key := workload
	for _, chain := range chains {
		key += " " + chain.Steps[len(chain.Steps)-1].Reason
	}
	if c.byKey == nil {
		c.byKey = map[string]*cause{}
	}
	group := c.byKey[key]
	if group == nil {
		group = &cause{workload: workload, chains: chains}
		c.byKey[key], c.groups = group, append(c.groups, group)
	}
	if group.pods++; node != "" && !slices.Contains(group.nodes, node) {
		group.nodes = append(group.nodes, node)
	}
}

func (c *causes) describe(p *page, title string) {
	if len(c.groups) == 0 {
		return
	}
	p.section(title)
	some(p, c.groups, 5, "  ", func(groups []*cause) {
		for _, g := range groups {
			text := g.workload
			if g.pods > 1 {
				text += ", " + count(g.pods, "pod")
			}
			if len(g.nodes) > 0 {
				text += ", on " + someOf(g.nodes, 3)
			}
			p.line("  %s", text)
			p.chains("    ", g.chains)
		}
	})
}

func describeAvailability(p *page, workloads []rehearsal.Workload) {
	touched := slices.DeleteFunc(slices.Clone(workloads), func(w rehearsal.Workload) bool {
		return !p.wide && w.DisruptedPods == 0 && w.LowestReady == w.ReadyBefore && !w.UnhealthyBefore
	})
	harm := func(w rehearsal.Workload) []float64 {
		share := func(ready int) float64 { return float64(w.ReadyBefore-ready) / float64(max(w.ReadyBefore, 1)) }
		return []float64{share(w.ReadyAfter), w.DownSeconds, share(w.LowestReady)}
	}
	slices.SortStableFunc(touched, func(a, b rehearsal.Workload) int { return slices.Compare(harm(b), harm(a)) })
	var rows [][]string
	for _, w := range touched {
		atZero := "-"
		var notes []string
		if w.Outage {
			if atZero = span(w.DownSeconds); w.ReadyAfter == 0 {
				atZero = "stays down"
			}
		}
		if w.UnhealthyBefore {
			notes = append(notes, "unhealthy before")
		}
		if w.Unmanaged {
			notes = append(notes, "no simulated controller replaces its pods")
		}
		of := func(ready int) string { return fmt.Sprintf("%d/%d", ready, w.Desired) }
		rows = append(rows, []string{w.Object, of(w.ReadyBefore), of(w.LowestReady), of(w.ReadyAfter), atZero, strings.Join(notes, "; ")})
	}
	p.table("WORKLOAD\tBEFORE\tLOWEST\tAFTER\tAT ZERO", rows)
}

func describeNodes(p *page, nodes []rehearsal.Node) {
	if !p.wide && len(nodes) > 10 { // those that failed, and then the slowest
		nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b rehearsal.Node) int {
			return cmp.Or(cmp.Compare(min(len(b.Blockers), 1), min(len(a.Blockers), 1)), cmp.Compare(b.DurationSeconds, a.DurationSeconds))
		})
	}
	var rows [][]string
	for _, node := range nodes {
		evicted, note := 0, ""
		for _, pod := range node.Pods {
			if pod.Outcome == drain.Evicted {
				evicted++
			}
		}
		if node.ReplacedBy != "" {
			note = "replaced by " + node.ReplacedBy
		}
		rows = append(rows, []string{node.Name, string(node.Verdict), span(node.DurationSeconds), strconv.Itoa(evicted), note})
	}
	p.table("NODE\tVERDICT\tTIME\tEVICTED", rows)
}
