// Package address reads hosts as inventories name them: web[01:20].example.com:2222.
package address

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// MaxHosts is the most hosts that an inventory may have.
const MaxHosts = 100_000

// maxLength is the longest that a host may be written.
const maxLength = 1024

// ErrTooMany reports an inventory or a range past MaxHosts.
var ErrTooMany = fmt.Errorf("more hosts than the limit of %d", MaxHosts)

var (
	bracketedWithPort = regexp.MustCompile(`^\[(.+)\]:(\d+)$`)
	plainWithPort     = regexp.MustCompile(`^((?:\[[^\]]*\]|[^:\[\]])*):(\d+)$`)
	nameRange         = regexp.MustCompile(`(?i)\[([a-z]:[a-z]|\d+:\d+)(:\d+)?\]`)
	hexRange          = regexp.MustCompile(`\[[[:xdigit:]]+:[[:xdigit:]]+(:\d+)?\]`)
	label             = regexp.MustCompile(`^([\pL\pN_][\pL\pN_-]*)?[\pL\pN]$`)
)

// Split separates a host from its port, which is 0 if there is none. What is
// neither a host name nor an IP address comes back whole, with ok false.
func Split(s string) (host string, port int, ok bool) {
	host = s
	for _, form := range []*regexp.Regexp{bracketedWithPort, plainWithPort} {
		if m := form.FindStringSubmatch(host); m != nil {
			host = m[1]
			port, _ = strconv.Atoi(m[2])
		}
	}
	if isName(nameRange.ReplaceAllString(host, "0")) || IsIP(hexRange.ReplaceAllString(host, "0")) {
		return host, port, true
	}
	return s, 0, false
}

// IsIP reports whether s is an IPv4 or IPv6 address.
func IsIP(s string) bool {
	ip, err := netip.ParseAddr(s)
	return err == nil && ip.Zone() == ""
}

func isName(s string) bool {
	for part := range strings.SplitSeq(s, ".") {
		if !label.MatchString(part) {
			return false
		}
	}
	return true
}

// Expand returns the hosts that s stands for, and their port.
func Expand(s string) (hosts []string, port int, err error) {
	if len(s) > maxLength {
		return nil, 0, fmt.Errorf("a host name is longer than the limit of %d bytes", maxLength)
	}
	rest := s
	if strings.Contains(s, ":") {
		rest, port, _ = Split(s)
	}
	hosts = []string{""}
	for {
		head, after, found := strings.Cut(rest, "[")
		if !found {
			return product(hosts, rest, []string{""}), port, nil
		}
		bounds, tail, closed := strings.Cut(after, "]")
		if !closed {
			return nil, 0, errors.New(`a host range has no closing "]"`)
		}
		steps, err := expandRange(bounds)
		if err != nil {
			return nil, 0, fmt.Errorf("host range [%s]: %w", bounds, err)
		}
		if len(hosts)*len(steps) > MaxHosts {
			return nil, 0, ErrTooMany
		}
		hosts, rest = product(hosts, head, steps), tail
	}
}

func product(prefixes []string, middle string, suffixes []string) []string {
	names := make([]string, 0, len(prefixes)*len(suffixes))
	for _, prefix := range prefixes {
		for _, suffix := range suffixes {
			names = append(names, prefix+middle+suffix)
		}
	}
	return names
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

var rangeBounds = regexp.MustCompile(`^(?:(\d{0,18}):(\d{1,18})|([a-zA-Z]):([a-zA-Z]))(?::0*([1-9]\d{0,8}))?$`)

func expandRange(bounds string) ([]string, error) {
	m := rangeBounds.FindStringSubmatch(bounds)
	if m == nil {
		return nil, errors.New("write it as [1:9], [01:20:2] or [a:f]")
	}
	first, _ := strconv.Atoi(m[1])
	last, _ := strconv.Atoi(m[2])
	step, _ := strconv.Atoi(m[5])
	step = max(step, 1)
	format := strconv.Itoa

	switch {
	case m[3] != "":
		first, last = strings.Index(letters, m[3]), strings.Index(letters, m[4])
		if first > last {
			return nil, errors.New("it ends before it begins")
		}
		format = func(i int) string { return letters[i : i+1] }
	case len(m[1]) > 1 && m[1][0] == '0':
		if len(m[1]) != len(m[2]) {
			return nil, errors.New("with leading zeros, both ends must have the same length")
		}
		format = func(i int) string { return fmt.Sprintf("%0*d", len(m[1]), i) }
	}
	if (last-first)/step >= MaxHosts {
		return nil, ErrTooMany
	}
	var steps []string
	for i := first; i <= last; i += step {
		steps = append(steps, format(i))
	}
	return steps, nil
}
