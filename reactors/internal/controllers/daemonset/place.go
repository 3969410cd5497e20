package daemonset

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// count brings one node's share of the status up to date.
func (c *controller) count(key store.Key, d *daemon, p *place, node *corev1.Node) {
	d.total.add(p.counts, -1)
	p.counts = counts{}
	switch wanted, _ := d.eligible(node); {
	case node == nil && len(p.pods) == 0:
		delete(d.places, p.node)
	case node == nil:
	case !wanted:
		p.counts.misscheduled = int32(min(1, len(p.pods)))
	case len(p.pods) == 0:
		p.counts.desired = 1
	default:
		pod := p.pods[0]
		p.counts.desired, p.counts.scheduled = 1, 1
		if d.upToDate(pod) {
			p.counts.updated = 1
		} else if !p.listed {
			p.listed, d.outdated = true, append(d.outdated, p)
		}
		if !podstate.Ready(pod) {
			break
		}
		p.counts.ready, p.failures = 1, 0
		if at := workload.AvailableAt(pod, d.set.Spec.MinReadySeconds); at.After(c.Engine.Loop.Now()) {
			d.touch(p.node)
			c.Queue.AddAt(key, at)
		} else if pod.DeletionTimestamp == nil {
			p.counts.available = 1
		}
	}
	d.total.add(p.counts, +1)
}

// staff gives a node the one pod that it should have, or none. Once a create has
// been refused, the rest of a sync's creates wait for the retry.
func (c *controller) staff(key store.Key, d *daemon, p *place, node *corev1.Node, refused bool) error {
	wanted, tolerated := d.eligible(node)
	if wanted && len(p.pods) == 0 {
		if d.touch(p.node); refused {
			return nil
		}
		return workload.CreatePod(c.Client, d.set, d.newPod(p.node))
	}
	kept := false
	for _, pod := range p.pods {
		switch now := c.Engine.Loop.Now(); {
		case pod.DeletionTimestamp != nil:
		case !tolerated || kept:
			c.remove(d, pod)
		case !podstate.Finished(pod):
			kept = true
		case now.Before(p.retryAt):
			d.touch(p.node)
			c.Queue.AddDeadline(key, p.retryAt)
		default:
			p.retryAt = now.Add(min(time.Second<<min(p.failures, 10), 15*time.Minute))
			p.failures++
			c.remove(d, pod)
		}
	}
	return nil
}

// roll deletes outdated pods: those that are unavailable anyway, and as many
// others as maxUnavailable allows. staff replaces them once they have gone.
func (c *controller) roll(d *daemon, touched []*place) {
	strategy := d.set.Spec.UpdateStrategy
	if strategy.Type != appsv1.RollingUpdateDaemonSetStrategyType || len(d.outdated) == 0 {
		return
	}
	limit, _ := intstr.GetScaledValueFromIntOrPercent(strategy.RollingUpdate.MaxUnavailable, int(d.total.desired), true) // validated
	if limit == 0 {
		limit = 1
		c.Engine.WarnAbout(d.set, "spec.updateStrategy.rollingUpdate.maxSurge", "is not simulated: pods are replaced one at a time, the old one first")
	}
	replace := func(p *place) bool {
		due := p.counts.scheduled > p.counts.updated && len(p.pods) > 0 && p.pods[0].DeletionTimestamp == nil
		if due {
			c.remove(d, p.pods[0])
		}
		return due
	}
	for _, p := range touched {
		if p.counts.available == 0 {
			replace(p)
		}
	}
	for spare := int32(limit) - (d.total.desired - d.total.available); spare > 0 && len(d.outdated) > 0; d.outdated = d.outdated[1:] {
		p := d.outdated[0]
		if p.listed = false; replace(p) {
			spare--
		}
	}
}

func (c *controller) remove(d *daemon, pod *corev1.Pod) {
	d.refusal = cmp.Or(workload.DeletePod(c.Client, d.set, pod), d.refusal)
}
