package daemonset

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// available also sets an alarm for when a ready pod will be.
func (c *controller) available(d *daemon, p *place, pod *corev1.Pod) bool {
	if pod == nil || !podstate.Ready(pod) {
		return false
	}
	at := workload.AvailableAt(pod, d.set.Spec.MinReadySeconds)
	if at.After(c.Engine.Loop.Now()) {
		c.alarms.AddAt(alarm{d.key, p.node}, at)
		return false
	}
	return true
}

func oneIf(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// count brings one node's share of the status, and of a rollout, up to date.
func (c *controller) count(d *daemon, p *place, node *corev1.Node) {
	c.alarms.Forget(alarm{d.key, p.node})
	d.total.add(p.counts, -1)
	p.counts, p.stage = counts{}, settled
	if node == nil {
		if len(p.pods) == 0 {
			delete(d.places, p.node)
		}
		return
	}
	wanted, _ := d.eligible(node)
	if p.counts.desired = oneIf(wanted); wanted && len(p.pods) > 0 {
		m := p.pods[0]
		p.counts.scheduled, p.counts.updated = 1, oneIf(m.updated)
		p.counts.ready, p.counts.available = oneIf(podstate.Ready(m.Pod)), oneIf(c.available(d, p, m.Pod))
	} else {
		p.counts.misscheduled = oneIf(len(p.pods) > 0)
	}
	if wanted || len(p.pods) > 0 {
		c.assess(d, p, wanted)
	}
	d.total.add(p.counts, +1)
}

// staff gives a node the one pod that it should have, or none, or during a surge an old
// and a new one. Once a write has been refused, the rest of a sync's creates wait for the retry.
func (c *controller) staff(d *daemon, p *place, node *corev1.Node, refused bool) (err error) {
	wanted, tolerated := d.eligible(node)
	vacant := len(p.pods) == 0 || d.surges()
	var old, updated *corev1.Pod
	for _, m := range p.pods {
		if m.DeletionTimestamp != nil {
			continue
		}
		kept := &old
		if vacant = false; m.updated && d.surges() {
			kept = &updated
		}
		switch {
		case node == nil && (m.Spec.NodeName != "" || m.fixture || p.node == ""): // pod garbage collection takes a bound one
		case tolerated && podstate.Finished(m.Pod):
			err = cmp.Or(err, c.clear(d, p, m.Pod))
		case !tolerated || *kept != nil:
			err = cmp.Or(err, workload.DeletePod(c.Client, d.set, m.Pod))
		default:
			*kept = m.Pod
		}
	}
	switch {
	case old != nil && updated != nil && (!podstate.Ready(old) || c.available(d, p, updated)):
		return cmp.Or(err, workload.DeletePod(c.Client, d.set, old))
	case wanted && vacant && refused:
		d.touch(p.node)
	case wanted && vacant:
		return c.create(d, p)
	}
	return err
}

func (c *controller) create(d *daemon, p *place) error {
	if err := c.CheckLimit(d.set); err != nil {
		return err
	}
	pod := workload.NewPod(d.set, d.template)
	pinTo(&pod.Spec, p.node)
	return workload.CreatePod(c.Client, d.set, pod)
}

// A backoff spaces out the deletions of one node's failed pods.
type backoff struct {
	since time.Time
	delay time.Duration
}

const maxBackoff = 15 * time.Minute

// clear deletes a finished pod, so that it can be replaced.
func (c *controller) clear(d *daemon, p *place, pod *corev1.Pod) error {
	if pod.Status.Phase == corev1.PodSucceeded {
		c.Client.Normal(d.set, "SucceededDaemonPod", fmt.Sprintf("Found succeeded daemon pod %s/%s on node %s, will try to delete it", pod.Namespace, pod.Name, p.node))
		return workload.DeletePod(c.Client, d.set, pod)
	}
	now, b := c.Engine.Loop.Now(), &p.backoff
	if end := b.since.Add(b.delay); now.Before(end) {
		c.alarms.AddDeadline(alarm{d.key, p.node}, end)
		return nil
	}
	if now.Sub(b.since) > 2*maxBackoff {
		b.delay = 0
	}
	b.since, b.delay = now, min(max(time.Second, 2*b.delay), maxBackoff)
	c.Client.Warning(d.set, "FailedDaemonPod", fmt.Sprintf("Found failed daemon pod %s/%s on node %s, will try to kill it", pod.Namespace, pod.Name, p.node))
	return workload.DeletePod(c.Client, d.set, pod)
}
