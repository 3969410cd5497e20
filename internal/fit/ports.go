package fit

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

const everyAddress = "0.0.0.0"

// A HostPort is a port of a node that a pod holds.
type HostPort struct {
	IP       string
	Protocol corev1.Protocol
	Port     int32
}

// HostPorts returns those of a pod's containers and sidecars.
func HostPorts(spec *corev1.PodSpec) (ports []HostPort) {
	add := func(c *corev1.Container) {
		for _, p := range c.Ports {
			if p.HostPort > 0 {
				ports = append(ports, HostPort{cmp.Or(p.HostIP, everyAddress), cmp.Or(p.Protocol, corev1.ProtocolTCP), p.HostPort})
			}
		}
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; podstate.Sidecar(c) {
			add(c)
		}
	}
	for i := range spec.Containers {
		add(&spec.Containers[i])
	}
	return ports
}

// Conflicts reports whether two pods of one node cannot hold p and other.
func (p HostPort) Conflicts(other HostPort) bool {
	return p.Port == other.Port && p.Protocol == other.Protocol && (p.IP == other.IP || p.IP == everyAddress || other.IP == everyAddress)
}
