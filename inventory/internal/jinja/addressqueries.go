package jinja

import (
	"math/big"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/ipnet"
)

// when returns v if the condition holds, and otherwise None.
func when(condition bool, v any) any {
	if condition {
		return v
	}
	return nil
}

// answer returns what ipaddr(query) gives for one address.
func (c *call) answer(a address, query string) any {
	for _, group := range []func(address, string) (any, bool){addressPart, networkPart, addressClass, c.usablePart} {
		if v, ok := group(a, query); ok {
			return v
		}
	}
	if index, ok := parseInt(query, 10); ok {
		if a.HostBits() == 0 {
			return a.with(ipnet.Format(a.Addr()))
		}
		if ip, ok := a.Nth(index); ok {
			return ipnet.From(ip, a.Bits()).String()
		}
		return false
	}
	if network, ok := ipnet.Parse(query); ok {
		return when(network.Covers(a.Net), a.text)
	}
	panic(c.unsupported("the query %s", c.mention(query)))
}

func addressPart(a address, query string) (any, bool) {
	ip := ipnet.Format(a.Addr())
	switch query {
	case "":
		return a.with(ip), true
	case "bool":
		return true, true
	case "address", "ip":
		return when(!a.isNetwork() || a.HostBits() == 1 || a.Version() == 6, ip), true
	case "host":
		return when(!a.isNetwork() || a.HostBits() == 1, a.String()), true
	case "ip/prefix":
		return when(a.HostBits() == 1 || a.Addr() != a.First(), a.String()), true
	case "address/prefix", "host/prefix", "gateway", "gw", "hostnet", "router":
		if a.HostBits() > 1 && (a.isNetwork() || a.Addr() == a.Last()) {
			return false, true
		}
		return a.String(), true
	case "cidr":
		return a.String(), true
	case "wrap":
		return a.wrapped(), true
	case "version":
		return int64(a.Version()), true
	case "int":
		if a.hasPrefix {
			return a.with(ipnet.Int(a.Addr()).String()), true
		}
		return smallInt(ipnet.Int(a.Addr())), true
	}
	return nil, false
}

func networkPart(a address, query string) (any, bool) {
	switch query {
	case "net":
		return when(a.isNetwork(), a.String()), true
	case "subnet", "network/prefix":
		return a.Network().String(), true
	case "network", "network_id":
		return ipnet.Format(a.First()), true
	case "broadcast":
		return when(a.HostBits() > 1, ipnet.Format(a.Last())), true
	case "netmask":
		return ipnet.Format(a.Netmask()), true
	case "hostmask", "wildcard":
		return ipnet.Format(a.Hostmask()), true
	case "prefix":
		return int64(a.Bits()), true
	case "size":
		return smallInt(a.Size()), true
	case "size_usable":
		if a.HostBits() <= 1 {
			return int64(2 * a.HostBits()), true
		}
		return smallInt(new(big.Int).Sub(a.Size(), big.NewInt(2))), true
	case "type":
		if a.isNetwork() {
			return "network", true
		}
		return "address", true
	}
	return nil, false
}

func addressClass(a address, query string) (any, bool) {
	const loopback = "127.0.0.0/8 ::1/128"
	ip := a.Addr()
	multicast := func() bool { return ipnet.Within(ip, "224.0.0.0/4 ff00::/8") }
	switch query {
	case "private":
		return when(!ipnet.IsGlobal(ip), a.text), true
	case "public":
		return when(ipnet.IsGlobal(ip) && !multicast() && !ipnet.IsMask(ip), a.text), true
	case "loopback", "lo":
		return when(ipnet.Within(ip, loopback), a.text), true
	case "link-local":
		return when(ipnet.Within(ip, "169.254.0.0/16 fe80::/10"), a.text), true
	case "multicast", "unicast":
		whole := multicast() && a.Bits() >= map[int]int{4: 4, 6: 8}[a.Version()]
		return when(whole == (query == "multicast"), a.text), true
	case "ipv4", "v4", "ipv6", "v6":
		return a.text, strings.HasSuffix(query, "4") == ip.Is4() // converting is not supported
	}
	return nil, false
}

func (c *call) usablePart(a address, query string) (any, bool) {
	var v any
	switch query {
	case "first_usable", "last_usable", "range_usable":
		first, last := c.usable(a)
		from, to := ipnet.Format(first), ipnet.Format(last)
		v = map[string]string{"first_usable": from, "last_usable": to, "range_usable": from + "-" + to}[query]
	case "next_usable":
		v = c.usableAt(a, 1)
	case "previous_usable":
		v = c.usableAt(a, -1)
	default:
		return nil, false
	}
	if !a.hasPrefix {
		panic(c.failed("the query %s needs a network", query))
	}
	return when(a.HostBits() > 0, v), true
}

func smallInt(n *big.Int) int64 {
	if !n.IsInt64() {
		panic(overflow())
	}
	return n.Int64()
}
