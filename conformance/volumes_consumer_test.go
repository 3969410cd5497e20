package conformance

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var volumeConsumerScenarios = []scenario{
	storing("consumer-static", func(s depot) {
		s.zones("east", "west")
		s.class("main", noProvisioner, forFirstConsumer)
		s.volume("east", "1Gi", volumeOn(byZone, "east"))
		s.volume("west-large", "9Gi", volumeOn(byZone, "west"))
		s.volume("west-wide", "2Gi", volumeOn(byZone, "west"), offering(corev1.ReadWriteOnce, corev1.ReadOnlyMany))
		s.delayedClaim("data", "1Gi")
		s.claimHears("data", "WaitForFirstConsumer")
		s.keep("user", mounting("data"), leaning(100, "b"))
		s.claimIs("data", corev1.ClaimBound)
		s.volumeIs("west-wide", corev1.VolumeBound)
		s.delayedClaim("large", "5Gi")
		s.keep("drawn", mounting("large"), leaning(100, "a"))
	}),
	storing("consumer-refusals", func(s depot) {
		s.zones("east", "west")
		s.class("main", noProvisioner, forFirstConsumer)
		s.volume("east", "1Gi", volumeOn(byZone, "east"))
		s.delayedClaim("large", "5Gi")
		s.delayedClaim("one", "1Gi")
		s.delayedClaim("two", "1Gi")
		s.try("too large", mounting("large"))
		s.try("against a selector", mounting("one"), selecting(byZone, "west"))
		s.try("two claims, one volume", mounting("one"), mounting("two"))
		s.try("beside a bound one", mounting("large"), mounting(s.boundClaim("bound", volumeOn(byZone, "west"))))
		s.volumeIs("east", corev1.VolumeAvailable)
	}),
	storing("consumer-two-claims", func(s depot) {
		s.zones("east", "west")
		s.class("main", noProvisioner, forFirstConsumer)
		s.volume("east", "5Gi", volumeOn(byZone, "east"))
		s.volume("west-small", "3Gi", volumeOn(byZone, "west"))
		s.volume("west-large", "5Gi", volumeOn(byZone, "west"))
		s.delayedClaim("larger", "2Gi")
		s.delayedClaim("smaller", "1Gi")
		s.keep("user", mounting("larger"), mounting("smaller"), leaning(100, "a"))
		s.claimIs("smaller", corev1.ClaimBound)
		s.claimIs("larger", corev1.ClaimBound)
	}),
	storing("consumer-rivals", func(s depot) {
		s.zones("east", "west")
		s.class("main", noProvisioner, forFirstConsumer)
		s.volume("east", "1Gi", volumeOn(byZone, "east"))
		s.delayedClaim("one", "1Gi")
		s.delayedClaim("two", "1Gi")
		s.catchUp()
		s.submit("first", mounting("one"))
		s.keep("second", mounting("two"))
		s.lands("first", "its claim is bound")
		s.volume("west", "1Gi", volumeOn(byZone, "west"))
		s.lands("second", "another volume comes")
	}),
	storing("consumer-reserved", func(s depot) {
		s.zones("east", "west")
		s.class("main", noProvisioner, forFirstConsumer)
		s.volume("free", "1Gi")
		s.volume("kept", "1Gi", s.keptFor("data"), volumeOn(byZone, "west"))
		s.claim("data", "1Gi")
		s.claimIs("data", corev1.ClaimBound)
		s.claim("named", "1Gi", s.wanting("free"))
		s.claimIs("named", corev1.ClaimBound)
		s.try("both", mounting("data"), mounting("named"))
	}),
	storing("consumer-unscheduled", func(s depot) {
		s.zones("east")
		s.class("main", noProvisioner, forFirstConsumer)
		s.delayedClaim("data", "1Gi")
		s.keep("user", mounting("data"))
		s.claimHears("data", "WaitForPodScheduled")
	}),
	storing("consumer-provisioned", func(s depot) {
		s.zones("east", "west")
		s.class("main", diskDriver, forFirstConsumer)
		s.delayedClaim("data", "1Gi")
		s.catchUp()
		s.submit("first", mounting("data"), leaning(100, "b"))
		s.submit("second", mounting("data"), leaning(100, "a"))
		s.provision("data")
		s.lands("first", "provisioning")
		s.lands("second", "provisioning")
	}),
	storing("consumer-topologies", func(s depot) {
		s.zones("east", "west", "")
		s.class("main", diskDriver, forFirstConsumer, func(c *storagev1.StorageClass) {
			c.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: byZone, Values: []string{"west", "north"}}}}}
		})
		s.delayedClaim("data", "1Gi")
		s.try("elsewhere", mounting("data"), amongRoles("a", "c"))
		s.submit("user", mounting("data"), leaning(100, "a"))
		s.provision("data")
		s.lands("user", "provisioning")
		s.volume("east", "1Gi", volumeOn(byZone, "east"))
		s.delayedClaim("static", "1Gi")
		s.keep("a-free-volume-is-not-restricted", mounting("static"), amongRoles("a", "c"))
	}),
	storing("consumer-class-later", func(s depot) {
		s.zones("east")
		s.claim("data", "1Gi")
		s.claimHears("data", "ProvisioningFailed")
		s.keep("user", mounting("data"))
		s.class("main", diskDriver, forFirstConsumer)
		s.provision("data")
		s.lands("user", "the class comes")
	}),
	storing("consumer-held", func(s depot) {
		s.zones("east", "west")
		s.class("main", "kubernetes.io/unknown", forFirstConsumer) // so that nothing is ever provisioned
		s.delayedClaim("data", "1Gi")
		s.catchUp()
		s.submit("user", mounting("data"), needs("cpu", "3"), amongRoles("b"))
		s.claimHears("data", "ProvisioningFailed")
		s.claimIs("data", corev1.ClaimPending)
		pod := must(s.pods().Get(s.ctx, "user", getOpts))
		s.notef("meanwhile: node %q, nominated %q, %d conditions", pod.Spec.NodeName, pod.Status.NominatedNodeName, len(pod.Status.Conditions))
		s.try("its room is taken", needs("cpu", "3"))
		s.try("the claim is for another node", mounting("data"), amongRoles("a"))
		must(s.claimAPI().Patch(s.ctx, "data", types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`), patchOpts))
		s.hears("Pod", "user", "FailedScheduling", "PreBind")
		s.await("another try", func() bool { return len(s.getClaim("data").Annotations) > 0 })
		s.claimIs("data", corev1.ClaimPending)
	}),
	storing("consumer-abandoned", func(s depot) {
		s.zones("east", "west")
		s.class("main", "kubernetes.io/unknown", forFirstConsumer)
		for _, name := range []string{"a", "b"} {
			s.delayedClaim(name, "1Gi")
			s.submit(name, mounting(name), amongRoles(name))
			s.claimHears(name, "ProvisioningFailed")
		}
		s.dropClaim("a")
		s.hears("Pod", "a", "FailedScheduling", "PreBind")
		check(s.nodes().Delete(s.ctx, s.hostName("b"), deleteOpts))
		s.hears("Pod", "b", "FailedScheduling", "PreBind")
	}),
	storing("ephemeral", func(s depot) {
		s.zones("east")
		s.class("main", diskDriver, forFirstConsumer)
		s.submit("user", s.scratch)
		s.provision("user-scratch")
		s.lands("user", "provisioning")
		claim := s.getClaim("user-scratch")
		show(s.session, "labels", claim.Labels)
		show(s.session, "owners", claim.OwnerReferences)
		s.remove("user")
		s.await("the claim to go", func() bool { return len(must(s.claimAPI().List(s.ctx, listOpts)).Items) == 0 })
	}),
	storing("ephemeral-conflict", func(s depot) {
		s.zones("east")
		s.volume("disk", "1Gi")
		s.claim("user-scratch", "9Gi")
		s.claimHears("user-scratch", "ProvisioningFailed")
		s.keep("user", s.scratch)
		s.hears("Pod", "user", "FailedBinding", "")
		check(s.claimAPI().Delete(s.ctx, "user-scratch", deleteOpts))
		s.lands("user", "the other claim is deleted")
		s.claimIs("user-scratch", corev1.ClaimBound)
	}),
}

// delayedClaim adds a claim, and waits until the binder has left it to the scheduler.
func (s depot) delayedClaim(name, size string) {
	s.claim(name, size)
	before := len(s.lines)
	s.claimHears(name, "WaitForFirstConsumer")
	s.lines = s.lines[:before]
}

func (s depot) scratch(p *corev1.Pod) {
	template := &corev1.PersistentVolumeClaimTemplate{
		ObjectMeta: metav1.ObjectMeta{Labels: app("scratch"), Annotations: map[string]string{"note": "kept"}}, Spec: s.claimSpec("1Gi"),
	}
	p.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}}}}
}
