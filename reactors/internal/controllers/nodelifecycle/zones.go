package nodelifecycle

import (
	"container/list"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/node/topology"

	"github.com/fakecluster/fakecluster/internal/loop"
)

const (
	excludeLabel = "node.kubernetes.io/exclude-disruption"
	allZones     = "all zones"

	// The times between two taints in a zone.
	normalInterval  = 10 * time.Second
	reducedInterval = 100 * time.Second
	never           = time.Duration(0)

	largeZone      = 50 // a zone of more nodes is slowed, and not stopped, when it is unhealthy
	unhealthyShare = 55 // per cent
	unhealthyNodes = 3

	taintDelay = 100 * time.Millisecond
)

// A census counts the nodes that are not excluded from disruption.
type census struct{ ready, unready int }

func (c *census) add(other census, sign int) {
	c.ready += sign * other.ready
	c.unready += sign * other.unready
}

type zone struct {
	census
	key       string
	members   int
	line      list.List // names of the nodes that wait for a NoExecute taint
	interval  time.Duration
	nextTaint time.Time
}

func (z *zone) String() string { return strings.ReplaceAll(z.key, "\x00", "") }

func (z *zone) mayTaint(now time.Time) bool { return z.interval != never && !z.nextTaint.After(now) }

// pace returns the interval that the zone's health calls for.
func (z *zone) pace(halted bool) time.Duration {
	switch size := z.ready + z.unready; {
	case size == 0: // the real controller forgets such a zone, and its limit, every period
		return monitorPeriod
	case halted:
		return never
	case z.ready == 0 || z.unready < unhealthyNodes || 100*z.unready < unhealthyShare*size:
		return normalInterval
	case size > largeZone:
		return reducedInterval
	default:
		return never
	}
}

func (m *member) leaveLine() {
	if m.place != nil {
		m.zone.line.Remove(m.place)
		m.place = nil
	}
}

// count moves a member's weight to where node, which is nil if it is gone, now puts it.
func (c *controller) count(m *member, node *corev1.Node, fixture bool) {
	var z *zone
	var weight census
	if node != nil {
		z = c.zoneOf(node)
		if _, excluded := node.Labels[excludeLabel]; !excluded && presumedReady(node, fixture) {
			weight.ready = 1
		} else if !excluded && readiness(node) != "" {
			weight.unready = 1
		}
	}
	if z == m.zone && weight == m.weight {
		return
	}
	troubled := c.all.unready > 0 || weight.unready > 0 || m.zone != nil && m.zone.line.Len() > 0 || z != nil && z.line.Len() > 0
	if z != m.zone {
		m.leaveLine()
	}
	c.enrol(m, -1)
	previous := m.zone
	m.zone, m.weight = z, weight
	c.enrol(m, +1)
	if previous != nil && previous.members == 0 {
		delete(c.zones, previous.key)
		c.taintings.Forget(previous)
	}
	if troubled {
		c.askForReview(false)
	}
}

func (c *controller) enrol(m *member, sign int) {
	if m.zone != nil {
		m.zone.members += sign
		m.zone.add(m.weight, sign)
		c.all.add(m.weight, sign)
	}
}

func (c *controller) zoneOf(node *corev1.Node) *zone {
	key := topology.GetZoneKey(node)
	if c.zones[key] == nil {
		c.zones[key] = &zone{key: key, interval: normalInterval}
	}
	return c.zones[key]
}

// askForReview has the zones reviewed just after the look at the nodes that is now under way, or else the next.
func (c *controller) askForReview(work bool) {
	at := nextLook(c.engine.Loop.Now().Add(-loop.Resolution)).Add(loop.Resolution)
	if work {
		c.reviews.AddAt(allZones, at)
	} else {
		c.reviews.AddDeadline(allZones, at)
	}
}

// review sets each zone's rate by its health. A zone that was waiting starts its wait again.
func (c *controller) review(string) {
	now := c.engine.Loop.Now()
	halted := c.all.ready == 0 && c.all.unready > 0
	if halted && !c.halted {
		c.untaintAll()
	} else if c.halted && !halted {
		c.resumed = now.Truncate(monitorPeriod)
	}
	c.halted = halted
	for _, key := range slices.Sorted(maps.Keys(c.zones)) {
		z := c.zones[key]
		if interval := z.pace(halted); interval != z.interval {
			if !z.mayTaint(now) {
				z.nextTaint = now.Add(interval)
			}
			z.interval = interval
		}
		c.planTainting(z)
	}
}
