package loop

import "time"

// NewRetryQueue is NewQueue for a sync that can fail, whose every outcome goes to [Queue.Retry].
func NewRetryQueue[K comparable](l *Loop, name string, delay time.Duration, sync func(K) error) *Queue[K] {
	q := NewQueue[K](l, name, delay, nil)
	q.sync = func(key K) { q.Retry(key, sync(key)) }
	return q
}
