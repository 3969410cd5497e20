package drain

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// longestErrorPause caps the back-off of an eviction that something other than a budget refused.
const longestErrorPause = 15 * time.Second

// A refusal is why a pod's last eviction failed.
type refusal struct {
	err     error
	reason  Reason
	message string
	denials int // refusals in a row that do not look as if they will pass
}

// final reports whether the server meant it.
func (r refusal) final() bool { return r.err != nil && (r.denials > 0 || r.reason != ReasonAPIError) }

// A queue is the pods to which one budget gives the same answer.
type queue struct {
	namespace, refusal string
	ready              bool
}

func (p *trackedPod) queue() queue { return queue{p.Namespace, p.refusal.message, ready(p.pod)} }

func (p *trackedPod) wantsEviction() bool {
	return p.Action == Evict && p.Outcome != Skipped && (p.Outcome != Terminating || p.repeatDeletion)
}

// evictTier evicts the pods of the lowest tier whose back-off has passed.
func (d *drain) evictTier(ctx context.Context) error {
	tier := math.MaxInt
	for _, p := range d.present {
		if p.holdsDrain() {
			tier = min(tier, p.Tier)
		}
	}
	var due []*trackedPod
	for _, p := range d.present {
		switch {
		case !p.wantsEviction():
		case p.Tier == tier && !p.retryAt.After(d.now):
			due = append(due, p)
		case p.Tier > tier && p.Outcome == Waiting:
			p.Reason, p.Message = ReasonTier, fmt.Sprintf("it is in tier %d, and tier %d has yet to go", p.Tier, tier)
			d.log(ctx, p)
		}
	}
	d.evictInTurn(ctx, due)

	inTier := func(outcomes ...Outcome) bool {
		return d.anyPod(func(p *trackedPod) bool { return p.Tier == tier && slices.Contains(outcomes, p.Outcome) })
	}
	if inTier(Blocked) && !inTier(Waiting, Terminating) {
		d.explain(ctx)
		return ErrBlocked
	}
	d.explainAtTimes(ctx)
	return nil
}

// evictInTurn starts with the pod that was tried longest ago. Once a budget has refused
// one, the others that it refused before share that answer, and cost no request.
func (d *drain) evictInTurn(ctx context.Context, due []*trackedPod) {
	slices.SortStableFunc(due, func(a, b *trackedPod) int { return a.triedAt.Compare(b.triedAt) })
	closed := map[queue]time.Time{}
	for _, p := range due {
		if ctx.Err() != nil || d.outOfTime() {
			return
		}
		if until, ok := closed[p.queue()]; ok && p.refusal.reason == ReasonBudget {
			p.retryAt = until
			continue
		}
		d.evict(ctx, p)
		d.update(p)
		d.log(ctx, p)
		if p.refusal.reason == ReasonBudget {
			closed[p.queue()] = p.retryAt
		} else if _, asked := apierrors.SuggestsClientDelay(p.refusal.err); asked && apierrors.IsTooManyRequests(p.refusal.err) {
			return // the server is overloaded
		}
	}
}

func (d *drain) evict(ctx context.Context, p *trackedPod) {
	opts := &metav1.DeleteOptions{GracePeriodSeconds: d.gracePeriodSeconds()}
	if p.UID != "" {
		opts.Preconditions = metav1.NewUIDPreconditions(string(p.UID)) // never a successor of the same name
	}
	_, err := call(ctx, d, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, d.client.PolicyV1().Evictions(p.Namespace).Evict(ctx, &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}, DeleteOptions: opts,
		})
	})
	p.Attempts++
	p.triedAt, p.refusal = d.clock.Now(), readRefusal(err, p.refusal.denials)
	if p.refusal.reason == ReasonBudget {
		p.retryAt = p.triedAt.Add(backOff(p.Attempts, longestPause, err))
	} else {
		p.retryAt = p.triedAt.Add(backOff(p.Attempts, longestErrorPause, err))
	}
	if p.pod.DeletionTimestamp != nil {
		p.repeatDeletion = err != nil && !p.refusal.final()
		return
	}
	p.accepted = err == nil
	p.unsure = err != nil && !p.refusal.final() && polling.Transient(err) && !apierrors.IsTooManyRequests(err) && !apierrors.IsConflict(err)
	if key := originOf(p.pod); p.accepted || p.unsure {
		if d.chases[key] == nil {
			d.chases[key] = &chase{}
		}
		d.chases[key].evicted = true
	}
}

// readRefusal sorts an eviction's error, given the denials that came before it.
func readRefusal(err error, denials int) refusal {
	if err == nil {
		return refusal{}
	}
	r := refusal{err: err, reason: ReasonAPIError, message: err.Error()}
	switch cause, byBudget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); {
	case byBudget:
		r.reason, r.message = ReasonBudget, cause.Message
	case apierrors.IsForbidden(err) && strings.HasPrefix(r.message, "poddisruptionbudget"): // its controller has yet to catch up
		r.reason = ReasonBudget
	case strings.Contains(r.message, "more than one PodDisruptionBudget"): // a 500 with no reason of its own
		r.reason, r.denials = ReasonSeveralBudgets, denials+1
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		r.reason, r.message = ReasonNamespaceTerminating, "its namespace is terminating, and has yet to delete it"
	case apierrors.IsNotFound(err): // it has gone, as the next list will show
	case !polling.Transient(err):
		r.denials = denials + 1
	}
	return r
}
