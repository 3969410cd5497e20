package attachdetach

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

const attacherFinalizer = "external-attacher/"

// sync takes one attachment a step toward what its pods need.
func (c *controller) sync(key store.Key) error {
	l, attachment := c.links[key], c.attachments.Get(key)
	switch {
	case attachment != nil && attachment.DeletionTimestamp != nil:
		return c.finishDetaching(attachment)
	case l == nil:
		return nil
	case !c.wantedBy.Has(key):
		return c.detach(l, attachment)
	case attachment == nil:
		return c.attach(l)
	case !attachment.Status.Attached:
		next := *attachment
		next.Status = storagev1.VolumeAttachmentStatus{Attached: true}
		c.attacher.UpdateStatus(&next)
	case c.list(l, true) && !c.alreadyInUse(l):
		for _, pod := range c.podsOf(l) {
			c.client.Normal(pod, "SuccessfulAttachVolume", fmt.Sprintf("AttachVolume.Attach succeeded for volume %q ", l.volume.Name))
		}
	}
	return nil
}

func (c *controller) podsOf(l *link) (pods []*corev1.Pod) {
	for _, key := range c.wantedBy.Get(l.key) {
		pods = append(pods, c.pods.Get(key))
	}
	return pods
}

// alreadyInUse reports whether a fixture runs with the volume, which must then be attached whatever else says so.
func (c *controller) alreadyInUse(l *link) bool {
	return slices.ContainsFunc(c.podsOf(l), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && c.pods.Entry(store.KeyOf(pod)).Fixture
	})
}

func (c *controller) attach(l *link) error {
	if !c.alreadyInUse(l) {
		c.list(l, false) // somebody may have deleted its attachment
		if holders := c.holders(l); len(holders) > 0 {
			c.refuse(l, holders)
			return nil
		}
	}
	driver := l.volume.Spec.CSI.Driver
	err := c.client.Create(&storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: l.key.Name, Finalizers: []string{attacherFinalizer + strings.ReplaceAll(driver, ".", "-")}},
		Spec:       storagev1.VolumeAttachmentSpec{Attacher: driver, NodeName: l.node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: ptr.To(l.volume.Name)}},
	})
	if err != nil {
		for _, pod := range c.podsOf(l) {
			c.client.Warning(pod, "FailedAttachVolume", fmt.Sprintf("AttachVolume.Attach failed for volume %q : kubernetes.io/csi: attacher.Attach failed: %v", l.volume.Name, err))
		}
	}
	return err
}

// rivals returns the volume's links to other nodes, unless they can share it.
func (c *controller) rivals(l *link) (rivals []*link) {
	if modes := l.volume.Spec.AccessModes; len(modes) == 0 || volumestate.Shared(modes) {
		return nil
	}
	for _, key := range c.byVolume.Get(l.name) {
		if key != l.key {
			rivals = append(rivals, c.links[key])
		}
	}
	return rivals
}

// holders returns the rivals that have the volume.
func (c *controller) holders(l *link) []*link {
	return slices.DeleteFunc(c.rivals(l), func(other *link) bool { return c.attachments.Get(other.key) == nil && !c.alreadyInUse(other) })
}

// refuse tells the link's pods, once, who has their volume. Pods of other namespaces are only counted.
func (c *controller) refuse(l *link, holders []*link) {
	var users []*corev1.Pod
	for _, holder := range holders {
		c.disinherit(holder)
		users = append(users, c.podsOf(holder)...)
	}
	if l.told {
		return
	}
	l.told = true
	for _, pod := range c.podsOf(l) {
		var names, parts []string
		for _, user := range users {
			if user.Namespace == pod.Namespace {
				names = append(names, user.Name)
			}
		}
		if len(names) > 0 {
			parts = append(parts, "pod(s) "+strings.Join(names, ", "))
		}
		if others := len(users) - len(names); others > 0 {
			parts = append(parts, fmt.Sprintf("%d pod(s) in different namespaces", others))
		}
		why := "exclusively attached to one node and can't be attached to another"
		if len(parts) > 0 {
			why = "used by " + strings.Join(parts, " and ")
		}
		c.client.Warning(pod, "FailedAttachVolume", fmt.Sprintf("Multi-Attach error for volume %q Volume is already %s", l.volume.Name, why))
	}
}

// list puts the volume in its node's status, or takes it out, and reports whether that was a change.
func (c *controller) list(l *link, attached bool) bool {
	node := c.nodes.Get(store.Key{Name: l.node})
	if node == nil || volumestate.Attached(node, l.name) == attached {
		return false
	}
	var listed []corev1.AttachedVolume
	for _, v := range node.Status.VolumesAttached {
		if v.Name != l.name {
			listed = append(listed, v)
		}
	}
	if attached {
		listed = append(listed, corev1.AttachedVolume{Name: l.name})
	}
	next := *node
	next.Status.VolumesAttached = listed
	c.client.UpdateStatus(&next)
	return true
}
