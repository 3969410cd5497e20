package kubeletsim

import "time"

// Kubelets is what Start returns.
type Kubelets = kubelets

// SetRetries replaces the draw of when a pod is tried again after a failure.
func (k *kubelets) SetRetries(next func(failedAt time.Time) time.Time) { k.nextRetry = next }

// Steps returns how many timers have fired.
func (k *kubelets) Steps() int { return k.engine.Loop.Steps() }

// Kept counts what the kubelets hold for pods, and for scripts.
func (k *kubelets) Kept() (forPods, rules int) {
	for _, list := range k.rules.byChoice {
		rules += len(list)
	}
	return len(k.workers) + len(k.waiters) + len(k.usage), rules
}
