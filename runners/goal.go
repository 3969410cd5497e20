package runners

import (
	"context"
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// A goal is what a workload asks for, and what its controller says, at one poll.
type goal struct {
	kind     Kind // empty for bare pods
	expected int
	// counts picks the workload's own pods of the wanted revision. It is nil while that is not known.
	counts func(*corev1.Pod) bool
	// asked is how many of those the controller keeps now. A rollout has it differ from expected.
	asked int
	// version changes whenever a controller may have been told to delete such pods.
	version goalVersion
	// behind is true until the controller has seen the version.
	behind bool

	// outstanding is how many pods the controller has yet to update, remove or find available.
	outstanding int
	minReady    time.Duration
	// succeeded and finished are a Job's. The earlier successes, of before a scaling, show nothing of it.
	succeeded, earlier int
	finished           bool
	obstacle           string
	failure            error
}

type goalVersion struct{ workload, replicaSet int64 }

// A goalReader remembers where a workload's wanted revision is, so as to look for it once.
type goalReader struct {
	*operation
	generation int64
	revision   string // a ReplicaSet's name, or a hash
	earlier    int32  // a Job's successes, when it was scaled
}

func (r *goalReader) read(ctx context.Context, obj metav1.Object) (g goal, err error) {
	if r.generation != obj.GetGeneration() {
		r.generation, r.revision = obj.GetGeneration(), ""
	}
	switch w := obj.(type) {
	case *corev1.ReplicationController:
		g = controllerGoal(w)
	case *appsv1.ReplicaSet:
		g = replicasGoal(ReplicaSet, w, w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Spec.MinReadySeconds)
		g.await(w.Status.Replicas, w.Status.Replicas, w.Status.AvailableReplicas)
		for _, c := range w.Status.Conditions {
			g.note(c.Type == appsv1.ReplicaSetReplicaFailure, c.Message)
		}
	case *appsv1.Deployment:
		g, err = r.deploymentGoal(ctx, w)
	case *appsv1.DaemonSet:
		g, err = r.daemonSetGoal(ctx, w)
	case *appsv1.StatefulSet:
		g = statefulSetGoal(w)
	case *batchv1.Job:
		g = jobGoal(w, r.earlier)
	}
	return g, err
}

func replicasGoal(kind Kind, obj metav1.Object, observed int64, replicas, minReadySeconds int32) goal {
	g := goal{
		kind: kind, expected: int(replicas), asked: int(replicas), minReady: time.Duration(minReadySeconds) * time.Second,
		counts:  func(pod *corev1.Pod) bool { return controls(obj, pod) },
		version: goalVersion{workload: obj.GetGeneration()}, behind: observed < obj.GetGeneration(),
	}
	g.note(g.behind, "the controller has not seen the latest change")
	return g
}

func (g *goal) note(applies bool, obstacle string) {
	if applies {
		g.obstacle += "; " + obstacle
	}
}

// await takes a controller's counts of all its pods, of those that need no update, and of the available ones.
func (g *goal) await(all, updated, available int32) {
	old, extra, unavailable := max(int(all-updated), 0), max(int(updated)-g.expected, 0), max(g.expected-int(available), 0)
	g.outstanding = old + extra + unavailable + max(g.expected-int(updated), 0)
	g.note(old > 0, fmt.Sprintf("%d pods of earlier revisions are left", old))
	g.note(extra > 0, fmt.Sprintf("%d pods have yet to go", extra))
	g.note(unavailable > 0 && g.minReady > 0, fmt.Sprintf("%d are available, which takes %s of being ready", available, g.minReady))
}

func controllerGoal(rc *corev1.ReplicationController) goal {
	g := replicasGoal(ReplicationController, rc, rc.Status.ObservedGeneration, ptr.Deref(rc.Spec.Replicas, 1), rc.Spec.MinReadySeconds)
	g.await(rc.Status.Replicas, rc.Status.Replicas, rc.Status.AvailableReplicas)
	for _, c := range rc.Status.Conditions {
		g.note(c.Type == corev1.ReplicationControllerReplicaFailure, c.Message)
	}
	return g
}

func (r *goalReader) deploymentGoal(ctx context.Context, d *appsv1.Deployment) (goal, error) {
	g := replicasGoal(Deployment, d, d.Status.ObservedGeneration, ptr.Deref(d.Spec.Replicas, 1), d.Spec.MinReadySeconds)
	g.await(d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas)
	g.note(d.Spec.Paused, "it is paused")
	for _, c := range d.Status.Conditions {
		g.note(c.Type == appsv1.DeploymentReplicaFailure, c.Message)
		if c.Reason == "ProgressDeadlineExceeded" && !g.behind {
			g.failure = ErrProgressDeadline
		}
	}
	g.counts = nil
	rs, err := r.wantedReplicaSet(ctx, d)
	if rs != nil {
		g.counts = func(pod *corev1.Pod) bool { return controls(rs, pod) }
		g.asked, g.version.replicaSet = int(ptr.Deref(rs.Spec.Replicas, 1)), rs.Generation
		g.behind = g.behind || rs.Status.ObservedGeneration < rs.Generation
	}
	return g, err
}

// wantedReplicaSet goes by the template, since the revision annotation lags while a Deployment
// is paused or recreates its pods. It returns nil if there is none yet.
func (r *goalReader) wantedReplicaSet(ctx context.Context, d *appsv1.Deployment) (wanted *appsv1.ReplicaSet, err error) {
	sets := r.client.AppsV1().ReplicaSets(r.namespace)
	if r.revision != "" {
		rs, err := sets.Get(ctx, r.revision, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if err == nil && controls(d, rs) {
			return rs, nil
		}
		r.revision = ""
	}
	list, err := sets.List(ctx, workloadPods(d))
	if err != nil {
		return nil, err
	}
	var annotated *appsv1.ReplicaSet
	for i := range list.Items {
		switch rs := &list.Items[i]; {
		case !controls(d, rs):
		case hasTemplateOf(rs, d):
			if wanted == nil || rs.CreationTimestamp.Before(&wanted.CreationTimestamp) {
				wanted = rs
			}
		case revisionNumber(rs) == revisionNumber(d):
			annotated = rs
		}
	}
	// Templates differ if only one has defaults. Once the controller counts updated pods, the annotation is current.
	if wanted == nil && d.Status.ObservedGeneration >= d.Generation && d.Status.UpdatedReplicas > 0 {
		wanted = annotated
	}
	if wanted != nil {
		r.revision = wanted.Name
	}
	return wanted, nil
}

func unhashed(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return template
}

// daemonSetGoal leaves it to the controller to say on how many nodes the pods can run.
func (r *goalReader) daemonSetGoal(ctx context.Context, ds *appsv1.DaemonSet) (goal, error) {
	status := ds.Status
	g := replicasGoal(DaemonSet, ds, status.ObservedGeneration, status.DesiredNumberScheduled, ds.Spec.MinReadySeconds)
	updated, onDelete := status.UpdatedNumberScheduled, ds.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	if onDelete {
		updated = status.CurrentNumberScheduled
	}
	g.await(status.CurrentNumberScheduled, updated, status.NumberAvailable)
	if r.revision == "" && !g.behind {
		list, err := r.client.AppsV1().ControllerRevisions(r.namespace).List(ctx, workloadPods(ds))
		if err != nil {
			return g, err
		}
		var latest int64
		for i := range list.Items {
			if revision := &list.Items[i]; controls(ds, revision) && revision.Revision > latest {
				latest, r.revision = revision.Revision, revision.Labels[appsv1.ControllerRevisionHashLabelKey]
			}
		}
	}
	switch hash := r.revision; {
	case hash == "": // an empty status then says nothing, whatever its generation
		g.note(!g.behind, "the controller has made no revision")
		g.counts, g.behind = nil, true
	case !onDelete:
		g.counts = func(pod *corev1.Pod) bool {
			return controls(ds, pod) && pod.Labels[appsv1.ControllerRevisionHashLabelKey] == hash
		}
	}
	return g, nil
}

// statefulSetGoal takes any revision from the members that the strategy does not update.
func statefulSetGoal(set *appsv1.StatefulSet) goal {
	g := replicasGoal(StatefulSet, set, set.Status.ObservedGeneration, ptr.Deref(set.Spec.Replicas, 1), set.Spec.MinReadySeconds)
	first, replicas, spared := firstOrdinal(set), g.expected, 0
	if strategy := set.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		spared = replicas
	} else if strategy.RollingUpdate != nil {
		spared = int(ptr.Deref(strategy.RollingUpdate.Partition, 0))
	}
	updated := set.Status.UpdatedReplicas
	if spared > 0 {
		updated = set.Status.Replicas
	}
	g.await(set.Status.Replicas, updated, set.Status.AvailableReplicas)
	g.counts = nil
	if !g.behind {
		g.counts = func(pod *corev1.Pod) bool {
			ordinal, ok := ordinalAfter(set.Name, pod.Name)
			index := ordinal - first
			return ok && controls(set, pod) && index >= 0 && index < replicas &&
				(index < spared || pod.Labels[appsv1.ControllerRevisionHashLabelKey] == set.Status.UpdateRevision)
		}
	}
	return g
}

func jobGoal(job *batchv1.Job, earlier int32) goal {
	parallelism := ptr.Deref(job.Spec.Parallelism, 1)
	if completions := job.Spec.Completions; completions != nil {
		parallelism = min(parallelism, max(*completions-earlier, 0))
	}
	g := replicasGoal(Job, job, job.Generation, parallelism, 0)
	g.succeeded, g.earlier = int(job.Status.Succeeded), int(earlier)
	g.note(ptr.Deref(job.Spec.Suspend, false), "it is suspended")
	if job.Spec.Completions == nil && g.succeeded > 0 { // after one success, it starts no more pods
		g.expected = min(g.expected, g.succeeded-g.earlier+int(job.Status.Active))
	}
	if end := jobEnd(job); end != nil && end.Type == batchv1.JobFailed {
		g.failure = jobFailure(end)
	} else {
		g.finished = end != nil
	}
	return g
}

// reached reports whether the pods that count, whose status is s, are all that the goal asks for.
func (g *goal) reached(s StartupStatus, pods []corev1.Pod) bool {
	switch {
	case g.kind == Job:
		return g.finished || s.Ready+max(g.succeeded, countSucceeded(pods))-g.earlier >= g.expected && s.Created <= g.asked
	case g.behind || g.outstanding > 0:
		return false
	case g.kind == DaemonSet: // a pod stays on a node that has since been tainted NoSchedule
		return s.Ready >= g.expected
	}
	return s.Ready == g.expected && s.Created == g.expected
}

func countSucceeded(pods []corev1.Pod) (n int) {
	for i := range pods {
		if pods[i].Status.Phase == corev1.PodSucceeded {
			n++
		}
	}
	return n
}
