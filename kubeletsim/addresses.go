package kubeletsim

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// An addressPool hands out the addresses of a range in turn, and goes round again
// past those still in use. Pools of one family of ranges share the addresses in use.
type addressPool struct {
	prefix netip.Prefix
	last   netip.Addr
	used   addressSet
}

// An addressSet has no pointers, for the garbage collector to follow.
type addressSet map[[16]byte]struct{}

func newAddressPool(prefix netip.Prefix, used addressSet) *addressPool {
	return &addressPool{prefix: prefix, last: prefix.Addr().Next(), used: used}
}

// take returns "" if the range is used up.
func (p *addressPool) take() string {
	for rounds := 0; rounds < 2; {
		if p.last = p.last.Next(); !p.prefix.Contains(p.last.Next()) { // the last is for broadcasts
			p.last = p.prefix.Addr().Next() // and this for the gateway
			rounds++
			continue
		}
		if _, taken := p.used[p.last.As16()]; !taken {
			p.used[p.last.As16()] = struct{}{}
			return p.last.String()
		}
	}
	return ""
}

// reserve keeps an address that came from elsewhere from being taken.
func (p *addressPool) reserve(address string) {
	if parsed, err := netip.ParseAddr(address); err == nil {
		p.used[parsed.As16()] = struct{}{}
	}
}

func (p *addressPool) release(address string) {
	if parsed, err := netip.ParseAddr(address); err == nil {
		delete(p.used, parsed.As16())
	}
}

// podAddresses gives pods addresses from their nodes' CIDRs. Those of a node that has none, or none left, come from 100.64.0.0/10.
type podAddresses struct {
	*addressPool
	byCIDR map[string]*addressPool
}

func newPodAddresses() podAddresses {
	return podAddresses{newAddressPool(netip.MustParsePrefix("100.64.0.0/10"), addressSet{}), map[string]*addressPool{}}
}

func (a podAddresses) takeOn(node *corev1.Node) string {
	if node == nil {
		return a.take()
	}
	pool := a.byCIDR[node.Spec.PodCIDR]
	if pool == nil {
		prefix, err := netip.ParsePrefix(node.Spec.PodCIDR)
		if err != nil {
			return a.take()
		}
		pool = newAddressPool(prefix.Masked(), a.used)
		a.byCIDR[node.Spec.PodCIDR] = pool
	}
	if address := pool.take(); address != "" {
		return address
	}
	return a.take()
}

// followFixture keeps the address that a fixture came with from other pods.
func (a podAddresses) followFixture(old, pod *corev1.Pod) {
	if old == nil && pod.Status.PodIP != "" {
		a.reserve(pod.Status.PodIP)
	} else if pod == nil && !podstate.Finished(old) {
		a.release(old.Status.PodIP)
	}
}
