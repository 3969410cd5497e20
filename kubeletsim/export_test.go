package kubeletsim

import "time"

// SetRetries replaces the draw of when a pod is tried again after a failure.
func (k *Kubelets) SetRetries(next func(failedAt time.Time) time.Time) { k.nextRetry = next }
