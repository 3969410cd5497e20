package validation

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func storageKinds(obj kinds.Object) checker {
	return nil
}

// claimSpec checks the spec of a claim, or of a template for one.
func claimSpec(spec *corev1.PersistentVolumeClaimSpec, path *field.Path) field.ErrorList { return nil }
