// Package volumeprotection is the controller that keeps a deleted claim while a pod
// uses it, and a deleted volume while it is bound.
package volumeprotection

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
	"github.com/fakecluster/fakecluster/reactors/internal/admission"
)

// Start adds the controller to e, which must have no pods yet. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	guard(e, delay, "pv-protection-controller", admission.VolumeProtection, func(pv *corev1.PersistentVolume) bool {
		return pv.Status.Phase == corev1.VolumeBound
	})

	pods := store.ViewOf[*corev1.Pod](e.Store)
	uses := store.CountClaims(pods, usesOf)
	recheck := guard(e, delay, "pvc-protection-controller", admission.ClaimProtection, func(claim *corev1.PersistentVolumeClaim) bool {
		key := store.KeyOf(claim)
		return uses.Taken(use{claim: key}) || uses.Taken(use{key, store.ControllerUID(claim)})
	})
	pods.OnChange(func(old, _ *corev1.Pod, _ *store.Entry) {
		if old != nil {
			for _, u := range usesOf(old) {
				recheck(u.claim)
			}
		}
	})
}

// A use is a pod's hold on a claim.
type use struct {
	claim store.Key
	owner types.UID // for an ephemeral volume, the pod, which must control the claim
}

// usesOf returns the holds of a pod. They begin when it is scheduled, and outlast its containers.
func usesOf(pod *corev1.Pod) (uses []use) {
	if pod.Spec.NodeName == "" {
		return nil
	}
	// A pod that waits for its dependents to go must not hold them.
	shutDown := pod.DeletionTimestamp != nil && ptr.Deref(pod.DeletionGracePeriodSeconds, 1) == 0
	for claim, volume := range volumestate.ClaimsOf(pod) {
		if volume.Ephemeral == nil {
			uses = append(uses, use{claim: claim})
		} else if !shutDown {
			uses = append(uses, use{claim, pod.UID})
		}
	}
	return uses
}

// guard keeps a finalizer on each T until it is deleted and no longer in use. A fixture
// is not given one. The result is to be called when the use of an object may have ended.
func guard[T kinds.Object](e *engine.Engine, delay time.Duration, actor, finalizer string, inUse func(T) bool) (recheck func(store.Key)) {
	client, view := e.Client(actor), store.ViewOf[T](e.Store)
	outOfStep := func(key store.Key) bool {
		entry := view.Entry(key)
		if entry == nil {
			return false
		}
		protected := slices.Contains(entry.Object.GetFinalizers(), finalizer)
		if entry.Object.GetDeletionTimestamp() == nil {
			return !protected && !entry.Fixture
		}
		return protected && !inUse(view.Get(key))
	}
	var queue *loop.Queue[store.Key]
	queue = loop.NewQueue(e.Loop, actor, delay, func(key store.Key) {
		if !outOfStep(key) {
			queue.Retry(key, nil)
			return
		}
		obj := view.Get(key).DeepCopyObject().(T)
		if obj.GetDeletionTimestamp() == nil {
			obj.SetFinalizers(append(obj.GetFinalizers(), finalizer))
		} else {
			obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), func(f string) bool { return f == finalizer }))
		}
		queue.Retry(key, client.Update(obj))
	})
	recheck = func(key store.Key) {
		if outOfStep(key) {
			queue.Add(key)
		}
	}
	view.Subscribe(func(c store.Change) { recheck(store.KeyOf(c.Object())) })
	return recheck
}
