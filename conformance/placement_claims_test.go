package conformance

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

var claimScenarios = []scenario{
	placing("claim-missing", func(s *site) {
		s.zones("", "")
		s.try("missing", mounting("data"))
		s.try("the first that is missing", mounting(s.boundClaim("present")), mounting("second"), mounting("first"))
		s.try("before any filter", mounting("data"), needs("cpu", "5"), selecting("role", "z"))
		s.try("present", mounting("present"))
	}),
	placing("claim-unbound", func(s *site) {
		s.zones("", "")
		s.addClaim("data", "", corev1.ReadWriteOnce)
		s.try("unbound", mounting("data"))
		s.try("beside a bound one", mounting(s.boundClaim("bound")), mounting("data"))
		s.try("beside a missing one", mounting("data"), mounting("missing"))
		s.addClaim("hopeful", s.ns+"-absent", corev1.ReadWriteOnce)
		s.try("naming a volume is not enough", mounting("hopeful"))
	}),
	placing("claim-terminating", func(s *site) {
		s.zones("", "")
		claims := s.client.CoreV1().PersistentVolumeClaims(s.ns)
		s.awaitRunning(s.put("a", mounting(s.boundClaim("data"))))
		s.try("in use", mounting("data"))
		check(claims.Delete(s.ctx, "data", deleteOpts))
		s.stale = true
		s.try("deleted while in use", mounting("data"))
	}),
	placing("volume-node-affinity", func(s *site) {
		s.zones("east", "east", "west")
		s.try("a zone", mounting(s.boundClaim("east", volumeOn(byZone, "east"))))
		s.try("a host", mounting(s.boundClaim("local", volumeOn(byHost, s.hostName("c")))))
		s.try("two at odds", mounting("east"), mounting("local"))
		s.try("a host without room", mounting("local"), needs("cpu", "5"))
		s.try("against a selector", mounting("east"), selecting(byZone, "west"))
		s.try("a host that is gone", mounting(s.boundClaim("stranded", volumeOn(byHost, "gone"))))
	}),
	placing("volume-zone-labels", func(s *site) {
		s.zones("east", "west", "north")
		s.try("one zone", mounting(s.boundClaim("east", volumeLabel(byZone, "east"))))
		s.try("two zones", mounting(s.boundClaim("both", volumeLabel(byZone, "east__west"))))
		s.try("the beta label", mounting(s.boundClaim("beta", volumeLabel(corev1.LabelFailureDomainBetaZone, "west"))))
		s.try("a region", mounting(s.boundClaim("region", volumeLabel(corev1.LabelTopologyRegion, "europe"))))
		s.host("d")
		s.try("a node in no zone", mounting("east"))
	}),
	placing("claim-once-pod", func(s *site) {
		s.zones("", "")
		s.try("unused", mounting(s.boundClaim("data", exclusiveVolume)))
		user := s.put("a", mounting("data"), mounting(s.boundClaim("once")))
		s.try("ReadWriteOnce is not the scheduler's concern", mounting("once"))
		s.keep("second", mounting("data"), leaning(100, "b"))
		s.remove(user)
		s.lands("second", "the user is deleted")
	}),
	placing("wake-claim", func(s *site) {
		s.zones("east", "west")
		s.keep("waiting", mounting("data"))
		s.boundClaim("data", volumeOn(byZone, "west"))
		s.lands("waiting", "the claim is made and bound")
	}),
}

type volumeEdit func(*corev1.PersistentVolume)

func exclusiveVolume(v *corev1.PersistentVolume) { v.Spec.AccessModes[0] = corev1.ReadWriteOncePod }

func volumeLabel(key, value string) volumeEdit {
	return func(v *corev1.PersistentVolume) { v.Labels = map[string]string{key: value} }
}

func volumeOn(key, value string) volumeEdit {
	return func(v *corev1.PersistentVolume) {
		terms := []corev1.NodeSelectorTerm{labelTerm(key, corev1.NodeSelectorOpIn, value)}
		v.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	}
}

func (s *site) addClaim(name, volume string, mode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolumeClaim {
	s.stale = true
	return must(s.client.CoreV1().PersistentVolumeClaims(s.ns).Create(s.ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: named(name),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{mode}, VolumeName: volume, StorageClassName: &s.ns,
			Resources: corev1.VolumeResourceRequirements{Requests: resources("storage", "1Gi")},
		},
	}, createOpts))
}

// boundClaim adds a claim and a volume, binds them as the binder would, and returns the claim's name.
func (s *site) boundClaim(name string, edits ...volumeEdit) string {
	volume := &corev1.PersistentVolume{ObjectMeta: named(s.ns + "-" + name), Spec: corev1.PersistentVolumeSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Capacity: resources("storage", "1Gi"), StorageClassName: s.ns,
		PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}},
	}}
	for _, edit := range edits {
		edit(volume)
	}
	claim := s.addClaim(name, volume.Name, volume.Spec.AccessModes[0])
	volume.Spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: s.ns, Name: name, UID: claim.UID}
	volumes, claims := s.client.CoreV1().PersistentVolumes(), s.client.CoreV1().PersistentVolumeClaims(s.ns)
	must(volumes.Create(s.ctx, volume, createOpts))
	s.t.Cleanup(func() { _ = volumes.Delete(s.ctx, volume.Name, deleteOpts) })
	s.catchUp() // a real binder would call the claim lost if it had yet to see the volume
	bound := []byte(`{"status":{"phase":"Bound"}}`)
	must(volumes.Patch(s.ctx, volume.Name, types.MergePatchType, bound, patchOpts, "status"))
	must(claims.Patch(s.ctx, name, types.MergePatchType, []byte(`{"metadata":{"annotations":{"pv.kubernetes.io/bind-completed":"yes"}}}`), patchOpts))
	must(claims.Patch(s.ctx, name, types.MergePatchType, bound, patchOpts, "status"))
	s.stale = true
	return name
}
