package podgc

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/store"
)

// An absence says why a node is missing. A fixture pod goes only with one that was deleted.
type absence int

const (
	neverSeen absence = iota
	deleted
)

func (c *controller) quarantine(node string, why absence) {
	c.missing[node] = max(c.missing[node], why)
	c.quarantines.AddDeadline(node, c.nextLook().Add(forecast.NodeQuarantine))
}

func (c *controller) release(node string) {
	delete(c.missing, node)
	c.quarantines.Forget(node)
	c.quarantines.Retry(node, nil)
}

func (c *controller) collectOrphans(node string) {
	var errs []error
	for _, pod := range c.pods.List(store.Query{Node: node}) {
		if c.missing[node] == deleted || !c.pods.Entry(store.KeyOf(pod)).Fixture {
			errs = append(errs, c.collect(pod, corev1.PodCondition{
				Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "DeletionByPodGC", Message: "PodGC: node no longer exists",
			}))
		}
	}
	if err := errors.Join(errs...); err != nil {
		c.quarantines.Retry(node, err)
	} else {
		c.release(node)
	}
}
