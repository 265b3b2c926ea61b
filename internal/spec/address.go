package spec

import (
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Loopback is the address at which a host reaches itself.
const Loopback = "127.0.0.1"

// IsWildcard reports whether a listener on the address takes connections on every address.
func IsWildcard(address string) bool { return address == "0.0.0.0" || address == "::" }

// URL is the HTTPS URL of an address or name, with IPv6 bracketed.
func URL(host string, port int) string { return "https://" + HostPort(host, port) }

// HostPort joins an address or name and a port, with IPv6 bracketed.
func HostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// Listener is the address and port of the first URL in a setting.
func Listener(settings etcdflag.Settings, flag string) (address string, port int) {
	first, _, _ := strings.Cut(settings[flag], ",")
	u, err := url.Parse(first)
	if err != nil {
		return "", 0
	}
	port, _ = strconv.Atoi(u.Port())
	return u.Hostname(), port
}

// LocalAddress is the host and port at which a member with these settings answers on its own host.
func LocalAddress(settings etcdflag.Settings) string {
	address, port := Listener(settings, "listen-client-urls")
	if IsWildcard(address) || slices.Contains(settings.List("listen-client-urls"), URL(Loopback, port)) {
		address = Loopback
	}
	return HostPort(address, port)
}

// Hostnames lists the addresses and names in a member's URLs.
func Hostnames(settings etcdflag.Settings) []string {
	var names []string
	for _, flag := range []string{"advertise-client-urls", "initial-advertise-peer-urls", "listen-client-urls", "listen-peer-urls"} {
		for _, text := range settings.List(flag) {
			if u, err := url.Parse(text); err == nil && !IsWildcard(u.Hostname()) {
				names = append(names, u.Hostname())
			}
		}
	}
	return Unique(names)
}
