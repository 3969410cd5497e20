package drain

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// The wait before a refused eviction is tried again doubles from the first to the second.
const (
	firstBackOff   = time.Second
	longestBackOff = 5 * time.Second
)

// evictDue tries each pod whose back-off has passed. Like kubectl, it also tries
// once a pod that is already terminating, which applies the grace period.
func (d *drain) evictDue(ctx context.Context) {
	for i := range d.report.Pods {
		pod := &d.report.Pods[i]
		p := d.seen[podID{pod.Namespace, pod.Name, pod.UID}]
		if due := pod.Outcome == Waiting && !p.retryAt.After(d.clock.Now()); (due || pod.Outcome == Terminating && pod.Attempts == 0) && ctx.Err() == nil {
			d.evict(ctx, pod, p)
		}
	}
}

func (d *drain) evict(ctx context.Context, pod *PodReport, p *progress) {
	opts := &metav1.DeleteOptions{GracePeriodSeconds: d.gracePeriodSeconds}
	if pod.UID != "" {
		opts.Preconditions = metav1.NewUIDPreconditions(string(pod.UID)) // never a successor of the same name
	}
	pod.Attempts++
	err := d.client.PolicyV1().Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: opts,
	})
	if p.accepted = err == nil; pod.Outcome == Terminating {
		return
	}
	if p.accepted {
		pod.Outcome, pod.Reason, pod.Message = Terminating, ReasonStopping, "it is still terminating"
		return
	}

	wait := min(firstBackOff<<min(pod.Attempts-1, 8), longestBackOff)
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		wait = max(wait, time.Duration(seconds)*time.Second)
	}
	p.retryAt, pod.Reason, pod.Message = d.clock.Now().Add(wait), ReasonAPIError, err.Error()
	switch cause, byBudget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); {
	case byBudget:
		pod.Reason, pod.Message = ReasonBudget, cause.Message
	case strings.Contains(err.Error(), "more than one PodDisruptionBudget"): // a 500 with no reason of its own
		pod.Outcome, pod.Reason = Blocked, ReasonBudget
	case apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		// It has gone or is about to; the next list will show.
	case !polling.Transient(err):
		pod.Outcome = Blocked
	}
}
