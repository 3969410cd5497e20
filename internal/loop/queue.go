package loop

import (
	"fmt"
	"time"
)

// A Queue calls one function with keys. A key has at most one timer, set for the
// earliest time asked, so a burst of changes costs one call, and every call must
// ask again for any later wake-up that it still needs.
type Queue[K comparable] struct {
	loop     *Loop
	name     string
	owner    string
	delay    time.Duration
	rand     Rand
	sync     func(K)
	pending  map[K]*item[K] // nil until it is needed, like the two below
	failures map[K]int
	parked   map[K]bool // by a pause; false once forgotten
}

type item[K comparable] struct {
	timer
	queue *Queue[K]
	key   K
}

// NewQueue returns a queue that calls sync about delay after a key is added.
func NewQueue[K comparable](l *Loop, name string, delay time.Duration, sync func(K)) *Queue[K] {
	return &Queue[K]{loop: l, name: name, owner: l.owner, delay: delay, rand: l.stream(name), sync: sync}
}

// Add asks for a call after the queue's delay, with jitter, as work in progress.
func (q *Queue[K]) Add(key K) {
	if it := q.pending[key]; it != nil && it.at <= q.loop.now+int64(q.delay) {
		q.loop.set(&it.timer, true, it.at, true)
		return
	}
	q.set(key, q.loop.now+int64(q.rand.Jitter(q.delay)), true)
}

// AddAt asks for a call at t, as work in progress.
func (q *Queue[K]) AddAt(key K, t time.Time) { q.setAt(key, t, true) }

// AddDeadline asks for a call at t, which settling does not wait for.
func (q *Queue[K]) AddDeadline(key K, t time.Time) { q.setAt(key, t, false) }

// Retry notes how the call for key ended. After a failure it asks for another, with a
// work queue's usual back-off, as a deadline.
func (q *Queue[K]) Retry(key K, err error) {
	if err == nil {
		delete(q.failures, key)
		return
	}
	if q.failures == nil {
		q.failures = map[K]int{}
	}
	q.AddDeadline(key, q.loop.Now().Add(min(5*time.Millisecond<<min(q.failures[key], 20), 1000*time.Second)))
	q.failures[key]++
}

// Failing returns the keys whose latest call failed, in no order.
func (q *Queue[K]) Failing() (keys []K) {
	for key := range q.failures {
		keys = append(keys, key)
	}
	return keys
}

// Forget cancels the key's timer.
func (q *Queue[K]) Forget(key K) {
	if it := q.pending[key]; it != nil {
		q.loop.cancel(&it.timer)
		delete(q.pending, key)
	}
	if q.parked[key] {
		q.parked[key] = false
	}
}

// End is the last time that the clock can reach; nanoseconds overflow soon after.
var End = time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC)

func (q *Queue[K]) setAt(key K, t time.Time, work bool) {
	if now := q.loop.Now(); t.Before(now) {
		t = now
	}
	if t.Before(End) {
		q.set(key, t.UnixNano(), work)
	}
}

func (q *Queue[K]) set(key K, at int64, work bool) {
	it, armed := q.pending[key]
	if !armed {
		it = &item[K]{queue: q, key: key}
		it.task = it
		if q.pending == nil {
			q.pending = map[K]*item[K]{}
		}
		q.pending[key] = it
	}
	q.loop.set(&it.timer, armed, at, work)
}

func (it *item[K]) run() {
	delete(it.queue.pending, it.key)
	if !it.queue.park(it.key) {
		it.queue.sync(it.key)
	}
}

func (it *item[K]) String() string { return fmt.Sprintf("%s: %v", it.queue.name, it.key) }
