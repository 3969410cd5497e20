package defaults

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func storageKinds(obj kinds.Object) filler {
	return nil
}

// claimSpec sets the defaults of a claim, or of a template for one.
func claimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	pointTo(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
}
