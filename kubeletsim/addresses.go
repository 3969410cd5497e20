package kubeletsim

import "net/netip"

// An addressPool hands out the addresses of a range in turn, and goes round again
// past those still in use.
type addressPool struct {
	prefix netip.Prefix
	last   netip.Addr
	used   map[string]struct{}
}

func newAddressPool(cidr string) addressPool {
	prefix := netip.MustParsePrefix(cidr)
	return addressPool{prefix: prefix, last: prefix.Addr().Next(), used: map[string]struct{}{}}
}

func (p *addressPool) take() string {
	for {
		if p.last = p.last.Next(); !p.prefix.Contains(p.last) {
			p.last = p.prefix.Addr().Next()
		}
		address := p.last.String()
		if _, taken := p.used[address]; !taken {
			p.used[address] = struct{}{}
			return address
		}
	}
}

func (p *addressPool) release(address string) { delete(p.used, address) }
