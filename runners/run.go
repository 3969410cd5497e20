package runners

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/arguments"
)

// Run creates the workload that w describes, and waits for it as [Wait] does.
// It leaves the workload in the cluster even if the wait fails. It is an error if one of the name exists.
func Run(ctx context.Context, c kubernetes.Interface, w Workload, opts ...Option) (StartupStatus, error) {
	obj, err := w.Object()
	if err != nil {
		return StartupStatus{}, err
	}
	_, status, err := RunObject(ctx, c, obj, opts...)
	return status, err
}

// RunObject is [Run] for a ready-made object of one of the six kinds, such as an *appsv1.Deployment.
// The Ref names it, with any generateName completed, even on error. It is zero if nothing was created.
func RunObject(ctx context.Context, c kubernetes.Interface, obj runtime.Object, opts ...Option) (Ref, StartupStatus, error) {
	if arguments.IsNil(obj) {
		return Ref{}, StartupStatus{}, errors.New("runners: the object must not be nil")
	}
	kind, err := kindOfWorkload(obj)
	if err != nil {
		return Ref{}, StartupStatus{}, err
	}
	workload := obj.DeepCopyObject().(metav1.Object)
	ref := Ref{Kind: kind, Namespace: workload.GetNamespace(), Name: nameOrPattern(workload)}
	o, err := ref.operation(ctx, c, opts)
	if err != nil {
		return Ref{}, StartupStatus{}, err
	}
	created, err := o.createNew(ctx, ref.client(c), workload)
	if err != nil {
		status, err := o.result("create", err)
		return Ref{}, status, err
	}
	ref.Namespace, ref.Name = created.GetNamespace(), created.GetName()
	o.subject = ref.String()
	o.logger.Info("created", "workload", o.subject)
	w := newWorkloadWait(o, ref)
	w.seen, w.monitor.fresh = created, true
	status, err := o.result("wait for", w.run(ctx))
	return ref, status, err
}

// Wait waits until a workload has as many pods as it asks for, all of the wanted revision, Ready
// and available, and no others but those that have ended or are terminating.
// It returns the last status that it saw, of the wanted revision's pods, even on error.
//
// A DaemonSet asks for a pod on each node where its controller would put one. Pods that an update
// strategy spares, by OnDelete or a partition, count whatever their revision. A Job need only start:
// as many pods as it runs at once are Ready or have succeeded. One that its ttlSecondsAfterFinished
// may have removed between two polls is taken to have started.
//
// The wait ends early with a [RestartError], a [PodDiffError] or a [StallError], or with
// [ErrProgressDeadline], [ErrFailed] or [ErrDeleted].
func Wait(ctx context.Context, c kubernetes.Interface, ref Ref, opts ...Option) (StartupStatus, error) {
	o, err := ref.operation(ctx, c, opts)
	if err != nil {
		return StartupStatus{}, err
	}
	return o.result("wait for", newWorkloadWait(o, ref).run(ctx))
}

// Scale sets a workload's replicas, or a Job's parallelism, and waits as [Wait] does.
// A Job's pods that had succeeded by then do not count. A DaemonSet cannot be scaled.
func Scale(ctx context.Context, c kubernetes.Interface, ref Ref, replicas int32, opts ...Option) (StartupStatus, error) {
	o, err := ref.operation(ctx, c, opts)
	var patch workloadPatch
	switch {
	case err != nil:
		return StartupStatus{}, err
	case replicas < 0:
		return StartupStatus{}, fmt.Errorf("runners: the replicas of %s (%d) must not be negative", ref, replicas)
	case ref.Kind == DaemonSet:
		return StartupStatus{}, fmt.Errorf("runners: %s cannot be scaled: change its node selector", ref)
	case ref.Kind == Job:
		patch.Spec.Parallelism = &replicas
	default:
		patch.Spec.Replicas = &replicas
	}
	w := newWorkloadWait(o, ref)
	if err := o.retry(ctx, func(ctx context.Context) (err error) {
		w.seen, err = w.api.patch(ctx, ref.Name, patch)
		return err
	}); err != nil {
		return o.result("scale", err)
	}
	o.logger.Info("scaled", "workload", o.subject, "replicas", replicas)
	w.justScaled = true
	if job, ok := w.seen.(*batchv1.Job); ok {
		w.goals.earlier = job.Status.Succeeded
	}
	return o.result("wait for", w.run(ctx))
}

type workloadWait struct {
	*operation
	api     kindClient
	name    string
	goals   goalReader
	monitor monitor

	seen   metav1.Object // the workload, as it last was
	seenAt time.Time     // no later than that
	// justScaled is true while a missed progress deadline may date from before the scaling.
	justScaled bool
}

func newWorkloadWait(o *operation, ref Ref) *workloadWait {
	return &workloadWait{operation: o, api: ref.client(o.client), name: ref.Name, seenAt: o.deadline.Start, goals: goalReader{operation: o}, monitor: monitor{operation: o}}
}

func (w *workloadWait) run(ctx context.Context) error {
	err := w.deadline.Until(ctx, w.poll)
	w.monitor.dump(ctx, err)
	return err
}

func (w *workloadWait) poll(ctx context.Context) (done bool, err error) {
	g, err := w.readGoal(ctx)
	if err != nil {
		return errors.Is(err, ErrDeleted), err
	}
	var pods []corev1.Pod
	if g.counts != nil {
		if pods, err = w.listPods(ctx, workloadPods(w.seen)); err != nil {
			return false, err
		}
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !g.counts(&pod) })
	}
	if err := w.report(Startup(pods, g.expected), g.obstacle); err != nil {
		return true, err
	}
	before := w.monitor
	fault := w.monitor.observe(g, pods)
	if errors.Is(fault, ErrLostPods) || errors.Is(fault, ErrSurplusPods) {
		// The workload may have changed between the two reads, and its pods with it.
		if again, err := w.readGoal(ctx); err != nil || again.version != g.version {
			w.monitor = before
			return errors.Is(err, ErrDeleted), err
		}
	}
	w.justScaled = w.justScaled && (g.behind || errors.Is(g.failure, ErrProgressDeadline))
	reached := g.reached(w.status, pods)
	if g.failure != nil && !w.justScaled && (!reached || g.kind == Job) {
		return true, fmt.Errorf("%w: %s", g.failure, w.state())
	}
	return verdict(reached, fault)
}

func (w *workloadWait) readGoal(ctx context.Context) (goal, error) {
	asked := w.clock.Now()
	obj, err := w.api.get(ctx, w.name)
	if err != nil && (w.seen == nil || !apierrors.IsNotFound(err)) {
		return goal{}, err
	}
	if err == nil && obj.GetDeletionTimestamp() == nil && (w.seen == nil || !gone(w.seen, obj, err)) {
		if w.seen == nil || obj.GetGeneration() >= w.seen.GetGeneration() { // a cache may be behind the caller's own write
			w.seen, w.seenAt = obj, asked
		}
		return w.goals.read(ctx, w.seen)
	}
	if job, ok := w.seen.(*batchv1.Job); ok && job.Spec.TTLSecondsAfterFinished != nil {
		if err == nil && obj.GetUID() == job.UID { // on its way out, it still says how it ended
			job = obj.(*batchv1.Job)
		}
		// The TTL counts from a time in whole seconds, so it can end one early.
		g, expired := jobGoal(job, w.goals.earlier), w.clock.Now().Sub(w.seenAt)+time.Second >= time.Duration(*job.Spec.TTLSecondsAfterFinished)*time.Second
		if g.finished = g.finished || err != nil && expired; g.finished || g.failure != nil {
			return g, nil
		}
	}
	return goal{}, fmt.Errorf("%w: %s", ErrDeleted, w.state())
}
