package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory"
)

// Facts are the few of Ansible's facts that inventories use.
type Facts struct {
	Machine, Kernel, NodeName, FQDN string
	MemoryMB, CPUs                  int64
	OSRelease                       map[string]string
	Addresses                       []Address
	// DefaultV4 and DefaultV6 are the sources of the default routes.
	DefaultV4, DefaultV6 Address
}

// Address is one address of a network interface.
type Address struct {
	Interface string
	IP        netip.Addr
}

func (f *Facts) owns(address string) bool {
	ip, err := netip.ParseAddr(address)
	return f != nil && err == nil && slices.ContainsFunc(f.Addresses, func(a Address) bool { return a.IP == ip })
}

// names are the host's own short and full names, where a certificate can hold them.
func (f *Facts) names() []string {
	if f == nil {
		return nil
	}
	short, _, _ := strings.Cut(f.NodeName, ".")
	return slices.DeleteFunc([]string{strings.ToLower(short), strings.ToLower(f.FQDN)}, func(name string) bool { return !isDNSName(name) })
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

var (
	gatheredFact = regexp.MustCompile(`^ansible_(facts|architecture|machine|kernel|hostname|nodename|fqdn|memtotal_mb|processor_vcpus|` +
		`os_family|distribution(_version|_major_version|_release)?|interfaces|default_ipv[46]|all_ipv[46]_addresses|` +
		`(eth|en[opsx]|em\d|bond|br|ib|team|vlan|wg|wl|tun|tailscale|zt)\w*)$`)
	otherFact = regexp.MustCompile(`^ansible_(date_time|devices|dns|domain|env|local|lsb|machine_id|memory_mb|mounts|pkg_mgr|` +
		`processor(_cores|_count|_nproc)?|product_\w+|selinux|service_mgr|swaptotal_mb|system_vendor|user_(id|uid|gid|dir)|virtualization_\w+)$`)
)

// fact gives an ansible_ variable that Ansible would gather, or nil.
func (s scope) fact(name string) (any, error) {
	facts := s.observed.Facts[s.host]
	switch {
	case s.isSet(name):
		return nil, nil
	case name == "ansible_host":
		return s.firstText("ansible_ssh_host", "inventory_hostname")
	case name == "ansible_system": // Kubespray's sample mirror URLs use it, and they must work offline.
		return "Linux", nil
	case otherFact.MatchString(name):
		return nil, fmt.Errorf("etcdspray does not gather the fact %s; write the value into the inventory", name)
	case facts == nil && gatheredFact.MatchString(name):
		return nil, fmt.Errorf("the fact %s of %s is needed, and %w", name, s.host, ErrNoFacts)
	case facts == nil:
		return nil, nil
	case name == "ansible_facts":
		return facts.all(), nil
	}
	value, _ := facts.all().Get(strings.TrimPrefix(name, "ansible_"))
	return value, nil
}

func (f *Facts) all() *inventory.Map {
	short, _, _ := strings.Cut(f.NodeName, ".")
	major, _, _ := strings.Cut(f.OSRelease["VERSION_ID"], ".")
	all := mapOf(
		"architecture", f.Machine, "machine", f.Machine, "system", "Linux", "kernel", f.Kernel,
		"hostname", short, "nodename", f.NodeName, "fqdn", cmp.Or(f.FQDN, f.NodeName),
		"memtotal_mb", f.MemoryMB, "processor_vcpus", f.CPUs,
		"distribution", f.distribution(), "os_family", f.family(),
		"distribution_version", f.OSRelease["VERSION_ID"], "distribution_major_version", major,
		"distribution_release", f.OSRelease["VERSION_CODENAME"],
		"default_ipv4", f.DefaultV4.fact(), "default_ipv6", f.DefaultV6.fact(),
	)
	v4, v6, names := list(), list(), list()
	for _, a := range f.Addresses {
		if !slices.Contains(names, any(a.Interface)) {
			names = append(names, a.Interface)
			all.Set(strings.ReplaceAll(a.Interface, "-", "_"), f.interfaceFact(a.Interface))
		}
		switch {
		case a.IP.IsLoopback():
		case a.IP.Is4():
			v4 = append(v4, a.IP.String())
		default:
			v6 = append(v6, a.IP.String())
		}
	}
	all.Set("all_ipv4_addresses", v4)
	all.Set("all_ipv6_addresses", v6)
	all.Set("interfaces", names)
	return all
}

func (a Address) fact() *inventory.Map {
	if !a.IP.IsValid() {
		return mapOf()
	}
	return mapOf("address", a.IP.String(), "interface", a.Interface, "alias", a.Interface)
}

func (f *Facts) interfaceFact(name string) *inventory.Map {
	fact, v6 := mapOf("device", name), list()
	for _, a := range f.Addresses {
		_, hasV4 := fact.Get("ipv4")
		switch {
		case a.Interface != name:
		case a.IP.Is6():
			v6 = append(v6, mapOf("address", a.IP.String()))
		case !hasV4:
			fact.Set("ipv4", mapOf("address", a.IP.String()))
		}
	}
	if len(v6) > 0 {
		fact.Set("ipv6", v6)
	}
	return fact
}

var distributions = map[string]string{
	"almalinux": "AlmaLinux", "amzn": "Amazon", "centos": "CentOS", "debian": "Debian", "fedora": "Fedora", "flatcar": "Flatcar",
	"ol": "OracleLinux", "opensuse-leap": "openSUSE Leap", "rhel": "RedHat", "rocky": "Rocky", "sles": "SLES", "ubuntu": "Ubuntu",
}

func (f *Facts) distribution() string {
	return cmp.Or(distributions[f.OSRelease["ID"]], f.OSRelease["NAME"])
}

func (f *Facts) family() string {
	for id := range strings.FieldsSeq(f.OSRelease["ID"] + " " + f.OSRelease["ID_LIKE"]) {
		switch id {
		case "debian":
			return "Debian"
		case "rhel", "fedora":
			return "RedHat"
		case "suse":
			return "Suse"
		}
	}
	return f.distribution()
}

func mapOf(keysAndValues ...any) *inventory.Map {
	m := new(inventory.Map)
	for pair := range slices.Chunk(keysAndValues, 2) {
		m.Set(pair[0], pair[1])
	}
	return m
}
