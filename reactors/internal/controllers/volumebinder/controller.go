// Package volumebinder is the controller that binds claims to volumes, hands claims
// to provisioners, and releases and reclaims the volumes of claims that are gone.
package volumebinder

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

const (
	actor = "persistentvolume-controller"
	// resyncPeriod is how long the real controller may take to notice a claim's pods.
	resyncPeriod = 15 * time.Second
)

type controller struct {
	volumestate.Storage
	engine *engine.Engine
	client engine.Client
	stock  *volumestate.Stock

	claimQueue, volumeQueue *loop.Queue[store.Key]
	classQueue              *loop.Queue[string]

	seeking     volumestate.Index[string]    // claims that name no volume, by class
	naming      volumestate.Index[string]    // the other claims, by volume
	unscheduled volumestate.Index[store.Key] // pods, by claim
	// bereft holds the fixtures whose other half has been deleted. One that came without it is left as it is.
	bereft map[*store.Entry]bool
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{Storage: volumestate.Of(e.Store), engine: e, client: e.Client(actor), bereft: map[*store.Entry]bool{}}
	c.stock = volumestate.NewStock(c.Volumes)
	c.claimQueue = loop.NewRetryQueue(e.Loop, actor+" claims", delay, c.syncClaim)
	// Volumes are quicker, so that those which come together with a claim are available to it.
	c.volumeQueue = loop.NewRetryQueue(e.Loop, actor+" volumes", delay/2, c.syncVolume)
	c.classQueue = loop.NewQueue(e.Loop, actor+" classes", 0, func(class string) {
		for _, key := range c.seeking.Get(class) {
			c.claimQueue.Add(key)
		}
	})
	c.Claims.OnChange(c.claimChanged)
	c.Volumes.OnChange(c.volumeChanged)
	c.Classes.OnChange(func(old, class *storagev1.StorageClass, _ *store.Entry) {
		c.offer(cmp.Or(class, old).Name)
		c.offer("") // it may be the default
	})
	store.ViewOf[*corev1.Pod](e.Store).OnChange(c.podChanged)
}

// offer has the claims of a class look for a volume again.
func (c *controller) offer(class string) {
	if c.seeking.Has(class) {
		c.classQueue.Add(class)
	}
}

func (c *controller) fileClaim(claim *corev1.PersistentVolumeClaim, filed bool) {
	switch {
	case claim == nil:
	case claim.Spec.VolumeName == "":
		c.seeking.Set(volume.GetPersistentVolumeClaimClass(claim), store.KeyOf(claim), filed)
	default:
		c.naming.Set(claim.Spec.VolumeName, store.KeyOf(claim), filed)
	}
}

func (c *controller) claimChanged(old, claim *corev1.PersistentVolumeClaim, entry *store.Entry) {
	c.fileClaim(old, false)
	c.fileClaim(claim, true)
	key := store.KeyOf(entry.Object)
	if claim == nil || claim.Spec.VolumeName != "" {
		c.claimQueue.Forget(key) // it has no more use for a resync
		c.claimQueue.Retry(key, nil)
	}
	if claim == nil {
		delete(c.bereft, entry)
	} else if entry.Writer != actor {
		c.claimQueue.Add(key)
	}
	for _, name := range c.stock.Naming(key) {
		c.volumeQueue.Add(name)
		c.bereave(c.Volumes.Entry(name), claim == nil)
	}
}

func (c *controller) volumeChanged(old, pv *corev1.PersistentVolume, entry *store.Entry) {
	key := store.KeyOf(entry.Object)
	if pv == nil {
		delete(c.bereft, entry)
	}
	if entry.Writer != actor {
		c.volumeQueue.Add(key)
	}
	if volumestate.Free(pv) {
		c.offer(volume.GetPersistentVolumeClass(pv))
	}
	if claim, ok := volumestate.ReservedFor(cmp.Or(pv, old)); ok && entry.Writer != actor {
		c.claimQueue.Add(claim)
	}
	for _, claim := range c.naming.Get(key.Name) {
		c.claimQueue.Add(claim)
		c.bereave(c.Claims.Entry(claim), pv == nil)
	}
}

func (c *controller) bereave(entry *store.Entry, deleted bool) {
	if deleted && entry != nil && entry.Fixture {
		c.bereft[entry] = true
	}
}

// cameAlone reports whether an object that lacks its other half is a fixture that never had it.
func (c *controller) cameAlone(entry *store.Entry) bool { return entry.Fixture && !c.bereft[entry] }

func (c *controller) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	waits := func(pod *corev1.Pod) bool {
		return pod != nil && pod.Spec.NodeName == "" && volumestate.HasClaims(pod) && !podstate.Finished(pod)
	}
	if waits(old) {
		for claim := range volumestate.ClaimsOf(old) {
			c.unscheduled.Set(claim, store.KeyOf(old), false)
		}
	}
	if !waits(pod) {
		return
	}
	for key := range volumestate.ClaimsOf(pod) {
		c.unscheduled.Set(key, store.KeyOf(entry.Object), true)
		if claim := c.Claims.Get(key); old == nil && claim != nil && claim.Spec.VolumeName == "" {
			c.claimQueue.AddDeadline(key, c.engine.Loop.Now().Add(resyncPeriod))
		}
	}
}
