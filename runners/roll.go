package runners

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// A Rollout says how [Roll] replaces one ReplicationController with another.
type Rollout struct {
	// From names the old controller, in the namespace of To.
	From string
	// To is the new controller, which Roll creates. Without replicas, it gets as many as From has.
	To *corev1.ReplicationController

	// Recreate has all the old pods gone before a new one starts. Otherwise they are replaced a few at a time.
	Recreate bool
	// MaxSurge and MaxUnavailable bound a roll that is not Recreate, as they do a Deployment's: by a number,
	// or a percentage of the new replicas that is rounded up and down. If both are zero, MaxSurge is 1.
	MaxSurge, MaxUnavailable intstr.IntOrString

	// Before runs before any pod is replaced, and After when all are. Between runs when the old
	// pods are gone, for Recreate, and otherwise when the first new pod is available. Each may be nil.
	Before, Between, After *Hook
}

// A roll keeps its state on the new controller.
const (
	rollPlanAnnotation     = "runners.fakecluster.io/roll"
	rollReplicasAnnotation = "runners.fakecluster.io/roll-replicas"
	rollStepsAnnotation    = "runners.fakecluster.io/roll-steps-done"
)

// Roll moves from one ReplicationController to another, and leaves the old one with no replicas.
// It returns the last status that it saw, of the new one's pods, even on error. It ends early as [Wait] does.
//
// A roll that fails or is interrupted stays as it is. Run it again, and it goes on from there without
// repeating a hook that has passed. It is an error if the new controller exists and is not of such a
// roll, from the same controller to the same template in the same way.
func Roll(ctx context.Context, c kubernetes.Interface, rollout Rollout, opts ...Option) (StartupStatus, error) {
	if rollout.To == nil {
		return StartupStatus{}, errors.New("runners: the rollout has no controller to roll to")
	}
	ref := Ref{Kind: ReplicationController, Namespace: rollout.To.Namespace, Name: rollout.To.Name}
	o, err := ref.operation(ctx, c, opts)
	if err != nil {
		return StartupStatus{}, err
	}
	if err := rollout.validate(o.namespace); err != nil {
		return StartupStatus{}, err
	}
	r := &roller{operation: o, Rollout: rollout, api: ref.client(c), monitor: monitor{operation: o}}
	err = r.run(ctx)
	r.monitor.dump(ctx, err)
	return o.result("roll to", err)
}

func (r *Rollout) validate(namespace string) error {
	if err := validateNames(namespace, r.From); err != nil {
		return fmt.Errorf("%w (the rollout's From)", err)
	}
	surge, unavailable, err := r.bounds(100)
	switch {
	case r.From == r.To.Name:
		return fmt.Errorf("runners: cannot roll from %q to itself", r.From)
	case r.To.Spec.Template == nil || ptr.Deref(r.To.Spec.Replicas, 0) < 0:
		return fmt.Errorf("runners: %q needs a template, and replicas that are not negative", r.To.Name)
	case err != nil:
		return fmt.Errorf("runners: MaxSurge and MaxUnavailable: %w", err)
	case surge < 0 || unavailable < 0:
		return errors.New("runners: MaxSurge and MaxUnavailable must not be negative")
	case r.Recreate && surge+unavailable > 0:
		return errors.New("runners: MaxSurge and MaxUnavailable do not apply to Recreate")
	}
	return cmp.Or(r.Before.validate(), r.Between.validate(), r.After.validate())
}

func (r *Rollout) bounds(replicas int) (surge, unavailable int, err error) {
	surge, surgeErr := intstr.GetScaledValueFromIntOrPercent(&r.MaxSurge, replicas, true)
	unavailable, err = intstr.GetScaledValueFromIntOrPercent(&r.MaxUnavailable, replicas, false)
	return surge, unavailable, cmp.Or(surgeErr, err)
}

type roller struct {
	*operation
	Rollout
	api     kindClient
	monitor monitor

	next                         *corev1.ReplicationController
	replicas, surge, unavailable int
}

func (r *roller) run(ctx context.Context) error {
	done, err := r.begin(ctx)
	if err != nil {
		return err
	}
	r.status.Expected = r.replicas
	r.surge, r.unavailable, _ = r.bounds(r.replicas)
	if _, given, _ := r.bounds(100); r.surge == 0 && given > 0 {
		r.unavailable = max(r.unavailable, 1)
	} else if r.surge+r.unavailable == 0 {
		r.surge = 1
	}
	steps := []func() error{
		func() error { return r.runHook(ctx, "before", r.Before) },
		func() error { return r.moveHalfway(ctx) },
		func() error { return r.runHook(ctx, "between", r.Between) },
		func() error { return r.move(ctx, r.replicas, true) },
		func() error { return r.runHook(ctx, "after", r.After) },
	}
	for i := max(done, 0); i < len(steps); i++ {
		if err := steps[i](); err != nil {
			return err
		}
		var patch workloadPatch
		patch.Metadata.Annotations = map[string]*string{rollStepsAnnotation: ptr.To(strconv.Itoa(i + 1))}
		if err := r.retry(ctx, func(ctx context.Context) error { return patchExactly(ctx, r.api, r.next, patch) }); err != nil {
			return err
		}
	}
	if r.polled {
		return nil
	}
	return r.deadline.Until(ctx, func(ctx context.Context) (bool, error) { // an earlier call moved the pods
		_, next, err := r.look(ctx)
		if err == nil {
			return true, r.report(next.status, "")
		}
		return errors.Is(err, ErrDeleted), err
	})
}

// begin creates the new controller with no replicas, or finds it, and returns how many steps are done.
func (r *roller) begin(ctx context.Context) (done int, err error) {
	template, err := json.Marshal(r.To.Spec.Template)
	if err != nil {
		return 0, err
	}
	plan := fmt.Sprintf("from=%s recreate=%t template=%s", r.From, r.Recreate, shortHash(template))
	old, err := r.find(ctx, r.api, r.From)
	if err != nil {
		return 0, err
	}
	next, err := r.find(ctx, r.api, r.To.Name)
	if err != nil {
		return 0, err
	}
	if old == nil && next == nil {
		return 0, apierrors.NewNotFound(corev1.Resource("replicationcontrollers"), r.From)
	}
	if err := r.checkHookLabels(old); err != nil {
		return 0, err
	}
	if next == nil {
		rc := r.To.DeepCopy()
		replicas := cmp.Or(rc.Spec.Replicas, old.(*corev1.ReplicationController).Spec.Replicas, ptr.To[int32](1))
		rc.Spec.Replicas = ptr.To[int32](0)
		metav1.SetMetaDataAnnotation(&rc.ObjectMeta, rollPlanAnnotation, plan)
		metav1.SetMetaDataAnnotation(&rc.ObjectMeta, rollReplicasAnnotation, strconv.Itoa(int(*replicas)))
		metav1.SetMetaDataAnnotation(&rc.ObjectMeta, rollStepsAnnotation, "0")
		if next, err = r.create(ctx, r.api, rc); err != nil {
			return 0, err
		}
		r.monitor.fresh = true
		r.logger.Info("created", "workload", r.subject)
	}
	r.next = next.(*corev1.ReplicationController)
	replicas, replicasErr := strconv.ParseUint(r.next.Annotations[rollReplicasAnnotation], 10, 31)
	done, err = strconv.Atoi(r.next.Annotations[rollStepsAnnotation])
	if r.next.Annotations[rollPlanAnnotation] != plan || replicasErr != nil || err != nil {
		return 0, fmt.Errorf("%w, and is not of this roll: stop it, or choose another name", alreadyThere(r.To.Name))
	}
	r.replicas = int(ptr.Deref(r.To.Spec.Replicas, int32(replicas)))
	return done, nil
}

func (r *roller) moveHalfway(ctx context.Context) error {
	switch {
	case r.Recreate:
		return r.move(ctx, 0, true)
	case r.Between != nil:
		return r.move(ctx, min(1, r.replicas), false)
	}
	return nil
}

// A rollSide is one of the two controllers, at one poll.
type rollSide struct {
	rc        *corev1.ReplicationController // nil if the old one is gone
	goal      goal
	pods      []corev1.Pod
	status    StartupStatus
	available int
}

func (r *roller) side(rc *corev1.ReplicationController, pods []corev1.Pod) rollSide {
	s := rollSide{rc: rc, goal: controllerGoal(rc)}
	s.pods = slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return !controls(rc, &pod) })
	s.status = Startup(s.pods, r.replicas)
	s.available = min(s.status.Ready, int(rc.Status.AvailableReplicas))
	return s
}

func (r *roller) getNext(ctx context.Context) (*corev1.ReplicationController, error) {
	to, err := r.client.CoreV1().ReplicationControllers(r.namespace).Get(ctx, r.next.Name, metav1.GetOptions{})
	if gone(r.next, to, err) || err == nil && to.DeletionTimestamp != nil {
		return nil, ErrDeleted
	}
	return to, err
}

func (r *roller) look(ctx context.Context) (old, next rollSide, err error) {
	to, err := r.getNext(ctx)
	if err != nil {
		return old, next, err
	}
	selector := to.Spec.Selector
	from, err := r.client.CoreV1().ReplicationControllers(r.namespace).Get(ctx, r.From, metav1.GetOptions{})
	switch {
	case err == nil:
		selector = commonLabels(selector, from.Spec.Selector)
	case apierrors.IsNotFound(err):
		from = nil
	default:
		return old, next, err
	}
	pods, err := r.listPods(ctx, matchingLabels(&metav1.LabelSelector{MatchLabels: selector}))
	if from != nil {
		old = r.side(from, pods)
	}
	return old, r.side(to, pods), err
}

// move scales the two controllers until the new one has so many pods available and, if retire
// is true, the old one has none. Otherwise it takes from the old one only to make room.
func (r *roller) move(ctx context.Context, target int, retire bool) error {
	r.monitor.advanced = time.Time{}
	return r.deadline.Until(ctx, func(ctx context.Context) (bool, error) {
		old, next, err := r.look(ctx)
		if err != nil {
			return errors.Is(err, ErrDeleted), err
		}
		g := next.goal
		g.expected = r.replicas
		left := slices.DeleteFunc(old.pods, func(pod corev1.Pod) bool {
			if pod.DeletionTimestamp != nil {
				return !r.Recreate
			}
			return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		})
		g.outstanding = len(left) - next.available
		if r.Recreate {
			g.obstacle += describeLeftPods(left)
		} else {
			g.note(len(left) > 0, fmt.Sprintf("%d pods of %s are left", len(left), r.From))
		}
		if err := r.report(next.status, g.obstacle); err != nil {
			return true, err
		}
		retired := old.goal.asked == 0 && len(left) == 0 && !old.goal.behind
		reached := next.available >= target && (!retire || retired && g.asked == target && next.status.Created == target)
		if done, err := verdict(reached, r.monitor.observe(g, next.pods)); done {
			return true, err
		}
		if old.goal.behind || g.behind { // their counts may be about to change
			return false, nil
		}
		oldSize, nextSize := r.sizes(old, next, target, retire)
		if err := r.resize(ctx, old, oldSize); err != nil {
			return false, err
		}
		return false, r.resize(ctx, next, nextSize)
	})
}

// sizes gives the next step. It relies on a controller to delete the pods that are not Ready first.
func (r *roller) sizes(old, next rollSide, target int, retire bool) (oldSize, nextSize int) {
	if r.Recreate {
		return 0, target
	}
	most := r.replicas + r.surge
	oldSize = max(r.replicas-r.unavailable-next.available, 0)
	if !retire {
		oldSize = max(oldSize, most-target)
	}
	nextSize = max(next.goal.asked, most-max(old.goal.asked, old.status.Created))
	return min(oldSize, old.goal.asked), min(nextSize, target)
}

func (r *roller) resize(ctx context.Context, side rollSide, replicas int) error {
	if side.rc == nil || side.goal.asked == replicas {
		return nil
	}
	var patch workloadPatch
	patch.Spec.Replicas = ptr.To(int32(replicas))
	err := patchExactly(ctx, r.api, side.rc, patch)
	if errors.Is(err, ErrDeleted) {
		return nil // the next poll tells which, and whether that matters
	}
	if err == nil {
		r.logger.Info("scaled", "workload", Ref{ReplicationController, r.namespace, side.rc.Name}.String(), "replicas", replicas)
	}
	return err
}
