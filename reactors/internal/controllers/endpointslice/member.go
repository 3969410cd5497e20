package endpointslice

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/backends"
)

// A member is a pod as an endpoint. Only those with the same ports can share a slice.
type member struct {
	endpoint discoveryv1.Endpoint
	ports    []backends.Port
	portsKey string
}

func newMember(pod *corev1.Pod, svc *corev1.Service, zone string) *member {
	address, ports := backends.AddressOf(pod, svc), backends.PortsOf(pod, svc)
	serving, terminating := podstate.Ready(pod), pod.DeletionTimestamp != nil
	ready := svc.Spec.PublishNotReadyAddresses || serving && !terminating
	m := &member{ports: ports, portsKey: backends.PortsKey(ports), endpoint: discoveryv1.Endpoint{
		Addresses: []string{address.IP}, TargetRef: address.TargetRef, Hostname: backends.Optional(address.Hostname),
		Conditions: discoveryv1.EndpointConditions{Ready: &ready, Serving: &serving, Terminating: &terminating},
		NodeName:   address.NodeName, Zone: backends.Optional(zone),
	}}
	if ready && svc.Spec.TrafficDistribution != nil {
		m.endpoint.Hints = hints(*svc.Spec.TrafficDistribution, pod.Spec.NodeName, zone)
	}
	return m
}

func hints(distribution, node, zone string) *discoveryv1.EndpointHints {
	var h discoveryv1.EndpointHints
	sameNode := distribution == corev1.ServiceTrafficDistributionPreferSameNode
	if sameNode && node != "" {
		h.ForNodes = []discoveryv1.ForNode{{Name: node}}
	}
	if zone != "" && (sameNode || distribution == corev1.ServiceTrafficDistributionPreferSameZone || distribution == "PreferClose") {
		h.ForZones = []discoveryv1.ForZone{{Name: zone}}
	}
	if h.ForNodes == nil && h.ForZones == nil {
		return nil
	}
	return ptr.To(h)
}
