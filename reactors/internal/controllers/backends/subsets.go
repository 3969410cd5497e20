package backends

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Capacity is the most addresses that Endpoints get from their controller, and that are mirrored of one subset.
const Capacity = 1000

// Addresses has the addresses at each port, in order. Those that have no port are under the zero one.
type Addresses map[Port]*Subset

// A Subset is the addresses that have some ports. Its lists must not be changed.
type Subset struct {
	Ports           []Port
	Ready, NotReady []*corev1.EndpointAddress
}

// Add puts an address at each of the ports. One that is added as ready and as not ready is not.
func (a Addresses) Add(address *corev1.EndpointAddress, ports []Port, ready bool) {
	for _, port := range orNoPort(ports) {
		if a[port] == nil {
			a[port] = &Subset{}
		}
		at := a[port]
		if !ready {
			at.Ready, at.NotReady = without(at.Ready, address), with(at.NotReady, address)
		} else if _, found := slices.BinarySearchFunc(at.NotReady, address, compareAddresses); !found {
			at.Ready = with(at.Ready, address)
		}
	}
}

// Remove undoes Add.
func (a Addresses) Remove(address *corev1.EndpointAddress, ports []Port) {
	for _, port := range orNoPort(ports) {
		if at := a[port]; at != nil {
			if at.Ready, at.NotReady = without(at.Ready, address), without(at.NotReady, address); len(at.Ready)+len(at.NotReady) == 0 {
				delete(a, port)
			}
		}
	}
}

// Subsets joins the ports that have the same addresses. The result holds until the next change.
func (a Addresses) Subsets() (subsets []Subset) {
	same := func(x, y *corev1.EndpointAddress) bool { return x == y || compareAddresses(x, y) == 0 }
	for _, port := range slices.SortedFunc(maps.Keys(a), Port.compare) {
		at := a[port]
		i := slices.IndexFunc(subsets, func(s Subset) bool {
			return slices.EqualFunc(s.Ready, at.Ready, same) && slices.EqualFunc(s.NotReady, at.NotReady, same)
		})
		if i < 0 {
			i, subsets = len(subsets), append(subsets, *at)
		}
		if port != (Port{}) {
			subsets[i].Ports = append(subsets[i].Ports, port)
		}
	}
	return subsets
}

func orNoPort(ports []Port) []Port {
	if len(ports) == 0 {
		return []Port{{}}
	}
	return ports
}

func with(list []*corev1.EndpointAddress, address *corev1.EndpointAddress) []*corev1.EndpointAddress {
	if i, found := slices.BinarySearchFunc(list, address, compareAddresses); !found {
		return slices.Insert(list, i, address)
	}
	return list
}

func without(list []*corev1.EndpointAddress, address *corev1.EndpointAddress) []*corev1.EndpointAddress {
	if i, found := slices.BinarySearchFunc(list, address, compareAddresses); found {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// compareAddresses orders IPs as text, as a real cluster does. Pods on the host's network share one.
func compareAddresses(a, b *corev1.EndpointAddress) int {
	if a.IP != b.IP {
		return cmp.Compare(a.IP, b.IP)
	}
	return cmp.Compare(targetUID(a), targetUID(b))
}

func targetUID(address *corev1.EndpointAddress) types.UID {
	if address.TargetRef == nil {
		return ""
	}
	return address.TargetRef.UID
}
