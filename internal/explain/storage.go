package explain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// claimsOf says what is wrong with a pod's claims, apart from waiting for the pod.
func (x *Explainer) claimsOf(pod *corev1.Pod) *cause {
	var causes []*cause
	for key, v := range volumestate.ClaimsOf(pod) {
		missing := fact{object: join(key.Namespace, "PersistentVolumeClaim", key.Name), reason: "ClaimMissing", text: "its claim " + key.Name + " does not exist"}
		switch claim := x.storage.Claims.Get(key); {
		case claim == nil && v.Ephemeral != nil:
			causes = append(causes, cmp.Or(x.dueTo(missing, x.stopped("ephemeral-volume-controller")), missing.root(in(moment))))
		case claim == nil:
			causes = append(causes, missing.root(unless("create the claim")))
		case claim.DeletionTimestamp != nil:
			causes = append(causes, of(claim, "ClaimMissing", "its claim "+key.Name+" is being deleted").root(unless("let the claim go, and create it again")))
		case !x.awaitsConsumer(claim):
			causes = append(causes, x.claim(claim))
		}
	}
	return x.dueTo(fact{}, causes...)
}

func (x *Explainer) awaitsConsumer(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.VolumeName == "" && x.storage.WaitsForConsumer(claim) && claim.Annotations[volume.AnnSelectedNode] == ""
}

// claim says why a claim is not Bound.
func (x *Explainer) claim(claim *corev1.PersistentVolumeClaim) *cause {
	if claim.Status.Phase == corev1.ClaimBound && (x.storage.VolumeOf(claim) != nil || claim.Spec.VolumeName == "") {
		return nil
	}
	return x.once("claim", claim, func() *cause {
		return x.dueTo(about(claim, "ClaimUnbound", "is not Bound"), x.unbound(claim))
	})
}

func (x *Explainer) unbound(claim *corev1.PersistentVolumeClaim) *cause {
	class, className, pv := x.storage.ClassOf(claim), volume.GetPersistentVolumeClaimClass(claim), x.storage.VolumeOf(claim)
	binding := cmp.Or(x.stopped("persistentvolume-binder-controller"), of(claim, "InProgress", "it is being bound").root(in(moment)))
	switch {
	case claim.Spec.VolumeName != "" && pv == nil:
		return fact{object: join("", "PersistentVolume", claim.Spec.VolumeName), reason: "NoVolume", text: "its volume " + claim.Spec.VolumeName + " does not exist"}.
			root(unless("create the volume, or make the claim afresh"))
	case pv != nil && pv.Spec.ClaimRef != nil && !volume.IsVolumeBoundToClaim(pv, claim):
		return of(pv, "NoVolume", "its volume "+pv.Name+" belongs to another claim").root(unless("make the claim afresh, for another volume"))
	case pv != nil && pv.Spec.ClaimRef == nil && volumestate.Mismatch(pv, claim) != "":
		return of(pv, "NoVolume", "its volume "+pv.Name+" will not do: "+volumestate.Mismatch(pv, claim)).root(unless("make the claim and the volume agree"))
	case pv != nil:
		return binding
	case x.awaitsConsumer(claim):
		var causes []*cause
		for _, pod := range x.mounters(claim) {
			causes = append(causes, x.pod(pod))
		}
		return cmp.Or(x.dueToSome(of(claim, "AwaitsConsumer", "it waits for a pod to be scheduled"), 1, causes),
			of(claim, "AwaitsConsumer", "it waits for a pod to use it").root(unless("create a pod that mounts it")))
	case class != nil && class.Provisioner != volume.NotSupportedProvisioner:
		if e, failed := x.failure(claim); failed {
			return of(claim, "NoVolume", e.Message).root(unless("change the claim, or add a volume that matches it"))
		}
		return cmp.Or(x.stopped("volume-provisioner"), binding)
	case slices.ContainsFunc(x.storage.Volumes.List(store.Query{}), func(pv *corev1.PersistentVolume) bool {
		return volume.IsVolumeBoundToClaim(pv, claim) || claim.Spec.Selector == nil && volumestate.Free(pv) && volumestate.Mismatch(pv, claim) == ""
	}):
		return binding
	case class == nil && className != "":
		return fact{object: join("", "StorageClass", className), reason: "ClassMissing", text: "its StorageClass " + className + " does not exist"}.
			root(unless("create the class, or a volume that matches the claim"))
	}
	return of(claim, "NoVolume", "no volume matches it, and no class makes one").root(unless("add a volume that matches the claim"))
}

// mounters returns the unfinished pods that have a claim.
func (x *Explainer) mounters(claim *corev1.PersistentVolumeClaim) []*corev1.Pod {
	if x.mounting == nil {
		x.mounting = map[store.Key][]*corev1.Pod{}
		for _, pod := range store.Sort(x.pods.List(store.Query{})) {
			for key := range volumestate.ClaimsOf(pod) {
				if !podstate.Finished(pod) {
					x.mounting[key] = append(x.mounting[key], pod)
				}
			}
		}
	}
	return slices.Clone(x.mounting[store.KeyOf(claim)])
}

// usersOf returns those that have it on a node.
func (x *Explainer) usersOf(claim *corev1.PersistentVolumeClaim) []*corev1.Pod {
	return slices.DeleteFunc(x.mounters(claim), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
}

// volumes says why a pod's claims are not yet in place on its node.
func (x *Explainer) volumes(pod *corev1.Pod) *cause {
	node := x.nodeNamed(pod.Spec.NodeName)
	if !volumestate.HasClaims(pod) || pod.Status.Phase == corev1.PodRunning {
		return nil
	}
	if c := x.claimsOf(pod); c != nil && !x.entry(pod).Fixture {
		return c
	}
	var causes []*cause
	for key := range volumestate.ClaimsOf(pod) {
		claim := x.storage.Claims.Get(key)
		if claim == nil {
			continue
		}
		if x.awaitsConsumer(claim) {
			causes = append(causes, of(claim, "AwaitsConsumer", "its claim "+key.Name+" waits for the scheduler, which the pod bypassed").root(unless("leave nodeName out")))
		} else if pv := x.storage.Attachable(claim); pv != nil && volumestate.Managed(node) && !volumestate.Attached(node, volumestate.UniqueName(pv)) {
			causes = append(causes, cmp.Or(x.stopped("persistentvolume-attach-detach-controller"), x.attaching(pod, claim, pv)))
		}
	}
	return x.dueTo(fact{}, causes...)
}

func (x *Explainer) attachments(pv *corev1.PersistentVolume) []string {
	if x.attached == nil {
		x.attached = map[string][]string{}
		for _, a := range store.Sort(store.ViewOf[*storagev1.VolumeAttachment](x.engine.Store).List(store.Query{})) {
			name := ptr.Deref(a.Spec.Source.PersistentVolumeName, "")
			x.attached[name] = append(x.attached[name], a.Spec.NodeName)
		}
	}
	return x.attached[pv.Name]
}

func (x *Explainer) attaching(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) *cause {
	i := slices.IndexFunc(x.attachments(pv), func(node string) bool { return node != pod.Spec.NodeName })
	if i < 0 || volumestate.Shared(pv.Spec.AccessModes) {
		return of(pod, "InProgress", "its volume is being attached").root(in(moment))
	}
	other := x.attachments(pv)[i]
	f, node := of(claim, "MultiAttach", fmt.Sprintf("the volume of its claim %s is still attached to %s", claim.Name, other)), x.nodeNamed(other)
	var users []*cause
	for _, user := range x.usersOf(claim) {
		if user.Spec.NodeName == other {
			users = append(users, x.user(user, "uses it there"))
		}
	}
	if len(users) > 0 {
		return x.dueTo(f, users...).plus(moment)
	}
	state := "is gone"
	if node != nil {
		if state = "is down"; nodestate.OutOfService(node) || x.kubeletDown(other) == nil && nodestate.Condition(node, corev1.NodeReady) == corev1.ConditionTrue {
			return f.root(in(moment))
		}
	}
	// The wait began when the last pod there went, which is about when this one came.
	left := forecast.MaxWaitForUnmount - x.now.Sub(pod.CreationTimestamp.Time)
	if down := x.kubeletDown(other); down != nil && down.outlook.Helps {
		left = min(left, down.outlook.Wait)
	}
	return x.dueTo(f, fact{object: join("", "Node", other), reason: "AwaitsUnmount", text: other + " " + state + ", and has six minutes to say that it has unmounted the volume"}.root(in(left)))
}
