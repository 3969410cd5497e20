package workload

import "time"

// AddSeconds returns a time that many seconds after t, for numbers that would overflow a Duration too.
func AddSeconds(t time.Time, seconds int64) time.Time {
	const ages = 1 << 40
	return time.Unix(t.Unix()+max(-ages, min(seconds, ages)), int64(t.Nanosecond())).In(t.Location())
}
