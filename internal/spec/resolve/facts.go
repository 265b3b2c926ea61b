package resolve

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/inventory"
)

// hostNames are the host's own short and full names, where a certificate can hold them.
func hostNames(f *spec.Facts) []string {
	if f == nil {
		return nil
	}
	short, _, _ := strings.Cut(f.NodeName, ".")
	names := []string{strings.ToLower(short), strings.ToLower(f.FQDN)}
	return slices.DeleteFunc(names, func(name string) bool { return !isDNSName(name) })
}

var (
	gatheredFact = regexp.MustCompile(`^ansible_(facts|architecture|machine|kernel|hostname|nodename|fqdn|memtotal_mb|processor_vcpus|` +
		`os_family|distribution(_version|_major_version|_release)?|interfaces|default_ipv[46]|all_ipv[46]_addresses|` +
		`(eth|en[opsx]|em\d|bond|br|ib|team|vlan|wg|wl|tun|tailscale|zt)\w*)$`)
	otherFact = regexp.MustCompile(`^ansible_(date_time|devices|dns|domain|env|local|lsb|machine_id|memory_mb|mounts|pkg_mgr|` +
		`processor(_cores|_count|_nproc)?|product_\w+|selinux|service_mgr|swaptotal_mb|system_vendor|` +
		`user_(id|uid|gid|dir)|virtualization_\w+)$`)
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
		return nil, fmt.Errorf("the fact %s of %s is needed, and %w", name, s.host, spec.ErrNoFacts)
	case facts == nil:
		return nil, nil
	case name == "ansible_facts":
		return ansibleFacts(facts), nil
	}
	value, _ := ansibleFacts(facts).Get(strings.TrimPrefix(name, "ansible_"))
	return value, nil
}

func ansibleFacts(f *spec.Facts) *inventory.Map {
	short, _, _ := strings.Cut(f.NodeName, ".")
	major, _, _ := strings.Cut(f.OSRelease["VERSION_ID"], ".")
	all := mapOf(
		"architecture", f.Machine, "machine", f.Machine, "system", "Linux", "kernel", f.Kernel,
		"hostname", short, "nodename", f.NodeName, "fqdn", cmp.Or(f.FQDN, f.NodeName),
		"memtotal_mb", f.MemoryMB, "processor_vcpus", f.CPUs,
		"distribution", distribution(f), "os_family", osFamily(f),
		"distribution_version", f.OSRelease["VERSION_ID"], "distribution_major_version", major,
		"distribution_release", f.OSRelease["VERSION_CODENAME"],
		"default_ipv4", addressFact(f.DefaultV4), "default_ipv6", addressFact(f.DefaultV6),
	)
	v4, v6 := list(), list()
	names := list()
	for _, a := range f.Addresses {
		if !slices.Contains(names, any(a.Interface)) {
			names = append(names, a.Interface)
			all.Set(strings.ReplaceAll(a.Interface, "-", "_"), interfaceFact(f, a.Interface))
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

func addressFact(a spec.Address) *inventory.Map {
	if !a.IP.IsValid() {
		return mapOf()
	}
	return mapOf("address", a.IP.String(), "interface", a.Interface, "alias", a.Interface)
}

func interfaceFact(f *spec.Facts, name string) *inventory.Map {
	fact := mapOf("device", name)
	v6 := list()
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

func distribution(f *spec.Facts) string {
	return cmp.Or(distributions[f.OSRelease["ID"]], f.OSRelease["NAME"])
}

func osFamily(f *spec.Facts) string {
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
	return distribution(f)
}

func mapOf(keysAndValues ...any) *inventory.Map {
	m := new(inventory.Map)
	for pair := range slices.Chunk(keysAndValues, 2) {
		m.Set(pair[0], pair[1])
	}
	return m
}
