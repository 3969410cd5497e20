package defaults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/servicespec"
)

func serviceKinds(obj kinds.Object) filler {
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

var serviceRules = &rules[*corev1.Service]{
	defaults: service,
	create:   func(svc *corev1.Service, _ metav1.Time) { dropInternalPolicy(svc) },
	update: func(svc, old *corev1.Service) {
		dropInternalPolicy(svc)
		dropFieldsOfOldType(svc, old)
	},
}

// dropInternalPolicy comes after the defaults, so that whoever set the policy goes on owning it.
func dropInternalPolicy(svc *corev1.Service) {
	if !servicespec.HasClusterIP(svc) {
		svc.Spec.InternalTrafficPolicy = nil
	}
}

func service(svc *corev1.Service) {
	spec := &svc.Spec
	set(&spec.Type, corev1.ServiceTypeClusterIP)
	set(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	switch spec.SessionAffinity {
	case corev1.ServiceAffinityNone:
		spec.SessionAffinityConfig = nil
	case corev1.ServiceAffinityClientIP:
		pointTo(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		pointTo(&spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		pointTo(&spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		set(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort == intstr.FromInt32(0) || port.TargetPort == intstr.FromString("") {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if servicespec.External(svc) {
		set(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if servicespec.HasClusterIP(svc) {
		pointTo(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if servicespec.LoadBalancer(svc) {
		pointTo(&spec.AllocateLoadBalancerNodePorts, true)
		for i := range svc.Status.LoadBalancer.Ingress {
			if ingress := &svc.Status.LoadBalancer.Ingress[i]; ingress.IP != "" {
				pointTo(&ingress.IPMode, corev1.LoadBalancerIPModeVIP)
			}
		}
	}
}

// dropFieldsOfOldType clears what only the Service's former type gave a meaning to.
// A field that the same update changes stays, for validation to refuse.
func dropFieldsOfOldType(svc, old *corev1.Service) {
	spec, was := &svc.Spec, &old.Spec
	lost := func(trait func(*corev1.Service) bool) bool { return trait(old) && !trait(svc) }
	if lost(servicespec.HasClusterIP) {
		if spec.ClusterIP == was.ClusterIP && slices.Equal(spec.ClusterIPs, was.ClusterIPs) {
			spec.ClusterIP, spec.ClusterIPs = "", nil
		}
		if slices.Equal(spec.IPFamilies, was.IPFamilies) {
			spec.IPFamilies = nil
		}
		dropIfUnchanged(&spec.IPFamilyPolicy, was.IPFamilyPolicy)
	}
	isNew := func(port corev1.ServicePort) bool {
		return port.NodePort != 0 && !slices.ContainsFunc(was.Ports, func(p corev1.ServicePort) bool { return p.NodePort == port.NodePort })
	}
	if lost(servicespec.HasNodePorts) && !slices.ContainsFunc(spec.Ports, isNew) {
		for i := range spec.Ports {
			spec.Ports[i].NodePort = 0
		}
	}
	if lost(servicespec.HasHealthCheck) && spec.HealthCheckNodePort == was.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if lost(servicespec.External) && spec.ExternalTrafficPolicy == was.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if lost(servicespec.LoadBalancer) {
		dropIfUnchanged(&spec.AllocateLoadBalancerNodePorts, was.AllocateLoadBalancerNodePorts)
		dropIfUnchanged(&spec.LoadBalancerClass, was.LoadBalancerClass)
		svc.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
}

func dropIfUnchanged[T comparable](field **T, old *T) {
	if ptr.Equal(*field, old) {
		*field = nil
	}
}

//nolint:staticcheck // Endpoints are still served
var endpointsRules = &rules[*corev1.Endpoints]{
	defaults: func(endpoints *corev1.Endpoints) {
		for _, subset := range endpoints.Subsets {
			for i := range subset.Ports {
				set(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
			}
		}
	},
}

var endpointSliceRules = &rules[*discoveryv1.EndpointSlice]{
	defaults: func(slice *discoveryv1.EndpointSlice) {
		for i := range slice.Ports {
			pointTo(&slice.Ports[i].Name, "")
			pointTo(&slice.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	},
	create: func(slice *discoveryv1.EndpointSlice, _ metav1.Time) { dropDeprecatedTopology(slice) },
	update: func(slice, _ *discoveryv1.EndpointSlice) { dropDeprecatedTopology(slice) },
}

func dropDeprecatedTopology(slice *discoveryv1.EndpointSlice) {
	for i := range slice.Endpoints {
		slice.Endpoints[i].DeprecatedTopology = nil
	}
}
