package loop

import "slices"

// Own makes the queues that start creates the owner's, so that they can be paused together.
func (l *Loop) Own(owner string, start func()) {
	if !l.HasOwner(owner) {
		l.owners = append(l.owners, owner)
	}
	outer := l.owner
	l.owner = owner
	start()
	l.owner = outer
}

// Owner returns the owner that is starting, for one that makes its queues later.
func (l *Loop) Owner() string { return l.owner }

// HasOwner reports whether Own was called with the name.
func (l *Loop) HasOwner(owner string) bool { return slices.Contains(l.owners, owner) }

// A pause holds the calls that have fallen due. They are no timers, so settling does not wait for them.
type pause struct {
	owner   string
	waiting []func()
}

func (l *Loop) pauseOf(owner string) int {
	return slices.IndexFunc(l.pauses, func(p pause) bool { return p.owner == owner })
}

// Pause holds back the calls of the owner's queues, and reports whether they ran until now.
func (l *Loop) Pause(owner string) bool {
	running := l.pauseOf(owner) < 0
	if running {
		l.pauses = append(l.pauses, pause{owner: owner})
	}
	return running
}

// Resume makes the calls that were held back work in progress, in the order in which
// they fell due. It reports whether the owner was paused.
func (l *Loop) Resume(owner string) bool {
	i := l.pauseOf(owner)
	if i < 0 {
		return false
	}
	for _, again := range l.pauses[i].waiting {
		again()
	}
	l.pauses = slices.Delete(l.pauses, i, i+1)
	return true
}

// Paused returns the owners that are paused, in the order in which they were.
func (l *Loop) Paused() (owners []string) {
	for _, p := range l.pauses {
		owners = append(owners, p.owner)
	}
	return owners
}

// park holds back a call that is due, if the queue is paused.
func (q *Queue[K]) park(key K) bool {
	i := q.loop.pauseOf(q.owner)
	if i < 0 {
		return false
	}
	if q.parked == nil {
		q.parked = map[K]bool{}
	}
	if _, listed := q.parked[key]; !listed {
		p := &q.loop.pauses[i]
		p.waiting = append(p.waiting, func() {
			if q.parked[key] {
				q.set(key, q.loop.now, true)
			}
			delete(q.parked, key)
		})
	}
	q.parked[key] = true
	return true
}
