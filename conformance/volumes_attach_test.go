package conformance

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var volumeAttachScenarios = []scenario{
	storing("attach", func(s depot) {
		s.managedHosts("a")
		s.csiClaim("data")
		s.use("first", "a", "data")
		s.attaches("data", "a")
		s.hears("Pod", "first", "SuccessfulAttachVolume", "")
		s.use("second", "a", "data")
		s.settle()
		s.events("Pod", "second", "SuccessfulAttachVolume", "FailedAttachVolume")
		s.remove("first")
		s.staysAttached("data", "a")
		s.finish("second", corev1.PodSucceeded)
		s.detaches()
	}),
	storing("attach-not-required", func(s depot) {
		drivers := s.client.StorageV1().CSIDrivers()
		must(drivers.Create(s.ctx, &storagev1.CSIDriver{ObjectMeta: named(s.ns), Spec: storagev1.CSIDriverSpec{AttachRequired: ptr.To(false)}}, createOpts))
		s.t.Cleanup(func() { _ = drivers.Delete(s.ctx, s.ns, deleteOpts) })
		s.managedHosts("a", "b")
		s.csiClaim("data", func(v *corev1.PersistentVolume) { v.Spec.CSI.Driver = s.ns })
		s.csiClaim("nfs", nfsVolume)
		for _, role := range s.roles {
			s.awaitRunning(s.put(role, mounting("data"), mounting("nfs")))
		}
		s.settle()
		s.notef("attachments: %d", len(slices.DeleteFunc(must(s.client.StorageV1().VolumeAttachments().List(s.ctx, listOpts)).Items,
			func(a storagev1.VolumeAttachment) bool { return a.Spec.NodeName != s.hostName("a") })))
		s.noteAttached("a")
	}),
	storing("attach-shared", func(s depot) {
		s.managedHosts("a", "b")
		s.csiClaim("data", offering(corev1.ReadWriteOnce, corev1.ReadOnlyMany))
		for _, role := range s.roles {
			s.use(role, role, "data")
			s.attaches("data", role)
		}
		s.remove("a")
		s.detaches()
		s.noteAttached("b")
	}),
	storing("attach-multi", func(s depot) {
		s.managedHosts("a", "b")
		s.csiClaim("data")
		s.use("old", "a", "data")
		s.attaches("data", "a")
		s.use("new", "b", "data")
		s.hears("Pod", "new", "FailedAttachVolume", "")
		s.noteAttached("b")
		s.remove("old")
		s.detaches()
		s.attaches("data", "b")
		s.hears("Pod", "new", "SuccessfulAttachVolume", "")
	}),
	storing("attach-bound-later", func(s depot) {
		s.managedHosts("a")
		s.use("user", "a", "data")
		s.csiClaim("data")
		s.awaitSlowly("an attachment", func() bool { return s.attachment("data", "a") != nil })
		s.attaches("data", "a")
	}),
	storing("detach-in-use", func(s depot) {
		s.managedHosts("a", "b")
		s.strand("data", "a")
		s.use("new", "b", "data")
		s.hears("Pod", "new", "FailedAttachVolume", "")
		s.staysAttached("data", "a")
		s.patchHost("a", `{"status":{"volumesInUse":null}}`, "status")
		s.detaches()
		s.attaches("data", "b")
	}),
	storing("detach-out-of-service", func(s depot) {
		s.managedHosts("a")
		s.strand("data", "a")
		s.staysAttached("data", "a")
		s.setTaints(s.hostName("a"), corev1.TaintNodeOutOfService)
		s.detaches()
	}),
	storing("forced-detach", func(s depot) {
		s.managedHosts("dead", "deleted", "spare")
		dead, deleted := s.strand("one", "dead"), s.strand("two", "deleted")
		check(s.nodes().Delete(s.ctx, s.hostName("deleted"), deleteOpts))
		s.use("new", "spare", "one")
		sleepUntil(dead, 330)
		s.between("detached from the dead node", dead, 355, 368, func() bool { return s.attachment("one", "dead") == nil })
		s.between("detached from the deleted node", deleted, 355, 368, func() bool { return s.attachment("two", "deleted") == nil })
		s.noteAttached("dead")
		s.attaches("one", "spare")
	}),
}

func (s depot) managedHosts(roles ...string) {
	for _, role := range roles {
		s.host(role, func(n *corev1.Node) {
			n.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
		})
	}
}

// csiClaim adds a claim and a CSI volume of one name, and waits until they are bound.
func (s depot) csiClaim(name string, edits ...volumeEdit) {
	s.volume(name, "1Gi", append([]volumeEdit{csiVolume}, edits...)...)
	s.claim(name, "1Gi", s.wanting(name))
	s.await("a binding", func() bool { return s.getClaim(name).Status.Phase == corev1.ClaimBound })
	s.settle() // a real controller that sees a pod before its claim takes minutes to look again
}

func (s depot) use(pod, role, claim string) {
	s.submit(pod, mounting(claim), func(p *corev1.Pod) { p.Spec.NodeName = s.hostName(role) })
}

// attachment finds one by the name that it must have.
func (s depot) attachment(volume, role string) *storagev1.VolumeAttachment {
	name := fmt.Sprintf("csi-%x", sha256.Sum256([]byte(s.full(volume)+diskDriver+s.hostName(role))))
	found, err := s.client.StorageV1().VolumeAttachments().Get(s.ctx, name, getOpts)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return must(found, err)
}

func (s depot) noteAttached(role string) {
	s.notef("attached to %s: %q", role, s.node(s.hostName(role)).Status.VolumesAttached)
}

// attaches notes an attachment once the node lists it.
func (s depot) attaches(volume, role string) {
	s.await("an attachment", func() bool { return s.attachment(volume, role) != nil })
	attachment := s.attachment(volume, role)
	if s.lacksDriver() {
		must(s.client.StorageV1().VolumeAttachments().Patch(s.ctx, attachment.Name, types.MergePatchType, []byte(`{"status":{"attached":true}}`), patchOpts, "status"))
	}
	s.await("the node's status", func() bool { return len(s.node(s.hostName(role)).Status.VolumesAttached) > 0 })
	show(s.session, "attachment", attachment.Spec)
	s.noteAttached(role)
}

func (s depot) staysAttached(volume, role string) {
	s.settle()
	s.notef("the attachment stays: %t", s.attachment(volume, role) != nil)
	s.noteAttached(role)
}

func (s depot) detaches() {
	s.await("a detachment", func() bool { return s.attachment("data", "a") == nil })
	s.noteAttached("a")
}

// strand leaves a volume mounted on a node whose kubelet has stopped, and returns when it deleted the pod by force.
func (s depot) strand(volume, role string) time.Time {
	s.csiClaim(volume)
	s.use("old", role, volume)
	s.attaches(volume, role)
	s.silence(s.hostName(role))
	s.patchHost(role, fmt.Sprintf(`{"status":{"volumesInUse":["kubernetes.io/csi/%s^%s"]}}`, diskDriver, s.full(volume)), "status") // KWOK reports none
	s.settle()
	s.remove("old")
	return time.Now()
}
