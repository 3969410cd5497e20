package cronjob

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

// lateness is how long after a run is due the real controller wakes for it.
const lateness = 100 * time.Millisecond

// A schedule is a cron line in its zone, which is UTC unless it is given.
type schedule struct {
	line cron.Schedule
	zone *time.Location
}

// next returns the first time after t that a run is due, or zero if none is in five years.
func (s schedule) next(t time.Time) time.Time { return s.line.Next(t.In(s.zone)) }

// isInterval is true of "@every", which counts from the last run.
func (s schedule) isInterval() bool {
	_, ok := s.line.(cron.ConstantDelaySchedule)
	return ok
}

// latest returns the last time in (since, now] that a run was due, or zero, and about how many were.
// Like the real controller, it takes the gap between the first two for every gap, and looks
// only at the last two gaps: so it can miss a run of an uneven schedule.
func (s schedule) latest(since, now time.Time) (due time.Time, runs int64, err error) {
	first := s.next(since)
	if first.After(now) {
		return due, 0, nil
	}
	second := s.next(first)
	if second.After(now) {
		return first, 1, nil
	}
	gap := second.Unix() - first.Unix()
	if gap < 1 || first.IsZero() {
		return due, 0, errors.New("time difference between two schedules is less than 1 second")
	}
	runs = (now.Unix()-first.Unix())/gap + 1
	for t := s.next(time.Unix(first.Unix()+(runs-2)*gap, 0)); !t.IsZero() && !t.After(now); t = s.next(t) {
		due = t
	}
	return due, runs, nil
}

// scheduleOf returns the schedule, or the event that says why there is none.
func (c *controller) scheduleOf(cronJob *batchv1.CronJob) (s schedule, problem *engine.Event) {
	var err error
	if s.zone, err = c.zone(cronJob.Spec.TimeZone); err != nil {
		c.engine.WarnAbout(cronJob, "spec.timeZone", "this host does not know the zone, so no Job is made: if the name is right, import time/tzdata")
		return s, &engine.Event{Warning: true, Reason: "UnknownTimeZone", Message: fmt.Sprintf("invalid timeZone: %q: %v", *cronJob.Spec.TimeZone, err)}
	}
	line := cronJob.Spec.Schedule
	if strings.Contains(line, "TZ") && !strings.Contains(line, " ") {
		line += " " // the parser panics on a zone that nothing follows
	}
	if s.line, err = cron.ParseStandard(line); err != nil {
		return s, &engine.Event{Warning: true, Reason: "UnparseableSchedule", Message: fmt.Sprintf("unparseable schedule: %q : %v", cronJob.Spec.Schedule, err)}
	}
	return s, nil
}

func (c *controller) zone(name *string) (*time.Location, error) {
	if name == nil || *name == "Local" { // the host's own zone must not show
		return time.UTC, nil
	}
	if zone := c.zones[*name]; zone != nil {
		return zone, nil
	}
	zone, err := time.LoadLocation(*name)
	if err != nil {
		return nil, err
	}
	if c.zones == nil {
		c.zones = map[string]*time.Location{}
	}
	c.zones[*name] = zone
	return zone, nil
}

// wakeFor asks for a sync when the next run is due, and reports whether one ever is.
func (c *controller) wakeFor(cronJob *batchv1.CronJob, s schedule) bool {
	now := c.engine.Loop.Now()
	from := now
	if s.isInterval() {
		from = lastRun(cronJob)
		if due, _, _ := s.latest(from, now); !due.IsZero() {
			from = due
		}
	}
	next := s.next(from)
	if !next.IsZero() {
		c.queue.AddDeadline(store.KeyOf(cronJob), next.Add(lateness))
	}
	return !next.IsZero()
}

// lastRun returns the time after which runs are yet to be made.
func lastRun(cronJob *batchv1.CronJob) time.Time {
	if last := cronJob.Status.LastScheduleTime; !last.IsZero() {
		return last.Time
	}
	return cronJob.CreationTimestamp.Time
}
