package jinja

import (
	"math/big"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/ipnet"
)

// looseAddress is text that ansible.utils may read as an address by way of Python's int().
var looseAddress = regexp.MustCompile(`^[\s\d_+-]+/[\s\d_+-]+$|/.*[\s_]|[^[:ascii:]]`)

func addressFilters() table {
	return table{
		"ipaddr":             define("query?", func(c *call) any { return c.queryAddresses(c.value, 0) }),
		"ipv4":               define("query?", func(c *call) any { return c.queryAddresses(c.value, 4) }),
		"ipv6":               define("query?", func(c *call) any { return c.queryAddresses(c.value, 6) }),
		"ipwrap":             define("", wrapAddresses),
		"ipmath":             define("amount", addressMath),
		"nthhost":            define("query", nthHost),
		"next_nth_usable":    define("offset", nextUsable),
		"ipsubnet":           define("query? index?", subnet),
		"network_in_network": define("test", networkInNetwork),
	}.with(needsWhole)
}

// address is a value that the address filters accept.
type address struct {
	ipnet.Net
	text      string
	hasPrefix bool // whether the text has one
}

func (c *call) address(v any) (address, bool) {
	c.step(1)
	switch v.(type) {
	case nil, bool:
		return address{}, false
	case int64, string:
	default:
		panic(c.wrongType(v, "an address"))
	}
	text := c.text(v)
	c.read(len(text))
	if n, ok := ipnet.Parse(text); ok {
		return address{n, text, strings.Contains(text, "/")}, true
	}
	if text != "" && strings.Trim(text, "0123456789") == "" && truthy(v) {
		return c.numberedAddress(text), true
	}
	if looseAddress.MatchString(text) {
		panic(c.unsupported("an address in an unusual notation"))
	}
	return address{}, false
}

func (c *call) numberedAddress(digits string) address {
	number, err := strconv.ParseUint(digits, 10, 32)
	if err != nil || strings.HasSuffix(c.builtin.name, "ipv6") {
		panic(c.unsupported("an IPv6 address given as a number"))
	}
	ip, _ := ipnet.Add(netip.IPv4Unspecified(), new(big.Int).SetUint64(number))
	n := ipnet.From(ip, ip.BitLen())
	return address{Net: n, text: n.String()}
}

// isNetwork reports whether the address is the first of several.
func (a address) isNetwork() bool { return a.HostBits() > 0 && a.Addr() == a.First() }

// with returns ip in the notation that a was written in.
func (a address) with(ip string) string {
	if a.hasPrefix {
		return ip + "/" + strconv.Itoa(a.Bits())
	}
	return ip
}

func (a address) wrapped() string {
	if a.Version() == 4 {
		return a.text
	}
	return a.with("[" + ipnet.Format(a.Addr()) + "]")
}

// query returns the argument of that name, which Ansible makes into a string.
func (c *call) query() string {
	switch v := c.argOr("query", ""); v.(type) {
	case string, int64:
		return c.text(v)
	default:
		panic(c.wrongType(v, "the query"))
	}
}

// integer returns an argument that Ansible makes into an integer.
func (c *call) integer(name string) int64 {
	if s, ok := c.arg(name).(string); ok {
		if n, ok := parseInt(s, 10); ok {
			return n
		}
	}
	return int64(c.intOr(name, 0))
}

// queryAddresses answers the query for an address. For a list it returns the answers that are true.
func (c *call) queryAddresses(v any, version int) any {
	if c.value == nil {
		panic(c.wrongType(v, "the value"))
	}
	if items, ok := asList(v); ok {
		c.enter()
		defer c.leave()
		return where(transform(c.iterate(items), func(item any) any { return c.queryAddresses(item, version) }), truthy)
	}
	query := c.query()
	a, ok := c.address(v)
	if !ok || version != 0 && a.Version() != version {
		return false
	}
	return c.answer(a, query)
}

func wrapAddresses(c *call) any {
	if items, ok := asList(c.value); ok {
		return transform(c.iterate(items), func(item any) any {
			if a, ok := c.address(item); ok {
				return a.wrapped()
			}
			return item
		})
	}
	if _, ok := c.value.(bool); ok {
		return c.value
	}
	a, ok := c.address(c.subject())
	if !ok {
		return c.value
	}
	a.text = a.with(ipnet.Format(a.Addr()))
	return a.wrapped()
}

func addressMath(c *call) any {
	n, ok := ipnet.Parse(c.subject())
	if !ok {
		panic(c.failed("the value is not an IP address"))
	}
	return ipnet.Format(c.offset(n.Addr(), c.integer("amount")))
}

func (c *call) offset(ip netip.Addr, distance int64) netip.Addr {
	ip, ok := ipnet.Add(ip, big.NewInt(distance))
	if !ok {
		panic(c.failed("the result is outside the range of IP addresses"))
	}
	return ip
}

func nthHost(c *call) any {
	a, isAddress := c.address(c.subject())
	n, isNumber := parseInt(c.query(), 10)
	if !isAddress || !isNumber {
		return false
	}
	if ip, ok := a.Nth(n); ok {
		return ipnet.Format(ip)
	}
	if n < 0 {
		panic(c.failed("the index is outside the network"))
	}
	return false
}

func nextUsable(c *call) any {
	distance := c.integer("offset")
	a, ok := c.address(c.subject())
	if !ok {
		return false
	}
	return c.usableAt(a, distance)
}

func (c *call) usable(a address) (first, last netip.Addr) {
	if ipnet.Within(a.First(), "::/96") { // Ansible takes these for IPv4 addresses
		panic(c.unsupported("the usable addresses of a network that starts in ::/96"))
	}
	return a.Usable()
}

func (c *call) usableAt(a address, distance int64) any {
	if a.HostBits() == 0 {
		return nil
	}
	ip, ok := ipnet.Add(a.Addr(), big.NewInt(distance))
	if !ok {
		panic(c.unsupported("going past the range of IP addresses"))
	}
	first, last := c.usable(a)
	return when(!ip.Less(first) && !last.Less(ip), ipnet.Format(ip))
}

func subnet(c *call) any {
	a, ok := c.address(c.subject())
	if !ok {
		return false
	}
	if c.query() == "" {
		return a.Network().String()
	}
	bits, ok := indexOrName(c.query()).(int64)
	indexed := c.arg("index") != nil
	switch {
	case ok && bits > int64(a.Addr().BitLen()):
		return false
	case ok && a.HostBits() == 0 && int(bits) < a.Bits() && !indexed:
		return ipnet.From(a.Addr(), int(bits)).Network().String()
	case !ok || a.HostBits() == 0 || int(bits) < a.Bits():
		panic(c.unsupported("anything but dividing a network or widening an address"))
	}
	count := new(big.Int).Lsh(big.NewInt(1), uint(int(bits)-a.Bits()))
	if !indexed {
		return count.String()
	}
	index := big.NewInt(c.integer("index"))
	if index.Sign() < 0 {
		index.Add(index, count)
	}
	if index.Sign() < 0 || index.Cmp(count) >= 0 {
		return false
	}
	ip, _ := ipnet.Add(a.First(), index.Lsh(index, uint(a.Addr().BitLen()-int(bits))))
	return ipnet.From(ip, int(bits)).String()
}

func networkInNetwork(c *call) any {
	outer, outerOK := c.address(c.subject())
	inner, innerOK := c.address(c.str("test"))
	if !outerOK || !innerOK || outer.Version() != inner.Version() || outer.HostBits() == 1 {
		panic(c.unsupported("a point-to-point network, or anything but two networks of one IP version,"))
	}
	return outer.Covers(inner.Net)
}
