package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fakecluster/fakecluster/runners/internal/arguments"
)

// Node cordons a node, evicts its pods, and waits until they have gone and their volumes
// have detached. It does not wait for their replacements, except as far as a budget makes it.
//
// If any pod is blocked at the start, it names them all and neither cordons nor evicts. A
// refused eviction is tried again with back-off while the other pods go ahead. A drain
// that fails undoes its own cordon (see [WithUncordon]), for which it may take 30 s more.
// One whose context ends returns at once and leaves the cordon, which the next run takes over.
//
// The report is never nil, and says how far a failed drain got.
func Node(ctx context.Context, c kubernetes.Interface, name string, opts ...Option) (*Report, error) {
	reports, _ := run(ctx, c, []string{name}, opts, false)
	return reports[0], reports[0].Err
}

// Nodes drains the nodes as [Node] does, in the order given, as many at once as
// [WithConcurrency] allows. It starts no goroutine. A node that cannot be drained does
// not stop the others. With [UncordonAlways], those that an interrupted run left cordoned go first.
//
// It returns a report for each name, in order, and their errors joined.
func Nodes(ctx context.Context, c kubernetes.Interface, names []string, opts ...Option) ([]*Report, error) {
	return run(ctx, c, names, opts, false)
}

// Plan returns what [Node] would do with each pod, and only reads. If any is blocked, the
// error wraps [ErrBlocked] and names them all. A pod that would have to wait for its
// budget has the action [Evict] and [ReasonBudget].
//
// The report is never nil.
func Plan(ctx context.Context, c kubernetes.Interface, name string, opts ...Option) (*Report, error) {
	reports, _ := run(ctx, c, []string{name}, opts, true)
	return reports[0], reports[0].Err
}

func run(ctx context.Context, client kubernetes.Interface, names []string, opts []Option, planOnly bool) ([]*Report, error) {
	reports := make([]*Report, len(names))
	config, err := newConfig(opts)
	if err = cmp.Or(err, checkArguments(ctx, client, names)); err != nil {
		err = fmt.Errorf("drain: %w", err)
		for i, name := range names {
			reports[i] = &Report{Node: name, Err: err}
		}
		return reports, err
	}
	f := fleet{config: config, client: client, names: names, planOnly: planOnly}
	f.run(ctx)
	errs := make([]error, len(names))
	for i, name := range names {
		if j := slices.Index(f.names, name); j < len(f.started) {
			reports[i] = f.started[j].report()
		} else {
			reports[i] = &Report{Node: name, Err: fmt.Errorf("drain %s: %w: %w", name, ErrNotStarted, f.halt)}
		}
		errs[i] = reports[i].Err
	}
	return reports, errors.Join(errs...)
}

func checkArguments(ctx context.Context, client kubernetes.Interface, names []string) error {
	if ctx == nil || arguments.IsNil(client) {
		return errors.New("it needs a client and a context")
	}
	seen := map[string]bool{}
	for _, name := range names {
		switch {
		case name == "":
			return errors.New("it needs the name of a node")
		case len(rest.IsValidPathSegmentName(name)) > 0: // a client's own refusal would look transient
			return fmt.Errorf("%q cannot be the name of a node", name)
		case seen[name]:
			return fmt.Errorf("the node %s is named twice", name)
		}
		seen[name] = true
	}
	return nil
}

// A fleet steps the drains of several nodes in one loop.
type fleet struct {
	*config
	client          kubernetes.Interface
	names           []string
	planOnly        bool
	started, active []*drain
	halt            error // why no more are started
}

// resumeFirst puts first the nodes that an interrupted run left cordoned. To drain again those that
// it had uncordoned, while these are still out, would take more nodes at once than is allowed.
// A server that does not answer leaves the rest in their order.
func (f *fleet) resumeFirst(ctx context.Context) {
	if f.uncordon != UncordonAlways || len(f.names) <= f.concurrency {
		return
	}
	var first, others []string
	for i, failures := 0, 0; i < len(f.names) && failures < patience; {
		d := newDrain(f.config, f.client, f.names[i], true)
		node, err := d.getNode(ctx)
		if passing(ctx, err) != nil {
			if failures++; ctx.Err() != nil || f.clock.Sleep(ctx, backOff(failures, longestPause, err)) != nil {
				break
			}
			continue
		}
		if err == nil && d.ownsCordon(node) {
			first = append(first, f.names[i])
		} else {
			others = append(others, f.names[i])
		}
		i, failures = i+1, 0
	}
	f.names = slices.Concat(first, others, f.names[len(first)+len(others):])
}

func (f *fleet) run(ctx context.Context) {
	f.resumeFirst(ctx)
	for {
		if err := ctx.Err(); err != nil { // the fake clientset ignores contexts
			f.interrupt(err)
			return
		}
		for f.halt == nil && len(f.active) < f.concurrency && len(f.started) < len(f.names) {
			d := newDrain(f.config, f.client, f.names[len(f.started)], f.planOnly)
			f.started, f.active = append(f.started, d), append(f.active, d)
		}
		if len(f.active) == 0 {
			return
		}
		d := slices.MinFunc(f.active, func(a, b *drain) int { return a.next.Compare(b.next) })
		if wait := d.next.Sub(f.clock.Now()); wait > 0 {
			if err := cmp.Or(f.clock.Sleep(ctx, wait), ctx.Err()); err != nil {
				f.interrupt(err)
				return
			}
		}
		if d.step(ctx); d.phase == drained {
			f.handOver(ctx, d)
		}
		if d.phase == releasing {
			d.release(ctx)
		}
		f.active = slices.DeleteFunc(f.active, func(d *drain) bool { return d.phase == ended })
	}
}

// handOver gives a drained node to the hook.
func (f *fleet) handOver(ctx context.Context, d *drain) {
	d.conclude(nil)
	if f.afterDrain == nil {
		return
	}
	began := f.clock.Now()
	if err := f.afterDrain(ctx, d.report()); err != nil {
		d.summary.Err, d.phase = fmt.Errorf("drain %s: after the drain: %w", d.summary.Node, err), ended
		f.halt = fmt.Errorf("the hook failed for %s", d.summary.Node)
	}
	took := f.clock.Now().Sub(began)
	for _, d := range f.active {
		d.deadline = d.deadline.Add(took)
	}
}

func (f *fleet) interrupt(err error) {
	f.halt = err
	for _, d := range f.active {
		if d.phase == releasing {
			d.abandonRelease(err)
		} else {
			d.conclude(err)
		}
	}
}
