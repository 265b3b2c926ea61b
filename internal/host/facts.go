package host

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
)

const cgroupV2Marker = "/sys/fs/cgroup/cgroup.controllers"

// `ip route get` only looks at the routing table: nothing is sent to these documentation addresses.
var factQuery = Query{
	Files: []string{"/etc/os-release"},
	Exist: []string{"/run/systemd/system", cgroupV2Marker},
	Probes: Scripts{
		"uname":  script.Command("uname", "-nrm"),
		"memory": script.Memory(),
	},
	Scripts: Scripts{
		"machine":   script.Machine(),
		"fqdn":      script.Command("timeout", "1", "hostname", "-f"),
		"glibc":     script.Command("getconf", "GNU_LIBC_VERSION"),
		"cpus":      script.Command("nproc"),
		"addresses": script.Command("ip", "-o", "address", "show"),
		"route4":    script.Command("ip", "-4", "route", "get", "203.0.113.1"),
		"route6":    script.Command("ip", "-6", "route", "get", "2001:db8:ffff::1"),
	},
}

// GatherFacts fills in the host's facts.
func (h *Host) GatherFacts(ctx context.Context) error {
	found, err := h.Query(ctx, factQuery)
	if err != nil {
		return err
	}
	if !found.Exists("/run/systemd/system") {
		return errors.New(h.Name + ": the host does not run systemd, which etcdspray needs")
	}
	h.Facts = parseFacts(found)
	h.Machine = found.Outputs["machine"]
	return nil
}

func parseFacts(found Snapshot) *spec.Facts {
	facts := &spec.Facts{
		FQDN:      found.Outputs["fqdn"],
		OSRelease: ParseEnvFile(found.Files["/etc/os-release"]),
		DefaultV4: parseRoute(found.Outputs["route4"]),
		DefaultV6: parseRoute(found.Outputs["route6"]),
	}
	if uname := strings.Fields(found.Outputs["uname"]); len(uname) == 3 {
		facts.NodeName, facts.Kernel, facts.Machine = uname[0], uname[1], uname[2]
	}
	facts.CgroupV1 = !found.Exists(cgroupV2Marker)
	_, _ = fmt.Sscanf(found.Outputs["glibc"], "glibc %d.%d", &facts.Glibc.Major, &facts.Glibc.Minor)
	facts.MemoryMB, _ = strconv.ParseInt(found.Outputs["memory"], 10, 64)
	facts.CPUs, _ = strconv.ParseInt(found.Outputs["cpus"], 10, 64)
	for line := range strings.Lines(found.Outputs["addresses"]) {
		if fields := strings.Fields(line); len(fields) > 3 {
			address, _, _ := strings.Cut(fields[3], "/")
			if ip, err := netip.ParseAddr(address); err == nil && !ip.IsLinkLocalUnicast() {
				facts.Addresses = append(facts.Addresses, spec.Address{Interface: fields[1], IP: ip})
			}
		}
	}
	return facts
}

func parseRoute(route string) spec.Address {
	fields := append(strings.Fields(route), "")
	after := func(key string) string {
		if i := slices.Index(fields, key); i >= 0 {
			return fields[i+1]
		}
		return ""
	}
	ip, _ := netip.ParseAddr(after("src"))
	if ip.IsLoopback() || ip.IsLinkLocalUnicast() {
		return spec.Address{}
	}
	return spec.Address{Interface: after("dev"), IP: ip}
}
