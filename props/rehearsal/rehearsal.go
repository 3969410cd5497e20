// Package rehearsal answers, on a simulated cluster: if I roll these nodes, what blocks, what goes
// down, and for how long?
//
// [Drain] rolls the nodes with [drain.Nodes], and returns plain data. [Summarize] gives the worst
// and the median of several seeds.
package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// Drain lets the cluster settle, drains the nodes in the order given, and lets it settle again.
// The cluster may be stepped or in a bubble, and is left as the roll leaves it.
//
// A drained node stays cordoned, unless [WithReturn] or [WithReplacement] says otherwise. So does one
// whose drain gets stuck; one that the policy refuses is never cordoned. Neither stops the others. A drain that
// can never finish is given up soon after that is certain, and not at its timeout. Your own controllers
// and goroutines are not foreseen in that.
//
// A blocked drain is a result. An error means bad arguments, which are found before anything is
// changed, a context that has ended, or a cluster that refuses the roll's own calls or does not settle.
func Drain(ctx context.Context, c *sim.Cluster, nodes []string, opts ...Option) (*Result, error) {
	r, err := newRoll(ctx, c, nodes, opts)
	if err == nil {
		err = r.run(ctx, nodes)
	}
	if err != nil {
		return nil, fmt.Errorf("rehearsal: %w", err)
	}
	return r.result, nil
}

// A roll is one rehearsal under way.
type roll struct {
	*config
	cluster   *sim.Cluster
	client    kubernetes.Interface
	workloads *tracker
	budgets   *budgetCopies
	result    *Result
	start     time.Time
	named     map[string]bool // the nodes that it has drained or made

	firstTry   time.Time     // of the batch
	batchStart time.Time     // of its latest try
	turns      []*turn       // of the batch
	comebacks  []comeback    // soonest first
	skipped    time.Duration // how far the drains' clock is ahead of the cluster's
}

// A turn is the drain of one node.
type turn struct {
	*Node
	report    *drain.Report // the latest
	changedAt time.Time     // when a pod's outcome last changed
	checkAt   time.Time     // when next to ask whether it is hopeless
	chains    map[string]sim.Explanation
	postponed bool // to the next try
}

func newRoll(ctx context.Context, c *sim.Cluster, nodes []string, opts []Option) (*roll, error) {
	config, err := newConfig(opts)
	switch {
	case err != nil:
		return nil, err
	case ctx == nil || c == nil:
		return nil, errors.New("it needs a context and a cluster")
	case len(nodes) == 0:
		return nil, errors.New("it needs a node to drain")
	}
	r := &roll{config: config, cluster: c, client: c.ClientFor("drain"), named: map[string]bool{}, result: &Result{Seed: c.Seed(), Verdict: Drained}}
	if _, err := drain.Nodes(ctx, r.client, nil, config.drain...); err != nil { // which checks its options
		return nil, err
	}
	for _, name := range nodes {
		if sim.Get[*corev1.Node](c, name) == nil {
			return nil, fmt.Errorf("there is no node %q", name)
		} else if r.named[name] {
			return nil, fmt.Errorf("the node %s is named twice", name)
		}
		r.named[name] = true
		r.result.Nodes = append(r.result.Nodes, Node{Name: name, Pods: []Pod{}, Blockers: []Blocker{}})
	}
	return r, ctx.Err()
}

func (r *roll) now() time.Time { return r.cluster.Clock().Now() }

func (r *roll) run(ctx context.Context, nodes []string) (err error) {
	if err := r.cluster.Settle(); err != nil {
		return err
	}
	if err := r.addSpares(nodes); err != nil {
		return err
	}
	if r.workloads, err = track(r.cluster); err != nil {
		return err
	}
	defer r.workloads.stop()
	if r.budgets, err = copyBudgets(r.workloads.engine); err != nil {
		return err
	}
	defer r.budgets.stop()
	r.start = r.now()
	for batch := range slices.Chunk(r.result.Nodes, r.concurrency) {
		if err := r.runBatch(ctx, batch); err != nil {
			return err
		}
	}
	r.result.DurationSeconds = seconds(r.now().Sub(r.start))
	if err := r.cluster.Settle(); err != nil {
		return err
	}
	return r.takeStock(ctx)
}

// runBatch comes back to a node that the policy refuses only for now, as the autoscaler does.
func (r *roll) runBatch(ctx context.Context, batch []Node) error {
	var open []*Node
	for i := range batch {
		batch[i].StartSeconds, open = seconds(r.now().Sub(r.start)), append(open, &batch[i])
	}
	for r.firstTry = r.now(); ; {
		if err := r.try(ctx, open); err != nil {
			return err
		}
		if open = slices.DeleteFunc(open, func(n *Node) bool { return n.Verdict != "" }); len(open) == 0 {
			return nil
		}
		if err := r.sleepUntil(ctx, r.now().Add(max(patience, r.now().Sub(r.firstTry)/20))); err != nil {
			return err
		}
	}
}

func (r *roll) try(ctx context.Context, batch []*Node) error {
	r.batchStart, r.turns, r.skipped = r.now(), nil, 0
	names, byName := make([]string, len(batch)), map[string]*turn{}
	for i := range batch {
		t := &turn{Node: batch[i], report: &drain.Report{}, changedAt: r.batchStart}
		names[i], byName[t.Name], r.turns = t.Name, t, append(r.turns, t)
	}
	reports, _ := drain.Nodes(ctx, sparingClient{r.client, r}, names, append(slices.Clip(r.drain),
		drain.WithClock(pacer{r}),
		drain.WithProgress(func(report *drain.Report) { r.observe(byName[report.Node], report) }),
		drain.WithAfterDrain(func(ctx context.Context, report *drain.Report) error {
			t := byName[report.Node]
			err := r.retire(ctx, t.Node, report.Cordoned)
			r.conclude(t, report)
			return err
		}))...)
	for _, report := range reports {
		if report.Err != nil && !stuck(report.Err) {
			return report.Err
		}
	}
	if len(r.comebacks) > 0 {
		return r.sleepUntil(ctx, r.comebacks[len(r.comebacks)-1].at)
	}
	return nil
}

func stuck(err error) bool {
	return errors.Is(err, drain.ErrBlocked) || errors.Is(err, drain.ErrTimeout)
}

// observe follows a drain from poll to poll.
func (r *roll) observe(t *turn, report *drain.Report) {
	if !slices.EqualFunc(t.report.Pods, report.Pods, func(a, b drain.PodReport) bool { return a.Outcome == b.Outcome }) {
		t.changedAt, t.checkAt = r.now(), time.Time{}
	}
	if t.report = report; stuck(report.Err) {
		r.conclude(t, report)
	}
}

// conclude gives a node its verdict, at the moment when its drain ends.
func (r *roll) conclude(t *turn, report *drain.Report) {
	passing := r.refusedForNow(t, report)
	if passing && r.now().Sub(r.firstTry) < r.timeout {
		t.postponed = true
		return
	}
	t.Verdict, t.DurationSeconds = Drained, seconds(r.now().Sub(r.firstTry))
	for _, p := range report.Pods {
		t.Pods = append(t.Pods, Pod{Object: podName(p.Namespace, p.Name), Outcome: p.Outcome, Reason: p.Reason})
	}
	if report.Err != nil {
		if r.skipped == 0 {
			t.chains = nil // time has passed since they were taken
		}
		t.Verdict, t.Blockers = TimedOut, r.blockers(t)
		if !passing && (errors.Is(report.Err, drain.ErrBlocked) || slices.ContainsFunc(report.Pods, func(p drain.PodReport) bool { return r.neverGoes(t, p) })) {
			t.Verdict = Blocked
		}
		if t.chains = nil; r.result.Verdict != Blocked {
			r.result.Verdict = t.Verdict
		}
	}
	if r.progress != nil {
		r.progress(*t.Node)
	}
}

// takeStock reports on the pods and workloads of the settled cluster.
func (r *roll) takeStock(ctx context.Context) error {
	result := r.result
	result.Workloads, result.Stranded, result.InterruptedJobs = r.workloads.report(r.now())
	explained := map[string]bool{}
	for i := range result.Stranded {
		if err := ctx.Err(); err != nil {
			return err
		}
		pod := &result.Stranded[i]
		why := abridged(r.cluster.Explain(pod.Object))
		pod.Chains, explained[pod.Workload] = append([]sim.Chain{}, why.Chains...), true
	}
	for i := range result.Workloads {
		if w := &result.Workloads[i]; w.ReadyAfter < w.ReadyBefore && !w.Unmanaged && !explained[w.Object] {
			w.Chains = abridged(r.cluster.Explain(w.Object)).Chains
		}
	}
	return ctx.Err()
}
