package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
)

var volumeScenarios = slices.Concat(volumeBindingScenarios, volumeConsumerScenarios, volumeAttachScenarios)

// A depot is a site with storage. It knows volumes and classes by their names less the prefix.
type depot struct{ *site }

func storing(topic string, run func(depot)) scenario {
	return scenario{"volume-" + topic, func(s *session) {
		defer s.deletePodsAtOnce(s.ns)
		run(depot{&site{session: s}})
	}}
}

const (
	noProvisioner = "kubernetes.io/no-provisioner"
	diskDriver    = "disk.example.com"
)

// lacksDriver is true of a real cluster, where the scenario must play a CSI driver's provisioner and attacher.
func (s depot) lacksDriver() bool { return s.forget == nil }

func (s depot) full(name string) string { return s.ns + "-" + name }

func (s depot) claimAPI() typedcorev1.PersistentVolumeClaimInterface {
	return s.client.CoreV1().PersistentVolumeClaims(s.ns)
}

func (s depot) volumeAPI() typedcorev1.PersistentVolumeInterface {
	return s.client.CoreV1().PersistentVolumes()
}

func (s depot) getClaim(name string) *corev1.PersistentVolumeClaim {
	return must(s.claimAPI().Get(s.ctx, name, getOpts))
}

func (s depot) getVolume(name string) *corev1.PersistentVolume {
	return must(s.volumeAPI().Get(s.ctx, s.full(name), getOpts))
}

type (
	classEdit func(*storagev1.StorageClass)
	claimEdit func(*corev1.PersistentVolumeClaimSpec)
)

// class adds a class. Volumes and claims are of the one called main, unless they say otherwise.
func (s depot) class(name, provisioner string, edits ...classEdit) {
	class, classes := &storagev1.StorageClass{ObjectMeta: named(s.full(name)), Provisioner: provisioner}, s.client.StorageV1().StorageClasses()
	for _, edit := range edits {
		edit(class)
	}
	must(classes.Create(s.ctx, class, createOpts))
	s.t.Cleanup(func() { _ = classes.Delete(s.ctx, class.Name, deleteOpts) })
	s.settle() // nothing shows that the controllers have seen it
}

func forFirstConsumer(c *storagev1.StorageClass) {
	c.VolumeBindingMode = ptr.To(storagev1.VolumeBindingWaitForFirstConsumer)
}

// volume adds a volume, and waits until the binder has seen it.
func (s depot) volume(name, size string, edits ...volumeEdit) {
	pv := &corev1.PersistentVolume{ObjectMeta: named(s.full(name)), Spec: corev1.PersistentVolumeSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Capacity: resources("storage", size), StorageClassName: s.full("main"),
		PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/" + s.full(name)}},
	}}
	for _, edit := range edits {
		edit(pv)
	}
	s.createVolume(pv)
	s.await("a phase", func() bool { return s.getVolume(name).Status.Phase != corev1.VolumePending })
	s.stale = true
}

func (s depot) createVolume(pv *corev1.PersistentVolume) {
	must(s.volumeAPI().Create(s.ctx, pv, createOpts))
	s.t.Cleanup(func() { _ = s.volumeAPI().Delete(s.ctx, pv.Name, deleteOpts) })
}

func offering(modes ...corev1.PersistentVolumeAccessMode) volumeEdit {
	return func(v *corev1.PersistentVolume) { v.Spec.AccessModes = modes }
}

func reclaimedBy(policy corev1.PersistentVolumeReclaimPolicy) volumeEdit {
	return func(v *corev1.PersistentVolume) { v.Spec.PersistentVolumeReclaimPolicy = policy }
}

func blockVolume(v *corev1.PersistentVolume) {
	v.Spec.VolumeMode = ptr.To(corev1.PersistentVolumeBlock)
}

func csiVolume(v *corev1.PersistentVolume) {
	v.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: diskDriver, VolumeHandle: v.Name}}
}

func (s depot) keptFor(claim string) volumeEdit {
	return func(v *corev1.PersistentVolume) {
		v.Spec.ClaimRef = &corev1.ObjectReference{Namespace: s.ns, Name: claim}
	}
}

func (s depot) claimSpec(size string, edits ...claimEdit) corev1.PersistentVolumeClaimSpec {
	spec := corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: ptr.To(s.full("main")),
		Resources: corev1.VolumeResourceRequirements{Requests: resources("storage", size)},
	}
	for _, edit := range edits {
		edit(&spec)
	}
	return spec
}

func (s depot) claim(name, size string, edits ...claimEdit) {
	must(s.claimAPI().Create(s.ctx, &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: s.claimSpec(size, edits...)}, createOpts))
	s.stale = true
}

func (s depot) ofClass(name string) claimEdit {
	return func(c *corev1.PersistentVolumeClaimSpec) { c.StorageClassName = ptr.To(s.full(name)) }
}

func (s depot) wanting(volume string) claimEdit {
	return func(c *corev1.PersistentVolumeClaimSpec) { c.VolumeName = s.full(volume) }
}

func accessing(modes ...corev1.PersistentVolumeAccessMode) claimEdit {
	return func(c *corev1.PersistentVolumeClaimSpec) { c.AccessModes = modes }
}

func (s depot) patchVolume(name, patch string) {
	must(s.volumeAPI().Patch(s.ctx, s.full(name), types.MergePatchType, []byte(patch), patchOpts))
}

func (s depot) dropClaim(name string) {
	check(s.claimAPI().Delete(s.ctx, name, deleteOpts))
	s.await("the claim to go", func() bool { return apierrors.IsNotFound(errOf(s.claimAPI().Get(s.ctx, name, getOpts))) })
}

func (s depot) awaitVolumeGone(name string) {
	s.await("the volume to go", func() bool { return apierrors.IsNotFound(errOf(s.volumeAPI().Get(s.ctx, name, getOpts))) })
	s.notef("volume %s: gone", name)
}

func annotationsText(annotations map[string]string) (text string) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		text += fmt.Sprintf("\n  %s: %s", key, annotations[key])
	}
	return text
}

// claimIs notes a claim once it has the phase.
func (s depot) claimIs(name string, phase corev1.PersistentVolumeClaimPhase) {
	s.await("claim "+name+" to be "+string(phase), func() bool { return s.getClaim(name).Status.Phase == phase })
	c := s.getClaim(name)
	s.notef("claim %s: %s, volume %q, %s %v%s", name, phase, c.Spec.VolumeName, c.Status.Capacity.Storage(), c.Status.AccessModes, annotationsText(c.Annotations))
}

// volumeIs notes a volume once it has the phase.
func (s depot) volumeIs(name string, phase corev1.PersistentVolumePhase) {
	s.await("volume "+name+" to be "+string(phase), func() bool { return s.getVolume(name).Status.Phase == phase })
	v := s.getVolume(name)
	ref := ptr.Deref(v.Spec.ClaimRef, corev1.ObjectReference{})
	s.notef("volume %s: %s %q, claim %q, finalizers %v%s", name, phase, v.Status.Message,
		strings.Join(strings.Fields(fmt.Sprint(ref.APIVersion, " ", ref.Kind, " ", ref.Name, " ", ref.UID)), " "), v.Finalizers, annotationsText(v.Annotations))
}

// hears notes an object's event with the reason and the text, once there is one.
func (s depot) hears(kind, name, reason, text string) {
	ns := s.ns
	if kind == "PersistentVolume" {
		ns, name = metav1.NamespaceDefault, s.full(name)
	}
	selector := metav1.ListOptions{FieldSelector: "involvedObject.kind=" + kind + ",involvedObject.name=" + name + ",reason=" + reason}
	s.await(reason+" about "+name, func() bool {
		for _, e := range must(s.client.CoreV1().Events(ns).List(s.ctx, selector)).Items {
			if strings.Contains(e.Message, text) {
				s.notef("%s: event %s %s from %s: %q", name, e.Type, e.Reason, e.ReportingController, e.Message)
				return true
			}
		}
		return false
	})
}

func (s depot) claimHears(name, reason string) { s.hears("PersistentVolumeClaim", name, reason, "") }

// provision makes the claim's volume, in its node's zone, once the binder asks for one, unless the cluster does.
func (s depot) provision(name string) {
	s.claimHears(name, "ExternalProvisioning")
	if claim := s.getClaim(name); s.lacksDriver() {
		pv := &corev1.PersistentVolume{ObjectMeta: named("pvc-" + string(claim.UID)), Spec: corev1.PersistentVolumeSpec{
			AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests, StorageClassName: *claim.Spec.StorageClassName,
			ClaimRef: &corev1.ObjectReference{Namespace: s.ns, Name: name, UID: claim.UID},
		}}
		if node := claim.Annotations["volume.kubernetes.io/selected-node"]; node != "" {
			volumeOn(byZone, s.node(node).Labels[byZone])(pv)
		}
		csiVolume(pv)
		s.createVolume(pv)
	}
	s.claimIs(name, corev1.ClaimBound)
}
