package resolve

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func isIP(text string) bool {
	addr, err := netip.ParseAddr(text)
	return err == nil && addr.Zone() == ""
}

var (
	dnsName       = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9_-]{0,62})(\.[A-Za-z0-9_]([A-Za-z0-9_-]{0,62}))*\.?$`)
	digitsAndDots = regexp.MustCompile(`^[0-9.]+$`)
)

// isDNSName leaves out mistyped addresses such as 10.0.0.300.
func isDNSName(text string) bool {
	return dnsName.MatchString(text) && !digitsAndDots.MatchString(text)
}

func isEndpoint(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) {
		return false
	}
	n, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || n == 0 {
		return false
	}
	host := u.Hostname()
	bare := u.Scheme + "://" + spec.HostPort(host, int(n))
	return text == bare && (isIP(host) || isDNSName(host))
}
