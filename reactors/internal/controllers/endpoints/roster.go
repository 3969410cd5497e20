package endpoints

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/backends"
)

// A roster has the addresses of one Service, which it keeps in order as pods change.
type roster struct {
	members   map[string]member // by the pod's name
	addresses backends.Addresses
	stirred   bool // something has happened that is not yet written
}

type member struct {
	address *corev1.EndpointAddress
	ports   []backends.Port
}

func newRoster(stirred bool) *roster {
	return &roster{members: map[string]member{}, addresses: backends.Addresses{}, stirred: stirred}
}

func (r *roster) follow(round *backends.Round) {
	r.stirred = r.stirred || round.Stirred
	svc, publish := round.Service, round.Service.Spec.PublishNotReadyAddresses
	for _, change := range round.Changes {
		if old, ok := r.members[change.Name]; ok {
			r.addresses.Remove(old.address, old.ports)
			delete(r.members, change.Name)
		}
		pod := change.Pod
		if pod == nil || pod.DeletionTimestamp != nil && !publish {
			continue
		}
		if m := (member{backends.AddressOf(pod, svc), backends.PortsOf(pod, svc)}); len(m.ports) > 0 || len(svc.Spec.Ports) == 0 {
			r.addresses.Add(m.address, m.ports, publish || podstate.Ready(pod))
			r.members[change.Name] = m
		}
	}
}

// subsets returns as many addresses as Endpoints hold: ready ones before others, and of each subset its share.
func (r *roster) subsets() (subsets []backends.EndpointSubset, truncated bool) {
	all := r.addresses.Subsets()
	var ready, notReady quota
	for _, s := range all {
		ready.wanted += len(s.Ready)
		notReady.wanted += len(s.NotReady)
	}
	ready.room = min(ready.wanted, backends.Capacity)
	notReady.room = min(notReady.wanted, backends.Capacity-ready.room)
	for _, s := range all {
		subset := backends.EndpointSubset{Addresses: ready.take(s.Ready), NotReadyAddresses: notReady.take(s.NotReady), Ports: backends.SubsetPorts(s.Ports)}
		if len(subset.Addresses)+len(subset.NotReadyAddresses) > 0 {
			subsets = append(subsets, subset)
		}
	}
	return subsets, ready.wanted+notReady.wanted > backends.Capacity
}

// A quota shares room out among lists that together want more.
type quota struct{ wanted, room, taken int }

// take returns the start of a list. Its share is rounded up, at the cost of the last.
func (q *quota) take(list []*corev1.EndpointAddress) []corev1.EndpointAddress {
	if len(list) == 0 || q.taken == q.room {
		return nil
	}
	share := make([]corev1.EndpointAddress, min((len(list)*q.room+q.wanted-1)/q.wanted, q.room-q.taken))
	for i := range share {
		share[i] = *list[i]
	}
	q.taken += len(share)
	return share
}

func sameSubset(a, b backends.EndpointSubset) bool {
	same := func(x, y corev1.EndpointAddress) bool { return x == y || x.IP == y.IP && reflect.DeepEqual(x, y) }
	return slices.EqualFunc(a.Addresses, b.Addresses, same) && slices.EqualFunc(a.NotReadyAddresses, b.NotReadyAddresses, same) &&
		backends.PortsKey(backends.PortsOfSubset(&a)) == backends.PortsKey(backends.PortsOfSubset(&b))
}
