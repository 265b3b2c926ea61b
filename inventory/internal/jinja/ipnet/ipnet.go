// Package ipnet reads, writes and counts IP addresses and networks as Python's netaddr does.
package ipnet

import (
	"math/big"
	"net/netip"
	"strconv"
	"strings"
)

// Net is an address together with the length of its network's prefix.
type Net struct{ netip.Prefix }

// Parse reads an address, optionally with a prefix length, a netmask or a host mask after a slash.
func Parse(s string) (Net, bool) {
	text, mask, masked := strings.Cut(s, "/")
	address, err := netip.ParseAddr(text)
	if err != nil || address.Zone() != "" {
		return Net{}, false
	}
	bits := address.BitLen()
	if masked {
		if bits, err = strconv.Atoi(mask); err != nil {
			bits = maskLength(address, mask)
		}
	}
	n := From(address, bits)
	return n, n.IsValid()
}

// From returns the Net with that address and prefix length.
func From(address netip.Addr, bits int) Net { return Net{netip.PrefixFrom(address, bits)} }

func maskLength(address netip.Addr, text string) int {
	mask, err := netip.ParseAddr(text)
	if err != nil {
		return -1
	}
	for _, form := range []func(Net) netip.Addr{Net.Netmask, Net.Hostmask} {
		for bits := range address.BitLen() + 1 {
			if form(From(address, bits)) == mask {
				return bits
			}
		}
	}
	return -1
}

// Format writes an address as inet_ntop does.
func Format(address netip.Addr) string {
	if b := address.As16(); address.Is6() && [12]byte(b[:]) == [12]byte{} && b[12]|b[13] != 0 {
		return "::" + netip.AddrFrom4([4]byte(b[12:])).String()
	}
	return address.String()
}

func (n Net) String() string { return Format(n.Addr()) + "/" + strconv.Itoa(n.Bits()) }

// Version is 4 or 6.
func (n Net) Version() int {
	if n.Addr().Is4() {
		return 4
	}
	return 6
}

// HostBits is the number of bits after the prefix.
func (n Net) HostBits() int { return n.Addr().BitLen() - n.Bits() }

// Size is the number of addresses in the network.
func (n Net) Size() *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n.HostBits())) }

// Network returns n with its first address.
func (n Net) Network() Net { return Net{n.Masked()} }

// First returns the network's first address.
func (n Net) First() netip.Addr { return n.Masked().Addr() }

// Last returns the network's last address.
func (n Net) Last() netip.Addr { return fill(n.First(), n.Bits(), n.Addr().BitLen()) }

// Netmask returns the address whose prefix bits are set.
func (n Net) Netmask() netip.Addr { return fill(n.zero(), 0, n.Bits()) }

// Hostmask returns the address whose host bits are set.
func (n Net) Hostmask() netip.Addr { return fill(n.zero(), n.Bits(), n.Addr().BitLen()) }

func (n Net) zero() netip.Addr { return From(n.Addr(), 0).First() }

func fill(address netip.Addr, from, to int) netip.Addr {
	b := address.AsSlice()
	for bit := from; bit < to; bit++ {
		b[bit/8] |= 0x80 >> (bit % 8)
	}
	address, _ = netip.AddrFromSlice(b)
	return address
}

// Usable returns the first and last address that a host can have.
func (n Net) Usable() (first, last netip.Addr) {
	if n.HostBits() <= 1 {
		return n.First(), n.Last()
	}
	return n.First().Next(), n.Last().Prev()
}

// Covers reports whether every address of other's network is in n's.
func (n Net) Covers(other Net) bool { return n.Bits() <= other.Bits() && n.Contains(other.Addr()) }

// Nth returns an address of the network, counting from the end if i is negative.
func (n Net) Nth(i int64) (netip.Addr, bool) {
	address, ok := Add(n.First(), big.NewInt(i))
	if i < 0 {
		address, ok = Add(n.Last(), big.NewInt(i+1))
	}
	return address, ok && n.Contains(address)
}

// Int returns an address as a number.
func Int(address netip.Addr) *big.Int { return new(big.Int).SetBytes(address.AsSlice()) }

// Add returns the address at a distance, if there is one.
func Add(address netip.Addr, distance *big.Int) (netip.Addr, bool) {
	sum := new(big.Int).Add(Int(address), distance)
	if sum.Sign() < 0 || sum.BitLen() > address.BitLen() {
		return netip.Addr{}, false
	}
	return netip.AddrFromSlice(sum.FillBytes(address.AsSlice()))
}

// IsGlobal reports whether IANA's registries of special addresses count the address as globally reachable.
func IsGlobal(address netip.Addr) bool {
	const (
		special = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
			192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
			::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10`
		exempt = `192.0.0.9/32 192.0.0.10/32
			2001:1::1/128 2001:1::2/128 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28`
	)
	return !Within(address, special) || Within(address, exempt)
}

// Within reports whether the address is in one of the networks, which are constants with spaces between them.
func Within(address netip.Addr, networks string) bool {
	for network := range strings.FieldsSeq(networks) {
		if netip.MustParsePrefix(network).Contains(address) {
			return true
		}
	}
	return false
}

// IsMask reports whether the address is a netmask or a host mask.
func IsMask(address netip.Addr) bool { return maskLength(address, address.String()) >= 0 }
