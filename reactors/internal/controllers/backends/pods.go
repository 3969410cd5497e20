package backends

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// ipOf returns the pod's IPv4 address, or "". The pod may be nil.
func ipOf(pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	if isIPv4(pod.Status.PodIP) {
		return pod.Status.PodIP
	}
	for _, ip := range pod.Status.PodIPs {
		if isIPv4(ip.IP) {
			return ip.IP
		}
	}
	return ""
}

func isIPv4(text string) bool {
	if text == "" {
		return false
	}
	ip, _ := netip.ParseAddr(text)
	return ip.Is4()
}

// AddressOf returns the pod as an address of the Service. It has a host name only if the Service is its subdomain.
func AddressOf(pod *corev1.Pod, svc *corev1.Service) *corev1.EndpointAddress {
	address := &corev1.EndpointAddress{IP: ipOf(pod), TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}}
	if pod.Spec.NodeName != "" {
		address.NodeName = ptr.To(pod.Spec.NodeName)
	}
	if pod.Spec.Subdomain == svc.Name {
		address.Hostname = pod.Spec.Hostname
	}
	return address
}

// PortsOf returns the ports of the Service as the pod serves them, without those whose name it lacks.
func PortsOf(pod *corev1.Pod, svc *corev1.Service) (ports []Port) {
	for _, p := range svc.Spec.Ports {
		number := p.TargetPort.IntVal
		if p.TargetPort.Type == intstr.String {
			number = namedPort(&pod.Spec, p.TargetPort.StrVal, p.Protocol)
		}
		if number != 0 {
			ports = append(ports, Port{p.Name, number, p.Protocol, ptr.Deref(p.AppProtocol, "")})
		}
	}
	return ports
}

// namedPort looks in the containers and then the sidecars. It returns 0 if none has the port.
func namedPort(spec *corev1.PodSpec, name string, protocol corev1.Protocol) int32 {
	for list, containers := range [...][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			if list > 0 && !podstate.Sidecar(&containers[i]) {
				continue
			}
			for _, p := range containers[i].Ports {
				if p.Name == name && protocolOr(p.Protocol) == protocol {
					return p.ContainerPort
				}
			}
		}
	}
	return 0
}
