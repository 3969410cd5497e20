package deployment

import (
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	reasonAvailable = "NewReplicaSetAvailable"
	reasonUpdated   = "ReplicaSetUpdated"
	reasonTimedOut  = "ProgressDeadlineExceeded"
	reasonPaused    = "DeploymentPaused"
)

func (r *rollout) condition(conditionType appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	for i := range r.d.Status.Conditions {
		if r.d.Status.Conditions[i].Type == conditionType {
			return &r.d.Status.Conditions[i]
		}
	}
	return nil
}

func (r *rollout) progressReason() string {
	if c := r.condition(appsv1.DeploymentProgressing); c != nil {
		return c.Reason
	}
	return ""
}

func (r *rollout) removeCondition(conditionType appsv1.DeploymentConditionType) {
	r.d.Status.Conditions = slices.DeleteFunc(r.d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == conditionType })
}

// setCondition moves a changed condition to the end. Progress always counts as
// a change, since the deadline runs from its time.
func (r *rollout) setCondition(c appsv1.DeploymentCondition) {
	c.LastUpdateTime, c.LastTransitionTime = r.Engine.Timestamp(), r.Engine.Timestamp()
	if old := r.condition(c.Type); old != nil && old.Status == c.Status {
		if old.Reason == c.Reason && c.Reason != reasonUpdated {
			return
		}
		c.LastTransitionTime = old.LastTransitionTime
	}
	r.removeCondition(c.Type)
	r.d.Status.Conditions = append(r.d.Status.Conditions, c)
}

// tracksProgress is false for the longest deadline, which stands for none.
func (r *rollout) tracksProgress() bool { return *r.d.Spec.ProgressDeadlineSeconds != math.MaxInt32 }

func (r *rollout) setProgressing(status corev1.ConditionStatus, reason, message string) {
	if r.tracksProgress() {
		r.setCondition(appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: status, Reason: reason, Message: message})
	}
}

func (r *rollout) notePause() {
	switch reason := r.progressReason(); {
	case reason == reasonTimedOut:
	case r.d.Spec.Paused:
		r.setProgressing(corev1.ConditionUnknown, reasonPaused, "Deployment is paused")
	case reason == reasonPaused:
		r.setProgressing(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	}
}

func (r *rollout) updateCounts() {
	status, all := &r.d.Status, r.all()
	*status = appsv1.DeploymentStatus{ObservedGeneration: r.d.Generation, Conditions: status.Conditions, CollisionCount: status.CollisionCount}
	for _, rs := range all {
		status.Replicas += rs.Status.Replicas
		status.ReadyReplicas += rs.Status.ReadyReplicas
		status.AvailableReplicas += rs.Status.AvailableReplicas
	}
	if r.current != nil {
		status.UpdatedReplicas = r.current.Status.Replicas
	}
	status.UnavailableReplicas = max(0, wanted(all)-status.AvailableReplicas)

	c := appsv1.DeploymentCondition{
		Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable", Message: "Deployment has minimum availability.",
	}
	if _, unavailable := r.bounds(); status.AvailableReplicas < *r.d.Spec.Replicas-unavailable {
		c.Status, c.Reason, c.Message = corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability."
	}
	r.setCondition(c)
}

// noteReplicaFailure passes on the failure of the current ReplicaSet, or else of the oldest that has one.
func (r *rollout) noteReplicaFailure() {
	sets := r.old
	if r.current != nil {
		sets = append([]*appsv1.ReplicaSet{r.current}, r.old...)
	}
	for _, rs := range sets {
		for _, c := range rs.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure {
				r.setCondition(appsv1.DeploymentCondition{Type: appsv1.DeploymentReplicaFailure, Status: c.Status, Reason: c.Reason, Message: c.Message})
				return
			}
		}
	}
	r.removeCondition(appsv1.DeploymentReplicaFailure)
}

func (r *rollout) complete() bool {
	status, replicas := &r.d.Status, *r.d.Spec.Replicas
	return status.UpdatedReplicas == replicas && status.Replicas == replicas && status.AvailableReplicas == replicas
}

// noteProgress sets Progressing by comparing the counts with the earlier ones. A
// finished rollout stays finished, whatever becomes of its pods.
func (r *rollout) noteProgress() {
	if !r.tracksProgress() {
		r.removeCondition(appsv1.DeploymentProgressing)
		return
	}
	now, before := &r.d.Status, &r.written.Status
	if r.progressReason() == reasonAvailable && now.Replicas == now.UpdatedReplicas {
		return
	}
	say := func(status corev1.ConditionStatus, reason, what string) {
		if r.current == nil {
			r.setProgressing(status, reason, fmt.Sprintf("Deployment %q %s.", r.d.Name, what))
		} else {
			r.setProgressing(status, reason, fmt.Sprintf("ReplicaSet %q %s.", r.current.Name, what))
		}
	}
	deadline, running := r.progressDeadline()
	switch {
	case r.complete():
		say(corev1.ConditionTrue, reasonAvailable, "has successfully progressed")
	case now.UpdatedReplicas > before.UpdatedReplicas || now.Replicas-now.UpdatedReplicas < before.Replicas-before.UpdatedReplicas ||
		now.ReadyReplicas > before.ReadyReplicas || now.AvailableReplicas > before.AvailableReplicas:
		say(corev1.ConditionTrue, reasonUpdated, "is progressing")
	case running && !deadline.After(r.Engine.Loop.Now()):
		say(corev1.ConditionFalse, reasonTimedOut, "has timed out progressing")
	}
}

// progressDeadline returns when a rollout that is under way times out.
func (r *rollout) progressDeadline() (time.Time, bool) {
	c := r.condition(appsv1.DeploymentProgressing)
	if c == nil || c.Reason == reasonAvailable || c.Reason == reasonTimedOut || r.d.Spec.Paused || !r.tracksProgress() {
		return time.Time{}, false
	}
	return c.LastUpdateTime.Add(time.Duration(*r.d.Spec.ProgressDeadlineSeconds)*time.Second + time.Second), true
}

// writeStatus also carries the revision annotation, which thus leaves the generation alone.
func (r *rollout) writeStatus() {
	counts := func(s *appsv1.DeploymentStatus) [6]int64 {
		return [...]int64{s.ObservedGeneration, int64(s.Replicas), int64(s.UpdatedReplicas), int64(s.ReadyReplicas), int64(s.AvailableReplicas), int64(s.UnavailableReplicas)}
	}
	now, old := &r.d.Status, &r.written.Status
	if counts(now) != counts(old) || now.CollisionCount != old.CollisionCount || !slices.Equal(now.Conditions, old.Conditions) ||
		!store.SameLabels(r.d.Annotations, r.written.Annotations) {
		written := *r.d // the server takes it over, and strips a fixture of its defaults
		written.Status.Conditions = append([]appsv1.DeploymentCondition(nil), now.Conditions...)
		r.Client.UpdateStatus(&written)
		r.written, r.d.ResourceVersion = &written, written.ResourceVersion
	}
}
