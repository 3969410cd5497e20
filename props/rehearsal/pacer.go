package rehearsal

import (
	"context"
	"time"
)

// patience is how long a drain must have stood still before it is asked whether it can ever finish.
const patience = 10 * time.Second

// A pacer is the drains' clock. It brings nodes back while they sleep, and spares them polls that would show nothing.
type pacer struct{ *roll }

func (p pacer) Now() time.Time { return p.now().Add(p.skipped) }

func (p pacer) Sleep(ctx context.Context, d time.Duration) error {
	now, deadline := p.now(), p.batchStart.Add(p.timeout)
	if p.hopeless() { // the drains meet their timeout, and the cluster is spared the wait
		p.skipped += max(d, deadline.Sub(p.Now()))
		return ctx.Err()
	}
	// A policy's rule may go by the time alone, so a drain that stands still is yet polled: late by a twentieth at most.
	written := p.workloads.lastWrite()
	still := now.Sub(written)
	for _, t := range p.turns {
		if t.Verdict == "" && !t.postponed {
			still = min(still, now.Sub(t.changedAt))
		}
	}
	latest := now.Add(min(still/20, deadline.Sub(now)))
	err := p.sleepUntil(ctx, now.Add(d))
	for err == nil && p.workloads.lastWrite().Equal(written) && latest.Sub(p.now()) >= time.Second {
		err = p.sleepUntil(ctx, p.now().Add(time.Second))
	}
	return err
}

// hopeless reports whether no drain of the batch can get any further. While one can, or a node
// is yet to come back, that may free the others.
func (r *roll) hopeless() bool {
	now := r.now()
	var open []*turn
	for _, t := range r.turns {
		if t.Verdict != "" || t.postponed {
			continue
		}
		if len(r.comebacks) > 0 || now.Sub(t.changedAt) < patience || now.Before(t.checkAt) {
			return false
		}
		open = append(open, t)
	}
	for _, t := range open {
		if t.chains = nil; !r.atDeadEnd(t) {
			t.checkAt = now.Add(now.Sub(t.changedAt) / 2)
			return false
		}
	}
	return len(open) > 0
}

// sleepUntil lets the cluster's time pass, and brings back the nodes that fall due.
func (r *roll) sleepUntil(ctx context.Context, end time.Time) error {
	sleep := func(until time.Time) error { return r.cluster.Clock().Sleep(ctx, max(0, until.Sub(r.now()))) }
	for len(r.comebacks) > 0 && !r.comebacks[0].at.After(end) {
		next := r.comebacks[0]
		r.comebacks = r.comebacks[1:]
		if err := sleep(next.at); err != nil {
			return err
		}
		if err := next.arrive(ctx); err != nil {
			return err
		}
	}
	return sleep(end)
}
