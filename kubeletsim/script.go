package kubeletsim

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A Behavior is one line of a script: one thing that a pod's containers do.
type Behavior struct {
	name     string
	duration time.Duration
	apply    func(*script, time.Duration)
}

// ReadyAfter has containers become ready d after they start, whether or not they
// have a readiness probe, but never before a probe's initial delay.
func ReadyAfter(d time.Duration) Behavior {
	return Behavior{"ReadyAfter", d, func(s *script, d time.Duration) { s.readyAfter = d }}
}

// StopsAfter has containers need d to stop after SIGTERM. If the grace period ends
// first they are killed, and the pod fails with exit code 137.
func StopsAfter(d time.Duration) Behavior {
	return Behavior{"StopsAfter", d, func(s *script, d time.Duration) { s.stopsAfter = d }}
}

// A script is the sum of the behaviours that apply to one pod.
type script struct{ readyAfter, stopsAfter time.Duration }

type rule struct {
	matches   func(*corev1.Pod) bool
	behaviors []Behavior
}

// AddScript gives behaviours to the pods that match. The caller holds the engine's lock.
func (k *Kubelets) AddScript(matches func(*corev1.Pod) bool, behaviors []Behavior) error {
	if len(behaviors) == 0 {
		return errors.New("a script needs a behaviour, such as kubeletsim.ReadyAfter")
	}
	for _, b := range behaviors {
		if b.apply == nil {
			return errors.New("a script has an empty Behavior: make one with a function such as kubeletsim.ReadyAfter")
		}
		if b.duration < 0 {
			return fmt.Errorf("%s(%s): the time must not be negative", b.name, b.duration)
		}
	}
	k.rules = append(k.rules, rule{matches, append([]Behavior(nil), behaviors...)})
	return nil
}

// scriptFor applies the rules in order, so that the latest wins.
func (k *Kubelets) scriptFor(pod *corev1.Pod) (s script) {
	for _, r := range k.rules {
		if r.matches(pod) {
			for _, b := range r.behaviors {
				b.apply(&s, b.duration)
			}
		}
	}
	return s
}
