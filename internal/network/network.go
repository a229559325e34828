// Package network reads networks and addresses into the one form in which they are compared.
package network

import "net/netip"

// Parse reads a CIDR or a single address. An IPv4 network that is written as
// IPv6, such as ::ffff:192.0.2.0/120, becomes IPv4, as clients' addresses do.
func Parse(text string) (netip.Prefix, bool) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		addr, err := netip.ParseAddr(text)
		if err != nil {
			return netip.Prefix{}, false
		}
		prefix = netip.PrefixFrom(addr, addr.BitLen())
	}
	const mappedBits = 128 - 32
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappedBits {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedBits)
	}
	return prefix.Masked(), true
}

// Plain returns a client's address without an IPv4 mapping or a zone, either of
// which would keep it out of every network.
func Plain(addr netip.Addr) netip.Addr { return addr.Unmap().WithZone("") }
