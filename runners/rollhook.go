package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// A Hook is a pod that must run to its end before a roll goes on.
type Hook struct {
	// Pod is run under a name made from the new controller's, and stays until that is deleted.
	// Its restart policy is Never unless it is OnFailure. Neither controller may select it.
	Pod *corev1.Pod
	// OnFailure applies if the pod fails or is deleted.
	OnFailure FailurePolicy
}

// A FailurePolicy says what a roll does about a hook that has failed.
type FailurePolicy int

// The failure policies.
const (
	// AbortOnFailure ends the roll with [ErrFailed]. Running the roll again runs the hook again.
	AbortOnFailure FailurePolicy = iota
	// RetryOnFailure runs the hook again, at growing intervals of up to a minute, until the timeout.
	RetryOnFailure
	// IgnoreFailure goes on as if the hook had passed.
	IgnoreFailure
)

func (h *Hook) validate() error {
	switch {
	case h == nil:
		return nil
	case h.Pod == nil || len(h.Pod.Spec.Containers) == 0:
		return errors.New("runners: a hook needs a pod with a container")
	case h.Pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		return errors.New("runners: a hook's pod would never end: give it the restart policy Never or OnFailure, or none")
	case h.OnFailure < AbortOnFailure || h.OnFailure > IgnoreFailure:
		return fmt.Errorf("runners: %d is not a failure policy", h.OnFailure)
	}
	return nil
}

// checkHookLabels refuses a hook whose pod a controller would adopt, and then delete as surplus.
func (r *roller) checkHookLabels(old metav1.Object) error {
	controllers := []*corev1.ReplicationController{r.To}
	if rc, ok := old.(*corev1.ReplicationController); ok {
		controllers = append(controllers, rc)
	}
	for _, rc := range controllers {
		selector := rc.Spec.Selector
		if len(selector) == 0 && rc.Spec.Template != nil {
			selector = rc.Spec.Template.Labels
		}
		for _, hook := range []*Hook{r.Before, r.Between, r.After} {
			if hook != nil && len(selector) > 0 && labels.ValidatedSetSelector(selector).Matches(labels.Set(hook.Pod.Labels)) {
				return fmt.Errorf("%s would adopt a hook's pod: give that other labels than %s", rc.Name, labels.Set(selector))
			}
		}
	}
	return nil
}

type hookRun struct {
	*roller
	pods   kindClient
	pod    *corev1.Pod
	policy FailurePolicy

	underWay bool // an attempt has been made or found that has yet to be judged
	exists   bool // and its pod has been seen
	failure  error
	backOff  time.Duration
	due      time.Time
}

func (r *roller) runHook(ctx context.Context, stage string, hook *Hook) error {
	if hook == nil {
		return nil
	}
	// The name is the same for every attempt of this roll, so that two never run at once.
	pod := hook.Pod.DeepCopy()
	pod.ObjectMeta = metav1.ObjectMeta{
		Name:   fmt.Sprintf("%s-%s-%s", hookPrefix(r.next.Name), stage, shortHash([]byte(r.next.Name+string(r.next.UID)))),
		Labels: pod.Labels, Annotations: pod.Annotations,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: string(ReplicationController), Name: r.next.Name, UID: r.next.UID}},
	}
	pod.Spec.RestartPolicy = cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyNever)
	h := &hookRun{roller: r, pods: untyped(r.client.CoreV1().Pods(r.namespace)), pod: pod, policy: hook.OnFailure}
	if err := r.deadline.Until(ctx, h.poll); err != nil {
		return fmt.Errorf("the hook %q: %w", stage, err)
	}
	r.obstacle = ""
	return nil
}

// hookPrefix leaves room for a suffix, and does not end in a dot.
func hookPrefix(name string) string { return strings.TrimRight(name[:min(len(name), 200)], ".") }

func (h *hookRun) poll(ctx context.Context) (done bool, err error) {
	obj, err := h.pods.get(ctx, h.pod.Name)
	if apierrors.IsNotFound(err) {
		if _, err := h.getNext(ctx); err != nil { // its hooks' pods go with it
			return errors.Is(err, ErrDeleted), err
		}
		if h.exists {
			return h.failed(fmt.Errorf("pod %s %w: it was deleted", h.pod.Name, ErrFailed))
		}
		return false, h.start(ctx)
	}
	if err != nil {
		return false, err
	}
	switch pod := obj.(*corev1.Pod); {
	case pod.Status.Phase == corev1.PodSucceeded && pod.DeletionTimestamp == nil:
		return true, nil
	case pod.DeletionTimestamp != nil: // it may exit with 0 without having done its work
		h.obstacle = describeLeftPods([]corev1.Pod{*pod})
	case pod.Status.Phase != corev1.PodFailed:
		h.underWay, h.exists = true, true
		h.obstacle = fmt.Sprintf("; pod %s is %s", pod.Name, strings.TrimSuffix(string(pod.Status.Phase)+": "+holdUp(pod, allContainerStatuses(pod)), ": "))
		if h.failure != nil {
			h.obstacle += "; earlier, " + h.failure.Error()
		}
	case h.underWay || h.policy == IgnoreFailure:
		return h.failed(podFailure(pod))
	case !h.clock.Now().Before(h.due): // until then its log can be read
		return false, deleteExactly(ctx, h.pods, pod, nil)
	}
	return false, nil
}

func (h *hookRun) start(ctx context.Context) error {
	if h.clock.Now().Before(h.due) {
		return nil
	}
	h.underWay = true // whatever the reply says
	_, err := h.pods.create(ctx, h.pod)
	if h.exists = err == nil; h.exists {
		h.logger.Info("started a hook", "namespace", h.namespace, "pod", h.pod.Name)
	}
	return err
}

func (h *hookRun) failed(failure error) (done bool, err error) {
	h.logger.Warn("a hook failed", "namespace", h.namespace, "error", failure)
	switch h.policy {
	case AbortOnFailure:
		return true, failure
	case IgnoreFailure:
		return true, nil
	}
	h.underWay, h.exists, h.failure, h.obstacle = false, false, failure, "; "+failure.Error()
	h.backOff = min(max(2*h.backOff, time.Second), time.Minute)
	h.due = h.clock.Now().Add(h.backOff)
	return false, nil
}
