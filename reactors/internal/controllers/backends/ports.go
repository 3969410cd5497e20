package backends

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

// A Port is a port of an endpoint, in a form that can be compared.
type Port struct {
	name        string
	number      int32
	protocol    corev1.Protocol
	appProtocol string
}

// An EndpointSubset is a part of an Endpoints object.
type EndpointSubset = corev1.EndpointSubset //nolint:staticcheck // deprecated, and still written by a real cluster

// PortsOfSubset returns the ports of a subset.
func PortsOfSubset(subset *EndpointSubset) (ports []Port) {
	for _, p := range subset.Ports {
		ports = append(ports, Port{p.Name, p.Port, protocolOr(p.Protocol), ptr.Deref(p.AppProtocol, "")})
	}
	return ports
}

// PortsOfSlice returns the ports of a slice.
func PortsOfSlice(slice *discoveryv1.EndpointSlice) (ports []Port) {
	for _, p := range slice.Ports {
		ports = append(ports, Port{ptr.Deref(p.Name, ""), ptr.Deref(p.Port, 0), ptr.Deref(p.Protocol, corev1.ProtocolTCP), ptr.Deref(p.AppProtocol, "")})
	}
	return ports
}

// SubsetPorts returns ports as Endpoints have them.
func SubsetPorts(ports []Port) (converted []corev1.EndpointPort) {
	for _, p := range ports {
		converted = append(converted, corev1.EndpointPort{Name: p.name, Port: p.number, Protocol: p.protocol, AppProtocol: Optional(p.appProtocol)})
	}
	return converted
}

// slicePorts returns ports as an EndpointSlice has them.
func slicePorts(ports []Port) (converted []discoveryv1.EndpointPort) {
	for _, p := range ports {
		converted = append(converted, discoveryv1.EndpointPort{Name: &p.name, Port: &p.number, Protocol: &p.protocol, AppProtocol: Optional(p.appProtocol)})
	}
	return converted
}

// PortsKey names a set of ports, whatever their order.
func PortsKey(ports []Port) string {
	if !slices.IsSortedFunc(ports, Port.compare) {
		ports = slices.SortedFunc(slices.Values(ports), Port.compare)
	}
	key := make([]byte, 0, 64)
	for _, p := range ports {
		key = append(strconv.AppendInt(key, int64(p.number), 10), " "+p.name+" "+string(p.protocol)+" "+p.appProtocol+","...)
	}
	return string(key)
}

func (p Port) compare(q Port) int {
	return cmp.Or(cmp.Compare(p.name, q.name), cmp.Compare(p.number, q.number), cmp.Compare(p.protocol, q.protocol), cmp.Compare(p.appProtocol, q.appProtocol))
}

// protocolOr supplies the default that a fixture may lack.
func protocolOr(protocol corev1.Protocol) corev1.Protocol {
	return cmp.Or(protocol, corev1.ProtocolTCP)
}

// Optional returns nil for "".
func Optional(text string) *string {
	if text == "" {
		return nil
	}
	return ptr.To(text)
}
