package nodeipam

import (
	"encoding/binary"
	"net/netip"
)

// A block is a /24, numbered by the first three bytes of its addresses.
const (
	firstBlock = 10<<16 | 128<<8
	blocks     = 1 << (24 - 9)
)

// A pool hands out blocks in turn, and goes round again past those in use.
type pool struct {
	users  map[int]int // how many nodes' ranges overlap a block
	offset int         // of the next block to try
}

// use adds sign to the users of every block of ours that the ranges overlap.
func (p *pool) use(cidrs []string, sign int) {
	for _, cidr := range cidrs {
		prefix, err := netip.ParsePrefix(cidr)
		if err != nil || !prefix.Addr().Is4() {
			continue
		}
		address := prefix.Masked().Addr().As4()
		start := int(binary.BigEndian.Uint32(address[:]) >> 8)
		end := start + 1<<max(24-prefix.Bits(), 0)
		for block := max(start, firstBlock); block < min(end, firstBlock+blocks); block++ {
			if p.users[block] += sign; p.users[block] == 0 {
				delete(p.users, block)
			}
		}
	}
}

// next returns a free block, which stays free until it is used.
func (p *pool) next() (cidr string, found bool) {
	for len(p.users) < blocks {
		block := firstBlock + p.offset
		if p.offset = (p.offset + 1) % blocks; p.users[block] == 0 {
			return netip.PrefixFrom(netip.AddrFrom4([4]byte{byte(block >> 16), byte(block >> 8), byte(block)}), 24).String(), true
		}
	}
	return "", false
}
