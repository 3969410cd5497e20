// Package attachdetach is the controller that attaches CSI volumes to the nodes of
// their pods, and detaches them again. It also plays each driver's external attacher.
package attachdetach

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

const actor = "attachdetach-controller"

type controller struct {
	volumestate.Storage
	engine      *engine.Engine
	client      engine.Client
	attacher    engine.Client
	pods        store.View[*corev1.Pod]
	nodes       store.View[*corev1.Node]
	attachments store.View[*storagev1.VolumeAttachment]
	queue       *loop.Queue[store.Key] // of attachments

	links    map[store.Key]*link
	byPod    volumestate.Index[store.Key] // links, as are the next two
	byNode   volumestate.Index[string]
	byVolume volumestate.Index[corev1.UniqueVolumeName]
	wantedBy volumestate.Index[store.Key] // pods, by link
	users    volumestate.Index[store.Key] // pods, by claim
}

// A link is a volume that is on a node, or is wanted there. It has the key of its VolumeAttachment.
type link struct {
	key    store.Key
	volume *corev1.PersistentVolume // as it was when first wanted
	name   corev1.UniqueVolumeName
	node   string

	unwantedSince time.Time
	mounted       bool // as the node last said, before it was deleted
	told          bool // its pods have heard that another node has the volume
	// inherited is true of a fixture's attachment whose pod has not been seen. It stays until it is in the way.
	inherited bool
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		Storage: volumestate.Of(e.Store), engine: e, client: e.Client(actor), attacher: e.Client("volume-attacher"), links: map[store.Key]*link{},
		pods: store.ViewOf[*corev1.Pod](e.Store), nodes: store.ViewOf[*corev1.Node](e.Store), attachments: store.ViewOf[*storagev1.VolumeAttachment](e.Store),
	}
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	c.pods.OnChange(c.podChanged)
	c.nodes.OnChange(c.nodeChanged)
	c.attachments.OnChange(c.attachmentChanged)
	c.Volumes.OnChange(c.volumeChanged)
	c.Claims.Subscribe(func(change store.Change) { c.claimChanged(store.KeyOf(change.Object())) })
	c.Drivers.Subscribe(func(store.Change) { c.wantAll(store.Query{}) })
}

// needsVolumes is true of a pod, which may be nil, from its scheduling until it has nothing left to run.
func needsVolumes(pod *corev1.Pod) bool {
	if !volumestate.HasClaims(pod) || pod.Spec.NodeName == "" || podstate.Finished(pod) {
		return false
	}
	mayRun := func(s corev1.ContainerStatus) bool { return s.State.Terminated == nil && s.State.Waiting == nil }
	return pod.DeletionTimestamp == nil || slices.ContainsFunc(pod.Status.ContainerStatuses, mayRun) || slices.ContainsFunc(pod.Status.InitContainerStatuses, mayRun)
}

func (c *controller) podChanged(old, pod *corev1.Pod, _ *store.Entry) {
	had, has := needsVolumes(old), needsVolumes(pod)
	if had && has && old.Spec.NodeName == pod.Spec.NodeName {
		return
	}
	if had {
		key := store.KeyOf(old)
		for claim := range volumestate.ClaimsOf(old) {
			c.users.Set(claim, key, false)
		}
		for _, link := range c.byPod.Get(key) {
			c.setWanted(link, key, false)
		}
	}
	if has {
		for claim := range volumestate.ClaimsOf(pod) {
			c.users.Set(claim, store.KeyOf(pod), true)
		}
		c.want(pod)
	}
}

// want links the pod to those of its volumes that can be attached by now.
func (c *controller) want(pod *corev1.Pod) {
	if !needsVolumes(pod) || !volumestate.Managed(c.nodes.Get(store.Key{Name: pod.Spec.NodeName})) {
		return
	}
	for _, pv := range c.ToAttach(pod) {
		l := c.link(pv, pod.Spec.NodeName)
		l.inherited, l.unwantedSince = false, time.Time{}
		c.setWanted(l.key, store.KeyOf(pod), true)
	}
}

func (c *controller) wantAll(pods store.Query) {
	for _, pod := range c.pods.List(pods) {
		c.want(pod)
	}
}

func (c *controller) setWanted(link, pod store.Key, wanted bool) {
	c.byPod.Set(pod, link, wanted)
	c.wantedBy.Set(link, pod, wanted)
	c.queue.Add(link)
}

func attachmentKey(pv *corev1.PersistentVolume, node string) store.Key {
	return store.Key{Name: fmt.Sprintf("csi-%x", sha256.Sum256([]byte(pv.Spec.CSI.VolumeHandle+pv.Spec.CSI.Driver+node)))}
}

func (c *controller) link(pv *corev1.PersistentVolume, node string) *link {
	key := attachmentKey(pv, node)
	if c.links[key] == nil {
		c.links[key] = &link{key: key, volume: pv, name: volumestate.UniqueName(pv), node: node}
		c.file(c.links[key], true)
	}
	return c.links[key]
}

func (c *controller) file(l *link, filed bool) {
	c.byNode.Set(l.node, l.key, filed)
	c.byVolume.Set(l.name, l.key, filed)
}

func (c *controller) claimChanged(claim store.Key) {
	for _, pod := range c.users.Get(claim) {
		c.want(c.pods.Get(pod))
	}
}

func (c *controller) volumeChanged(_, pv *corev1.PersistentVolume, _ *store.Entry) {
	claim, reserved := volumestate.ReservedFor(pv)
	if !reserved || pv.Spec.CSI == nil {
		return
	}
	if c.claimChanged(claim); pv.Status.Phase == corev1.VolumeReleased {
		for _, key := range c.byVolume.Get(volumestate.UniqueName(pv)) {
			c.disinherit(c.links[key])
		}
	}
}

func (c *controller) disinherit(l *link) {
	if l.inherited {
		l.inherited = false
		c.queue.Add(l.key)
	}
}

func (c *controller) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	name := cmp.Or(node, old).Name
	if !volumestate.Managed(old) && volumestate.Managed(node) {
		c.wantAll(store.Query{Node: name})
	}
	if entry.Writer == actor && node != nil {
		return
	}
	for _, key := range c.byNode.Get(name) {
		l := c.links[key]
		if node == nil {
			l.mounted = slices.Contains(old.Status.VolumesInUse, l.name)
		}
		if !c.wantedBy.Has(key) || node != nil && !volumestate.Attached(node, l.name) {
			c.queue.Add(key)
		}
	}
}

func (c *controller) attachmentChanged(old, attachment *storagev1.VolumeAttachment, entry *store.Entry) {
	key := store.KeyOf(entry.Object)
	if old == nil && entry.Fixture && c.links[key] == nil && attachment.Spec.Source.PersistentVolumeName != nil {
		pv := c.Volumes.Get(store.Key{Name: *attachment.Spec.Source.PersistentVolumeName})
		if pv != nil && pv.Spec.CSI != nil && attachmentKey(pv, attachment.Spec.NodeName) == key {
			c.link(pv, attachment.Spec.NodeName).inherited = true
		}
	}
	c.queue.Add(key)
}
