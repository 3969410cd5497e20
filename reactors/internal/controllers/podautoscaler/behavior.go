package podautoscaler

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"
)

const (
	defaultWindowSeconds = 300              // for scaling down
	longestPolicy        = 30 * time.Minute // that the API allows
)

// A mark is a number of replicas, or a change in it, at a time.
type mark struct {
	replicas int32
	at       time.Time
}

// history is the recent past of one autoscaler.
type history struct {
	advice   []mark // what the metrics asked for; a run of one number keeps its last time
	standing bool   // the latest sync gave advice, so those skipped since would have repeated it
	steps    []mark
}

// startWith counts the size that the target first had as advice, so that a new autoscaler does not shrink it at once.
func (h *history) startWith(replicas int32, now time.Time) {
	if h.advice == nil {
		h.advice = []mark{{replicas, now}}
	}
}

// catchUp accounts for the syncs that were skipped, up to the one at last.
func (h *history) catchUp(last time.Time) {
	if h.standing {
		h.advice[len(h.advice)-1].at, h.standing = last, false
	}
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// stabilize holds advice against that of the recent past.
func (s *round) stabilize(advised int32) int32 {
	behavior, upWindow, downWindow := s.hpa.Spec.Behavior, time.Duration(0), seconds(defaultWindowSeconds)
	if behavior != nil {
		upWindow = seconds(*behavior.ScaleUp.StabilizationWindowSeconds)
		downWindow = seconds(ptr.Deref(behavior.ScaleDown.StabilizationWindowSeconds, defaultWindowSeconds))
	}
	s.advice = slices.DeleteFunc(s.advice, func(m mark) bool { return m.replicas == advised || s.now.Sub(m.at) >= max(upWindow, downWindow) })
	lowest, highest := advised, advised
	for _, m := range s.advice {
		if m.replicas < advised && s.lasts(m.at.Add(upWindow)) {
			lowest = min(lowest, m.replicas)
		}
		if m.replicas > advised && s.lasts(m.at.Add(downWindow)) {
			highest = max(highest, m.replicas)
		}
	}
	s.advice, s.standing = append(s.advice, mark{advised, s.now}), true

	stable := highest
	if behavior != nil {
		stable = min(max(s.current, lowest), highest)
	}
	switch {
	case stable == advised:
		s.setCondition(autoscalingv2.AbleToScale, true, "ReadyForNewScale", "recommended size matches current size")
	case stable < advised:
		s.setCondition(autoscalingv2.AbleToScale, true, "ScaleUpStabilized", "recent recommendations were lower than current one, applying the lowest recent recommendation")
	default:
		s.setCondition(autoscalingv2.AbleToScale, true, "ScaleDownStabilized", "recent recommendations were higher than current one, applying the highest recent recommendation")
	}
	return stable
}

// limit keeps a size within the autoscaler's bounds, and within reach of one step.
func (s *round) limit(wanted int32) int32 {
	spec := &s.hpa.Spec
	floor, ceiling := int32(0), whole(max(2*float64(s.current), 4))
	if spec.Behavior != nil {
		floor, ceiling = s.current-s.allowance(spec.Behavior.ScaleDown, -1), whole(float64(s.current)+float64(s.allowance(spec.Behavior.ScaleUp, +1)))
	}
	limited := func(size int32, reason, message string) int32 {
		s.setCondition(autoscalingv2.ScalingLimited, size != wanted, reason, message)
		return size
	}
	switch {
	case wanted > ceiling && ceiling < spec.MaxReplicas:
		return limited(ceiling, "ScaleUpLimit", "the desired replica count is increasing faster than the maximum scale rate")
	case wanted > spec.MaxReplicas:
		return limited(spec.MaxReplicas, "TooManyReplicas", "the desired replica count is more than the maximum replica count")
	case wanted < floor && floor > *spec.MinReplicas:
		return limited(floor, "ScaleDownLimit", "the desired replica count is decreasing faster than the maximum scale rate")
	case wanted < *spec.MinReplicas:
		return limited(*spec.MinReplicas, "TooFewReplicas", "the desired replica count is less than the minimum replica count")
	}
	return limited(wanted, "DesiredWithinRange", "the desired count is within the acceptable range")
}

// allowance returns by how many replicas the rules let the target move now, up or down by the sign.
func (s *round) allowance(rules *autoscalingv2.HPAScalingRules, sign float64) int32 {
	if *rules.SelectPolicy == autoscalingv2.DisabledPolicySelect {
		return 0
	}
	allowances := make([]int32, len(rules.Policies))
	for i, policy := range rules.Policies {
		start := float64(s.current) // the size when the policy's period began
		for _, step := range s.steps {
			if s.lasts(step.at.Add(seconds(policy.PeriodSeconds))) {
				start -= float64(step.replicas)
			}
		}
		reach := start + sign*float64(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			reach = start * (1 + sign*float64(policy.Value)/100)
		}
		allowances[i] = whole(math.Ceil(sign*reach) - sign*float64(s.current))
	}
	if *rules.SelectPolicy == autoscalingv2.MinChangePolicySelect {
		return slices.Min(allowances)
	}
	return slices.Max(allowances)
}

// noteStep remembers a change of size, for the policies.
func (s *round) noteStep(change int32) {
	if s.hpa.Spec.Behavior != nil {
		s.steps = append(slices.DeleteFunc(s.steps, func(m mark) bool { return s.now.Sub(m.at) >= longestPolicy }), mark{change, s.now})
	}
}

// whole rounds up to a count that fits.
func whole(n float64) int32 { return int32(max(0, min(math.Ceil(n), math.MaxInt32))) }
