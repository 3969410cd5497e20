package conformance

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

var volumeBindingScenarios = []scenario{
	storing("best-fit", func(s depot) {
		s.volume("large", "10Gi")
		s.volume("small", "1Gi")
		s.volume("medium", "5Gi")
		s.volumeIs("medium", corev1.VolumeAvailable)
		for _, name := range []string{"first", "second"} {
			s.claim(name, "2Gi")
			s.claimIs(name, corev1.ClaimBound)
		}
		s.volumeIs("medium", corev1.VolumeBound)
		s.claim("third", "2Gi")
		s.claimHears("third", "ProvisioningFailed")
		s.claimIs("third", corev1.ClaimPending)
	}),
	storing("access-modes", func(s depot) {
		s.volume("all", "1Gi", offering(corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany))
		s.volume("two", "2Gi", offering(corev1.ReadWriteOnce, corev1.ReadOnlyMany))
		s.volume("once", "9Gi")
		s.claim("once", "1Gi")
		s.claimIs("once", corev1.ClaimBound)
		s.claim("reader", "1Gi", accessing(corev1.ReadOnlyMany))
		s.claimIs("reader", corev1.ClaimBound)
		s.claim("exclusive", "1Gi", accessing(corev1.ReadWriteOncePod))
		s.claimHears("exclusive", "ProvisioningFailed")
		s.claim("writer", "1Gi", accessing(corev1.ReadWriteMany))
		s.claimIs("writer", corev1.ClaimBound)
	}),
	storing("mode-class-selector", func(s depot) {
		s.volume("block", "1Gi", blockVolume)
		s.volume("other", "1Gi", func(v *corev1.PersistentVolume) { v.Spec.StorageClassName = s.full("other") })
		s.volume("plain", "2Gi")
		s.volume("gold", "3Gi", volumeLabel("tier", "gold"))
		s.claim("gold", "1Gi", func(c *corev1.PersistentVolumeClaimSpec) {
			c.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}
		})
		s.claimIs("gold", corev1.ClaimBound)
		s.claim("plain", "1Gi")
		s.claim("block", "1Gi", func(c *corev1.PersistentVolumeClaimSpec) { c.VolumeMode = ptr.To(corev1.PersistentVolumeBlock) })
		s.claim("other", "1Gi", s.ofClass("other"))
		for _, name := range []string{"plain", "block", "other"} {
			s.claimIs(name, corev1.ClaimBound)
		}
	}),
	storing("no-class", func(s depot) {
		s.claim("data", "77Ti", func(c *corev1.PersistentVolumeClaimSpec) { c.StorageClassName = ptr.To("") })
		s.claimHears("data", "FailedBinding")
		s.volume("late", "77Ti", func(v *corev1.PersistentVolume) { v.Spec.StorageClassName = "" })
		s.claimIs("data", corev1.ClaimBound)
	}),
	storing("claim-names-volume", func(s depot) {
		s.volume("small", "1Gi")
		s.volume("large", "5Gi")
		s.volume("block", "1Gi", blockVolume)
		s.claim("data", "1Gi", s.wanting("large"), func(c *corev1.PersistentVolumeClaimSpec) {
			c.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "ignored"}}
		})
		s.claimIs("data", corev1.ClaimBound)
		s.volumeIs("large", corev1.VolumeBound)
		s.claim("rival", "1Gi", s.wanting("large"))
		s.claimHears("rival", "FailedBinding")
		s.claim("size", "2Gi", s.wanting("small"))
		s.claim("class", "1Gi", s.wanting("small"), s.ofClass("other"))
		s.claim("access", "1Gi", s.wanting("small"), accessing(corev1.ReadWriteMany))
		s.claim("mode", "1Gi", s.wanting("block"))
		for _, name := range []string{"size", "class", "access", "mode"} {
			s.claimHears(name, "VolumeMismatch")
		}
		s.claim("early", "1Gi", s.wanting("late"))
		s.volume("late", "1Gi")
		s.claimIs("early", corev1.ClaimBound)
	}),
	storing("volume-names-claim", func(s depot) {
		s.volume("kept", "9Gi", s.keptFor("data"), func(v *corev1.PersistentVolume) { v.Spec.StorageClassName = s.full("other") })
		s.volume("free", "1Gi")
		s.volumeIs("kept", corev1.VolumeAvailable)
		s.claim("data", "1Gi")
		s.claimIs("data", corev1.ClaimBound)
		s.volumeIs("kept", corev1.VolumeBound)
		s.volume("tiny", "1Mi", s.keptFor("greedy"))
		s.claim("greedy", "1Gi")
		s.claimIs("greedy", corev1.ClaimBound)
		s.volumeIs("tiny", corev1.VolumeAvailable)
		s.volume("mutual", "1Mi", s.keptFor("mutual"))
		s.claim("mutual", "1Gi", s.wanting("mutual"))
		s.claimIs("mutual", corev1.ClaimBound)
	}),
	storing("surplus", func(s depot) {
		s.volume("first", "1Gi")
		s.claim("data", "1Gi")
		s.claimIs("data", corev1.ClaimBound)
		named := func(v *corev1.PersistentVolume) { v.Spec.ClaimRef = s.getVolume("first").Spec.ClaimRef }
		s.volume("by-user", "1Gi", named)
		s.volumeIs("by-user", corev1.VolumeAvailable)
		s.volume("by-controller", "1Gi", named, func(v *corev1.PersistentVolume) {
			v.Annotations = map[string]string{"pv.kubernetes.io/bound-by-controller": "yes"}
		})
		s.volumeIs("by-controller", corev1.VolumeAvailable)
	}),
	storing("lost", func(s depot) {
		s.volume("disk", "1Gi")
		s.claim("data", "1Gi")
		s.claimIs("data", corev1.ClaimBound)
		check(s.volumeAPI().Delete(s.ctx, s.full("disk"), deleteOpts))
		s.settle()
		s.volumeIs("disk", corev1.VolumeBound)
		s.patchVolume("disk", `{"metadata":{"finalizers":null}}`)
		s.claimIs("data", corev1.ClaimLost)
		s.claimHears("data", "ClaimLost")
		s.volume("disk", "2Gi")
		s.claimIs("data", corev1.ClaimBound)
	}),
	storing("misbound", func(s depot) {
		s.volume("disk", "1Gi")
		s.claim("data", "1Gi")
		s.claimIs("data", corev1.ClaimBound)
		for name, spec := range map[string]corev1.PersistentVolumeClaimSpec{"copy": s.claimSpec("1Gi", s.wanting("disk")), "nameless": s.claimSpec("1Gi")} {
			meta := metav1.ObjectMeta{Name: name, Annotations: s.getClaim("data").Annotations}
			must(s.claimAPI().Create(s.ctx, &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: spec}, createOpts))
		}
		s.claimIs("copy", corev1.ClaimLost)
		s.claimHears("copy", "ClaimMisbound")
		s.claimHears("nameless", "ClaimLost")
	}),
	storing("retain", func(s depot) {
		s.volume("disk", "1Gi")
		s.claim("data", "1Gi")
		s.claimIs("data", corev1.ClaimBound)
		s.dropClaim("data")
		s.volumeIs("disk", corev1.VolumeReleased)
		s.claim("data", "1Gi")
		s.claimHears("data", "ProvisioningFailed")
		s.patchVolume("disk", `{"spec":{"claimRef":null}}`)
		s.claimIs("data", corev1.ClaimBound)
	}),
	storing("delete", func(s depot) {
		deleted := reclaimedBy(corev1.PersistentVolumeReclaimDelete)
		s.useOnce("host", deleted)
		s.volumeIs("host", corev1.VolumeFailed)
		s.hears("PersistentVolume", "host", "VolumeFailedDelete", "")
		s.useOnce("nfs", deleted, nfsVolume)
		s.volumeIs("nfs", corev1.VolumeFailed)
		s.useOnce("csi", deleted, csiVolume)
		s.settle()
		s.notef("a CSI volume that nobody provisioned: %s", s.getVolume("csi").Status.Phase)
		s.useOnce("temporary", deleted, func(v *corev1.PersistentVolume) { v.Spec.HostPath.Path = "/tmp/" + v.Name })
		s.awaitVolumeGone(s.full("temporary"))
	}),
	storing("recycle", func(s depot) {
		recycled := reclaimedBy(corev1.PersistentVolumeReclaimRecycle)
		s.useOnce("csi", recycled, csiVolume)
		s.volumeIs("csi", corev1.VolumeFailed)
		s.hears("PersistentVolume", "csi", "VolumeFailedRecycle", "")
		s.useOnce("nfs", recycled, nfsVolume)
		s.await("recycling", func() bool { // KWOK would run the recycler's pod for ever
			pods := s.client.CoreV1().Pods(metav1.NamespaceDefault)
			if pod, err := pods.Get(s.ctx, "recycler-for-"+s.full("nfs"), getOpts); err == nil {
				pod.Status.Phase = corev1.PodSucceeded
				_, _ = pods.UpdateStatus(s.ctx, pod, updateOpts)
			}
			return s.getVolume("nfs").Status.Phase == corev1.VolumeAvailable
		})
		s.volumeIs("nfs", corev1.VolumeAvailable)
		s.hears("PersistentVolume", "nfs", "VolumeRecycled", "")
	}),
	storing("provisioners", func(s depot) {
		s.claim("data", "1Gi")
		s.claimHears("data", "ProvisioningFailed")
		s.class("main", diskDriver)
		s.provision("data")
		s.class("none", noProvisioner)
		s.claim("none", "1Gi", s.ofClass("none"))
		s.claimHears("none", "ProvisioningFailed")
		s.class("migrated", "kubernetes.io/aws-ebs")
		s.claim("migrated", "1Gi", s.ofClass("migrated"))
		s.provision("migrated")
	}),
	storing("default-later", func(s depot) {
		if !s.lacksDriver() {
			check(s.client.StorageV1().StorageClasses().Delete(s.ctx, "standard", deleteOpts))
		}
		s.claim("data", "78Ti", func(c *corev1.PersistentVolumeClaimSpec) { c.StorageClassName = nil })
		s.claim("empty", "78Ti", func(c *corev1.PersistentVolumeClaimSpec) { c.StorageClassName = ptr.To("") })
		s.claimHears("data", "FailedBinding")
		s.class("main", diskDriver, forFirstConsumer, func(c *storagev1.StorageClass) {
			c.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
		})
		s.claimHears("data", "WaitForFirstConsumer")
		s.notef("classes: %q and %q", *s.getClaim("data").Spec.StorageClassName, *s.getClaim("empty").Spec.StorageClassName)
	}),
	storing("protection", func(s depot) {
		s.zones("")
		s.volume("disk", "1Gi")
		s.claim("data", "1Gi")
		s.claimIs("data", corev1.ClaimBound)
		user := s.put("a", mounting("data"))
		s.finish(user, corev1.PodSucceeded)
		s.submit("unscheduled", mounting("data"), selecting("role", "z"))
		check(s.claimAPI().Delete(s.ctx, "data", deleteOpts))
		check(s.volumeAPI().Delete(s.ctx, s.full("disk"), deleteOpts))
		s.settle()
		s.notef("held by a finished pod: %v", s.getClaim("data").Finalizers)
		s.volumeIs("disk", corev1.VolumeBound)
		s.remove(user)
		s.awaitVolumeGone(s.full("disk"))
	}),
}

func nfsVolume(v *corev1.PersistentVolume) {
	v.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "nfs.invalid", Path: "/data"}}
}

// useOnce adds a volume, binds a claim to it, and deletes the claim.
func (s depot) useOnce(name string, edits ...volumeEdit) {
	s.volume(name, "1Gi", edits...)
	s.claim(name, "1Gi", s.wanting(name))
	s.await("a binding", func() bool { return s.getClaim(name).Status.Phase == corev1.ClaimBound })
	s.dropClaim(name)
}
