package validation

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	case *corev1.ServiceAccount:
		return serviceAccountRules
	}
	return nil
}

var serviceAccountRules = &rules[*corev1.ServiceAccount]{
	warnings: func(account, old *corev1.ServiceAccount) []string {
		const key = "kubernetes.io/enforce-mountable-secrets"
		if !metav1.HasAnnotation(account.ObjectMeta, key) || old != nil && metav1.HasAnnotation(old.ObjectMeta, key) {
			return nil
		}
		return []string{"metadata.annotations[" + key + "]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets"}
	},
}
