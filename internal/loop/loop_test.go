package loop

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var start = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func settle(l *Loop) {
	for l.BeginSettling(); l.Busy(); {
		next, _ := l.Next()
		l.RunUntil(next)
	}
}

func TestTimersFireByTimeThenByCreation(t *testing.T) {
	l := New(start, 1)
	var fired []string
	q := NewQueue(l, "q", 0, func(key string) { fired = append(fired, key+l.Now().Format("@5")) })
	q.AddAt("late", at(3))
	q.AddAt("b", at(2))
	q.AddAt("a", at(2))
	q.AddAt("moved", at(9))
	q.AddAt("moved", at(1))
	q.AddAt("moved", at(5))
	q.AddAt("forgotten", at(1))
	q.Forget("forgotten")

	l.RunUntil(at(60))

	require.Equal(t, []string{"moved@1", "b@2", "a@2", "late@3"}, fired)
	require.Equal(t, at(60), l.Now())
}

func TestManyTimersFireInOrderThoughSomeMoveOrGo(t *testing.T) {
	l := New(start, 1)
	due, last := map[uint64]time.Time{}, start
	q := NewQueue(l, "q", 0, func(key uint64) {
		require.Equal(t, due[key], l.Now())
		require.False(t, l.Now().Before(last))
		delete(due, key)
		last = l.Now()
	})
	for rand, i := l.Rand("test"), 0; i < 3000; i++ {
		key, when := rand.Uint64()%1000, at(int(rand.Uint64()%500))
		if i%4 == 0 {
			q.Forget(key)
			delete(due, key)
		} else if q.AddAt(key, when); due[key].IsZero() || when.Before(due[key]) {
			due[key] = when
		}
	}
	settle(l)
	require.Empty(t, due)
}

func TestABurstIsOneCall(t *testing.T) {
	l, calls := New(start, 1), 0
	q := NewQueue(l, "q", time.Second, func(string) { calls++ })
	for range 100 {
		q.Add("key")
	}
	settle(l)
	require.Equal(t, 1, calls)
	require.WithinRange(t, l.Now(), at(1).Add(-250*time.Millisecond), at(1).Add(250*time.Millisecond))
}

func TestDeadlinesFireButDoNotProlongSettling(t *testing.T) {
	l := New(start, 1)
	var fired []string
	var q *Queue[string]
	q = NewQueue(l, "q", 0, func(key string) {
		if fired = append(fired, key); key == "deadline" {
			q.AddAt("its work", at(20))
		}
	})
	q.AddAt("work", at(10))
	q.AddDeadline("deadline", at(5))
	q.AddDeadline("later deadline", at(30))

	settle(l)
	require.Equal(t, []string{"deadline", "work"}, fired)

	settle(l) // what the deadline began is now work in progress
	require.Equal(t, []string{"deadline", "work", "its work"}, fired)
	require.Equal(t, at(20), l.Now())
}

func TestWorkClaimsAnEarlierDeadline(t *testing.T) {
	l := New(start, 1)
	q := NewQueue(l, "q", time.Minute, func(string) {})
	q.AddDeadline("key", at(5))
	require.False(t, l.Busy())
	q.Add("key")
	require.Equal(t, []string{"q: key"}, l.Pending())
}

func TestStreamsFollowSeedAndName(t *testing.T) {
	uuid := func(seed uint64, name string) string { return New(start, seed).Rand(name).UUID() }
	require.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, uuid(1, "a"))
	first := uuid(1, "a")
	require.Equal(t, first, uuid(1, "a"))
	require.NotEqual(t, first, uuid(2, "a"))
	require.NotEqual(t, first, uuid(1, "b"))
}
