// Package servicespec says which fields a Service's type gives a meaning to.
package servicespec

import corev1 "k8s.io/api/core/v1"

// HasClusterIP reports whether the Service has cluster IPs, if only "None", and IP families.
func HasClusterIP(svc *corev1.Service) bool { return svc.Spec.Type != corev1.ServiceTypeExternalName }

// Headless reports whether the Service asks for no address.
func Headless(svc *corev1.Service) bool {
	return len(svc.Spec.ClusterIPs) == 1 && svc.Spec.ClusterIPs[0] == corev1.ClusterIPNone
}

// LoadBalancer reports whether the Service is of that type.
func LoadBalancer(svc *corev1.Service) bool { return svc.Spec.Type == corev1.ServiceTypeLoadBalancer }

// HasNodePorts reports whether the Service may have node ports.
func HasNodePorts(svc *corev1.Service) bool {
	return svc.Spec.Type == corev1.ServiceTypeNodePort || LoadBalancer(svc)
}

// HasHealthCheck reports whether the Service has a node port for health checks.
func HasHealthCheck(svc *corev1.Service) bool {
	return LoadBalancer(svc) && svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

// External reports whether traffic from outside the cluster can reach the Service.
func External(svc *corev1.Service) bool {
	return HasNodePorts(svc) || svc.Spec.Type == corev1.ServiceTypeClusterIP && len(svc.Spec.ExternalIPs) > 0
}
