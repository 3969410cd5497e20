package podautoscaler

import (
	"fmt"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A round is one sync of one autoscaler.
type round struct {
	*controller
	*autoscaler
	hpa     *autoscalingv2.HorizontalPodAutoscaler
	status  autoscalingv2.HorizontalPodAutoscalerStatus
	now     time.Time
	current int32
	again   time.Time // when time alone may next change the outcome; zero for never
	early   bool      // some metric failed only because its pods have just become ready
}

func (c *controller) sync(key store.Key) {
	a, now := c.autoscalers[key], c.engine.Loop.Now()
	awaited := a.awaited
	a.catchUp(now.Add(-period))
	a.synced, a.awaited = now, false
	hpa, ok := workload.Get(c.engine, c.objects, key)
	if !ok {
		return
	}
	s := &round{controller: c, autoscaler: a, hpa: hpa, status: hpa.Status, now: now}
	s.status.Conditions = slices.Clone(s.status.Conditions)
	s.reconcile()
	if !kinds.Equal(&s.status, &hpa.Status) {
		next := *c.objects.Get(key)
		next.Status = s.status
		c.client.UpdateStatus(&next)
	}
	switch {
	case awaited && s.early:
		c.queue.AddAt(key, now.Add(period))
	case !s.again.IsZero():
		c.queue.AddDeadline(key, a.syncFrom(s.again))
	}
}

// lasts reports whether a time is still to come and, if so, asks for a sync then.
func (s *round) lasts(until time.Time) bool {
	if !until.After(s.now) {
		return false
	}
	if s.again.IsZero() || until.Before(s.again) {
		s.again = until
	}
	return true
}

func (s *round) reconcile() {
	resource, scale, err := s.scaleOf(s.hpa)
	if err != nil {
		s.client.Warning(s.hpa, "FailedGetScale", err.Error())
		s.setCondition(autoscalingv2.AbleToScale, false, "FailedGetScale", "the HPA controller was unable to get the target's current scale: "+err.Error())
		return
	}
	s.setCondition(autoscalingv2.AbleToScale, true, "SucceededGetScale", "the HPA controller was able to get the target's current scale")
	s.current = scale.Spec.Replicas
	s.status.CurrentReplicas, s.status.CurrentMetrics, s.status.ObservedGeneration = s.current, nil, nil
	s.startWith(s.current, s.now)
	desired, reason, err := s.decide(scale)
	if err != nil {
		s.client.Warning(s.hpa, "FailedComputeMetricsReplicas", err.Error())
		return
	}
	if desired != s.current {
		scale.Spec.Replicas = desired
		if !s.rescale(resource, scale, reason) {
			return
		}
	}
	s.status.DesiredReplicas = desired
}

// decide returns how many replicas the target should have, and the reason for any change.
func (s *round) decide(scale *autoscalingv1.Scale) (desired int32, reason string, err error) {
	switch spec := &s.hpa.Spec; {
	case s.current == 0:
		s.setCondition(autoscalingv2.ScalingActive, false, "ScalingDisabled", "scaling is disabled since the replica count of the target is zero")
		return 0, "", nil
	case s.current > spec.MaxReplicas:
		return spec.MaxReplicas, "Current number of replicas above Spec.MaxReplicas", nil
	case s.current < *spec.MinReplicas:
		return *spec.MinReplicas, "Current number of replicas below Spec.MinReplicas", nil
	}
	pods, err := s.selectPods(scale.Status.Selector)
	if err != nil {
		return 0, "", err
	}
	best, err := s.consult(pods)
	switch {
	case err != nil:
		return 0, "", err
	case best.replicas > s.current:
		reason = best.metric + " above target"
	case best.replicas < s.current:
		reason = "All metrics below target"
	}
	return s.limit(s.stabilize(best.replicas)), reason, nil
}

func (s *round) rescale(resource *kinds.Resource, scale *autoscalingv1.Scale, reason string) (done bool) {
	desired := scale.Spec.Replicas
	message := fmt.Sprintf("New size: %d; reason: %s", desired, reason)
	s.lasts(s.now.Add(period))
	if err := s.writeScale(resource, scale); err != nil {
		s.client.Warning(s.hpa, "FailedRescale", message+"; error: "+err.Error())
		s.setCondition(autoscalingv2.AbleToScale, false, "FailedUpdateScale", "the HPA controller was unable to update the target scale: "+err.Error())
		return false
	}
	s.setCondition(autoscalingv2.AbleToScale, true, "SucceededRescale", fmt.Sprint("the HPA controller was able to update the target scale to ", desired))
	s.client.Normal(s.hpa, "SuccessfulRescale", message)
	s.noteStep(desired - s.current)
	s.status.LastScaleTime = ptr.To(s.engine.Timestamp())
	return true
}

// setCondition takes the transition time from the stored status, so that a condition which is set twice in a sync does not seem to flap.
func (s *round) setCondition(kind autoscalingv2.HorizontalPodAutoscalerConditionType, holds bool, reason, message string) {
	next := autoscalingv2.HorizontalPodAutoscalerCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: s.engine.Timestamp()}
	if holds {
		next.Status = corev1.ConditionTrue
	}
	same := func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Type == kind }
	if i := slices.IndexFunc(s.hpa.Status.Conditions, same); i >= 0 && s.hpa.Status.Conditions[i].Status == next.Status {
		next.LastTransitionTime = s.hpa.Status.Conditions[i].LastTransitionTime
	}
	if i := slices.IndexFunc(s.status.Conditions, same); i >= 0 {
		s.status.Conditions[i] = next
	} else {
		s.status.Conditions = append(s.status.Conditions, next)
	}
}
