package attachdetach

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// detach removes the attachment of a link that no pod wants, once that is safe, and then the link.
func (c *controller) detach(l *link, attachment *storagev1.VolumeAttachment) error {
	if l.told = false; attachment != nil && (l.inherited || c.awaitsUnmount(l)) {
		return nil
	}
	if c.list(l, false); attachment != nil {
		return c.client.Delete(attachment, metav1.DeleteOptions{})
	}
	delete(c.links, l.key)
	c.file(l, false)
	for _, rival := range c.rivals(l) {
		c.queue.Add(rival.key)
	}
	return nil
}

func (c *controller) awaitsUnmount(l *link) bool {
	now, node := c.engine.Loop.Now(), c.nodes.Get(store.Key{Name: l.node})
	if l.unwantedSince.IsZero() {
		l.unwantedSince = now
	}
	switch {
	case node == nil && !l.mounted:
		return false
	case node == nil:
	case !slices.Contains(node.Status.VolumesInUse, l.name), nodestate.OutOfService(node):
		return false
	case nodestate.Condition(node, corev1.NodeReady) == corev1.ConditionTrue:
		return true
	}
	deadline := l.unwantedSince.Add(forecast.MaxWaitForUnmount)
	if now.Before(deadline) {
		c.queue.AddDeadline(l.key, deadline)
	}
	return now.Before(deadline)
}

// finishDetaching is the attacher's answer to the deletion of an attachment.
func (c *controller) finishDetaching(attachment *storagev1.VolumeAttachment) error {
	own := func(finalizer string) bool { return strings.HasPrefix(finalizer, attacherFinalizer) }
	if !slices.ContainsFunc(attachment.Finalizers, own) {
		return nil
	}
	attachment = attachment.DeepCopy()
	attachment.Finalizers = slices.DeleteFunc(attachment.Finalizers, own)
	return c.attacher.Update(attachment)
}
