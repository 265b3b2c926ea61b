package spec

import (
	"errors"
	"net/netip"
	"slices"
)

// Facts are the few of Ansible's facts that inventories use.
type Facts struct {
	Machine, Kernel, NodeName, FQDN string
	MemoryMB, CPUs                  int64
	OSRelease                       map[string]string
	// Glibc is zero for a host with another C library.
	Glibc     Version
	CgroupV1  bool
	Addresses []Address
	// DefaultV4 and DefaultV6 are the sources of the default routes.
	DefaultV4, DefaultV6 Address
}

// Address is one address of a network interface.
type Address struct {
	Interface string
	IP        netip.Addr
}

// HasAddress reports whether one of the host's interfaces has the address.
func (f *Facts) HasAddress(address string) bool {
	ip, err := netip.ParseAddr(address)
	return f != nil && err == nil && slices.ContainsFunc(f.Addresses, func(a Address) bool { return a.IP == ip })
}

// Sources lists the addresses that the host may dial from, when it listens on the given ones.
// A member checks a peer's certificate against the address that the peer comes from.
func (f *Facts) Sources(listening []string) []string {
	if f == nil {
		return nil
	}
	interfaces := []string{f.DefaultV4.Interface, f.DefaultV6.Interface}
	for _, a := range f.Addresses {
		if slices.Contains(listening, a.IP.String()) {
			interfaces = append(interfaces, a.Interface)
		}
	}
	var sources []string
	for _, a := range f.Addresses {
		if slices.Contains(interfaces, a.Interface) {
			sources = append(sources, a.IP.String())
		}
	}
	return sources
}

// ErrNoFacts marks a value that only the host itself could tell.
var ErrNoFacts = errors.New("only the host knows it")
