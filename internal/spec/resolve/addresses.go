package resolve

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// mainAddress gives main_ip, main_access_ip, or their plurals.
func (s scope) mainAddress(name string) (any, error) {
	isAccess := strings.HasPrefix(name, "main_access")
	isList := strings.HasSuffix(name, "s")
	addresses := list()
	for _, family := range []struct{ stack, suffix string }{{"ipv4_stack", ""}, {"ipv6_stack", "6"}} {
		on, err := s.isTrue(family.stack)
		if err != nil {
			return nil, err
		}
		if !on {
			continue
		}
		address, err := s.address(family.suffix, isAccess)
		if err != nil || !isList {
			return address, err
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 {
		return nil, s.valueError("ipv4_stack", "ipv4_stack and ipv6_stack are both off; turn one on")
	}
	return addresses, nil
}

// address is ip or access_ip, or the same for IPv6. Kubespray falls back to loopback here, and we never do.
func (s scope) address(suffix string, access bool) (string, error) {
	names := []string{"ip" + suffix}
	if access {
		names = []string{"access_ip" + suffix, "ip" + suffix}
	}
	if address, err := s.firstText(names...); err != nil || address != "" {
		ip, _ := netip.ParseAddr(address)
		return ip.String(), err
	}
	facts := s.observed.Facts[s.host]
	if facts == nil {
		return "", fmt.Errorf("%s has no ip%s, and %w", s.host, suffix, spec.ErrNoFacts)
	}
	listening, _ := spec.Listener(s.running(spec.MainService).Settings, "listen-peer-urls")
	wantIPv6 := suffix != ""
	isIPv6 := strings.Contains(listening, ":")
	if facts.HasAddress(listening) && isIPv6 == wantIPv6 {
		return listening, nil
	}
	route := facts.DefaultV4
	if wantIPv6 {
		route = facts.DefaultV6
	}
	if !route.IP.IsValid() {
		message := fmt.Sprintf("%s has no default route to take its address from; set ip%s for it", s.host, suffix)
		return "", &rules.ValueError{Name: "ip" + suffix, Message: message}
	}
	return route.IP.String(), nil
}

func (s scope) memberURL(service spec.Service, port int) (any, error) {
	address, err := s.firstText(service.Variable("access_address"))
	return spec.URL(address, port), err
}
