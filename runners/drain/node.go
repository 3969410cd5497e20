package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// A phase is how far the drain of one node is.
type phase int

const (
	preparing phase = iota // looking for blockers, and then cordoning
	evicting
	drained   // and yet to be handed to the hook
	releasing // giving up the cordon, after success or failure
	ended
)

const (
	// patience is how often something is tried that is not worth the whole timeout.
	patience = 3
	// longestPause caps the back-off after a failed poll, or a budget's refusal.
	longestPause = 5 * time.Second
	// A request may take what is left of the timeout, within these bounds.
	shortestCall, longestCall = 5 * time.Second, time.Minute
)

// A drain is the state machine of one node.
type drain struct {
	*config
	client   kubernetes.Interface
	planOnly bool
	summary  Report // without its pods

	phase                 phase
	start, next, deadline time.Time
	now                   time.Time // when the latest list was asked for
	failures              int       // of polls, in a row
	rehearsals            int       // surveys before the cordon
	emptySince            time.Time
	newcomers             bool // pods came since the node was last read
	mayHaveCordoned       bool // a reply can be lost
	unmarkings            int  // attempts to remove the cordon's mark since it was written
	mayHaveVolumes        bool

	pods, present []*trackedPod
	byID          map[podID]*trackedPod
	chases        map[origin]*chase
	lookups
	explanations
}

func newDrain(c *config, client kubernetes.Interface, name string, planOnly bool) *drain {
	now := c.clock.Now()
	return &drain{
		config: c, client: client, planOnly: planOnly, summary: Report{Node: name},
		start: now, next: now, deadline: now.Add(c.timeout),
		byID: map[podID]*trackedPod{}, chases: map[origin]*chase{}, lookups: newLookups(),
	}
}

func (d *drain) elapsed() time.Duration { return d.clock.Now().Sub(d.start) }

func (d *drain) outOfTime() bool { return !d.clock.Now().Before(d.deadline) }

// call makes one request, unless the context has ended, and gives up on a server that does not answer.
func call[T any](ctx context.Context, d *drain, request func(context.Context) (T, error)) (T, error) {
	if err := ctx.Err(); err != nil {
		var none T
		return none, err
	}
	bounded, cancel := context.WithTimeout(ctx, min(max(d.deadline.Sub(d.clock.Now()), shortestCall), longestCall))
	defer cancel()
	result, err := request(bounded)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		err = apierrors.NewTimeoutError(err.Error(), 0) // which is transient, and not to be taken for the caller's deadline
	}
	return result, err
}

// passing returns err unless the request will never succeed, as a forbidden one will not.
func passing(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil && !polling.Transient(err) {
		return nil
	}
	return err
}

// backOff is the wait after so many failures, the last with err: it doubles from a second, unless the server asks for more.
func backOff(failures int, longest time.Duration, err error) time.Duration {
	asked, _ := apierrors.SuggestsClientDelay(err)
	return max(min(time.Second<<min(max(failures-1, 0), 8), longest), time.Duration(asked)*time.Second)
}

// step polls once, and then either moves to a later phase or sets the time of the next.
func (d *drain) step(ctx context.Context) {
	if d.phase > evicting {
		return
	}
	var err error
	if d.phase == preparing {
		err = d.prepare(ctx)
	}
	if d.phase == evicting {
		err = d.poll(ctx)
	}
	switch {
	case d.phase > evicting, ctx.Err() != nil:
	case errors.Is(err, ErrBlocked), err != nil && !polling.Transient(err):
		d.conclude(err)
	case d.outOfTime():
		d.explain(ctx)
		timeout := fmt.Errorf("%w after %s", ErrTimeout, d.timeout)
		if err != nil {
			timeout = fmt.Errorf("%w: %w", timeout, err)
		}
		d.conclude(timeout)
	default:
		d.pause(ctx, err)
	}
	if d.progress != nil {
		d.progress(d.report())
	}
}

func (d *drain) pause(ctx context.Context, err error) {
	wait := d.interval
	if err == nil {
		d.failures = 0
	} else {
		d.failures++
		wait = max(wait, backOff(d.failures, longestPause, err))
		d.logger.WarnContext(ctx, "will try again", "node", d.summary.Node, "after", wait, "error", err)
	}
	now := d.clock.Now()
	d.next = now.Add(min(wait, d.deadline.Sub(now)))
}

// conclude fixes the result. What is left is to give up the cordon.
func (d *drain) conclude(err error) {
	d.summary.Duration = d.elapsed()
	d.phase, d.failures, d.deadline = releasing, 0, d.clock.Now().Add(releaseTimeout)
	if err != nil {
		d.summary.Err = d.failure(err)
		d.logger.Error("not drained", "node", d.summary.Node, "error", d.summary.Err)
	} else if !d.planOnly {
		d.logger.Info("drained", "node", d.summary.Node, "took", d.summary.Duration)
	}
}

func (d *drain) anyPod(is func(*trackedPod) bool) bool { return slices.ContainsFunc(d.present, is) }

// prepare cordons the node, unless the drain could not succeed.
func (d *drain) prepare(ctx context.Context) error {
	node, err := d.getNode(ctx)
	if err != nil {
		return err
	}
	own := d.ownsCordon(node)
	d.summary.Cordoned, d.mayHaveCordoned = own && !d.planOnly, own
	d.mayHaveVolumes = len(node.Status.VolumesAttached) > 0 || node.Spec.Unschedulable // an earlier run may have evicted their pods
	if err := d.survey(ctx); err != nil {
		return err
	}
	d.rehearsals++
	if err := d.foreseeBudgets(ctx); err != nil && d.rehearsals < patience && !d.outOfTime() {
		return err
	}
	blocked := d.anyPod(func(p *trackedPod) bool { return p.Outcome == Blocked })
	unknown := slices.IndexFunc(d.present, func(p *trackedPod) bool { return p.Outcome == Waiting && p.lookupErr != nil })
	switch {
	case unknown >= 0 && (!blocked || d.rehearsals < patience):
		return d.present[unknown].lookupErr
	case blocked:
		return ErrBlocked
	case d.planOnly:
		d.conclude(nil)
		return nil
	}
	if err := d.cordon(ctx, node); err != nil {
		return err
	}
	d.phase = evicting
	return nil
}

// poll lists the node's pods and evicts those that are due. It reads the node only to
// confirm that it is drained, or when pods have come that the cordon should have kept off.
func (d *drain) poll(ctx context.Context) error {
	var node *corev1.Node
	if d.newcomers || !d.emptySince.IsZero() {
		var err error
		if node, err = d.keepCordoned(ctx); err != nil {
			return err
		}
	}
	if err := d.survey(ctx); err != nil {
		return err
	}
	if d.anyPod((*trackedPod).holdsDrain) {
		d.emptySince, d.summary.Volumes = time.Time{}, nil
		return d.evictTier(ctx)
	}
	if d.emptySince.IsZero() {
		d.emptySince = d.clock.Now()
		return nil
	}
	if node == nil || d.now.Sub(d.emptySince) < d.quiet {
		return nil
	}
	return d.confirm(ctx, node)
}

// confirm ends the drain of a node that has stayed empty, once its volumes have detached.
// If that takes any time, the last word is a further list's.
func (d *drain) confirm(ctx context.Context, node *corev1.Node) error {
	listed := d.clock.Now()
	attached, err := d.volumesToDetach(ctx, node)
	if d.summary.Volumes = attached; err != nil || len(attached) > 0 {
		return err
	}
	if err := d.unmark(ctx, node); err != nil {
		return err
	}
	if d.clock.Now().After(listed) {
		if err := d.survey(ctx); err != nil {
			return err
		}
	}
	if d.anyPod((*trackedPod).holdsDrain) {
		d.emptySince = time.Time{}
	} else {
		d.phase = drained
	}
	return nil
}
