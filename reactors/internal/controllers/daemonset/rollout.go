package daemonset

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A stage says what a rollout has to do with a node whose only pod is outdated.
type stage int

const (
	settled  stage = iota // nothing
	broken                // replace it at once, since it is not available anyway
	outdated              // replace it as the limit allows
	stray                 // delete it, in a surge, since the node is to get no other
	stages
)

// rolling returns nil under OnDelete.
func (d *daemon) rolling() *appsv1.RollingUpdateDaemonSet {
	if strategy := &d.set.Spec.UpdateStrategy; strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		return strategy.RollingUpdate
	}
	return nil
}

func share(amount *intstr.IntOrString, total int32) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, int(total), true) // validated
	return int32(n)
}

func (d *daemon) surges() bool { return d.rolling() != nil && share(d.rolling().MaxSurge, 1) > 0 }

// staying returns the pods that are not terminating. crowded is true if there are more than one of each.
func (p *place) staying() (old, updated *corev1.Pod, crowded bool) {
	for _, m := range p.pods {
		switch {
		case m.DeletionTimestamp != nil:
		case m.updated:
			updated, crowded = m.Pod, crowded || updated != nil
		default:
			old, crowded = m.Pod, crowded || old != nil
		}
	}
	return old, updated, crowded
}

// assess works out how a node counts toward a rollout's limits, and lines it up if its pod is outdated.
func (c *controller) assess(d *daemon, p *place, wanted bool) {
	if d.rolling() == nil {
		return
	}
	old, updated, crowded := p.staying()
	oldUp, updatedUp := c.available(d, p, old), c.available(d, p, updated)
	both := old != nil && updated != nil
	p.counts.down = oneIf(crowded || both || !oldUp && !updatedUp)
	p.counts.surging = oneIf(crowded || both && !updatedUp)
	p.counts.serving = oneIf(!crowded && (oldUp || old == nil && updatedUp))
	switch {
	case crowded || old == nil || updated != nil:
		return
	case wanted || !d.surges():
		if p.stage = broken; oldUp {
			p.stage = outdated
		}
	case oldUp:
		p.stage = stray
	default:
		return
	}
	if !p.listed[p.stage] {
		p.listed[p.stage], d.waiting[p.stage] = true, append(d.waiting[p.stage], p)
	}
}

// roll starts to replace outdated pods: in a surge by creating the new one, and
// otherwise by deleting the old. staff does the other half.
func (c *controller) roll(d *daemon) error {
	if d.rolling() == nil {
		return nil
	}
	remove := func(p *place) error {
		old, _, _ := p.staying()
		return workload.DeletePod(c.Client, d.set, old)
	}
	replace, spare := remove, max(1, share(d.rolling().MaxUnavailable, d.total.desired))-d.total.down
	if d.surges() {
		replace, spare = func(p *place) error { return c.create(d, p) }, share(d.rolling().MaxSurge, d.total.desired)-d.total.surging
	}
	if err := d.serve(broken, math.MaxInt32, replace); err != nil {
		return err
	}
	if err := d.serve(outdated, spare, replace); err != nil {
		return err
	}
	return d.serve(stray, d.total.serving-d.total.desired, remove)
}

// serve calls act for up to n of the places at a stage.
func (d *daemon) serve(s stage, n int32, act func(*place) error) error {
	for ; n > 0 && len(d.waiting[s]) > 0; d.waiting[s] = d.waiting[s][1:] {
		p := d.waiting[s][0]
		if p.stage == s {
			if err := act(p); err != nil {
				return err
			}
			n--
		}
		p.listed[s] = false
	}
	return nil
}
