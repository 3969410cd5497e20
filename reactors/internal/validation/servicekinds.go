package validation

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func serviceKinds(obj kinds.Object) checker {
	switch obj.(type) {
	case *corev1.Service:
		return serviceRules
	case *corev1.Endpoints: //nolint:staticcheck // still served
		return endpointsRules
	case *discoveryv1.EndpointSlice:
		return endpointSliceRules
	}
	return nil
}
