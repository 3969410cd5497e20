package kubeletsim

import "time"

// SetRetries replaces the draw of when a pod is tried again after a failure.
func (k *Kubelets) SetRetries(next func(failedAt time.Time) time.Time) { k.nextRetry = next }

// Steps returns how many timers have fired.
func (k *Kubelets) Steps() int { return k.engine.Loop.Steps() }

// Kept counts what the kubelets hold for pods, and for scripts.
func (k *Kubelets) Kept() (forPods, rules int) {
	for _, list := range k.rules.byChoice {
		rules += len(list)
	}
	return len(k.workers) + len(k.waiters) + len(k.usage), rules
}
