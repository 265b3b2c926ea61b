package spec

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Running is the cluster that exists. Its values take the place of defaults,
// so that only an explicit value changes its version, type, names or ports.
type Running struct {
	// Members maps a service's name, then a host, to what is defined there.
	Members map[string]map[string]RunningMember
	// Names maps the names in the main cluster's member list to their peer URLs.
	Names      map[string][]string
	Kubernetes Version
	// KubeCerts is the certificate directory of the API servers.
	KubeCerts string
	// OnlyContainerd holds the hosts on which containerd runs and cri-dockerd does not.
	OnlyContainerd map[string]bool
}

// RunningMember is a member as its host defines it.
type RunningMember struct {
	Type     Type
	Version  Version
	Image    Image
	Settings etcdflag.Settings
}

func (r Running) exists() bool { return len(r.Members[MainService.Name]) > 0 }

func (r Running) types() []Type {
	var types []Type
	for _, members := range r.Members {
		for _, m := range members {
			types = append(types, m.Type)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// oldest is the version that a new member gets.
func (r Running) oldest() Version {
	var oldest Version
	for _, m := range r.Members[MainService.Name] {
		if !m.Version.IsZero() && (oldest.IsZero() || m.Version.Compare(oldest) < 0) {
			oldest = m.Version
		}
	}
	return oldest
}

// running is this host's member of a service. It is zero if there is none.
func (s scope) running(service Service) RunningMember {
	return s.observed.Running.Members[service.Name][s.host]
}

// ports are those of the running member or, for a newcomer, of its peers.
func (s scope) ports(service Service) Ports {
	members := s.observed.Running.Members[service.Name]
	for _, host := range append([]string{s.host}, s.roles.Core()...) {
		_, client := Listener(members[host].Settings, "listen-client-urls")
		_, peer := Listener(members[host].Settings, "listen-peer-urls")
		if client != 0 && peer != 0 {
			return Ports{client, peer}
		}
	}
	return service.Ports
}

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

// kept is the running cluster's value for a variable, or nil.
func (s scope) kept(name string) any {
	all, main := s.observed.Running, s.running(MainService)
	switch name {
	case "etcd_deployment_type":
		if types := all.types(); len(types) == 1 {
			return string(types[0])
		}
		return unlessEmpty(string(main.Type))
	case "etcd_events_cluster_enabled":
		if len(all.Members[EventsService.Name]) > 0 {
			return true
		}
	case "etcd_data_dir":
		return unlessEmpty(main.Settings["data-dir"])
	case "etcd_events_data_dir":
		return unlessEmpty(s.running(EventsService).Settings["data-dir"])
	case "etcd_cert_dir":
		if ca := main.Settings["trusted-ca-file"]; ca != "" && main.Type != TypeKubeadm && !s.isSet("etcd_config_dir") {
			return path.Dir(ca)
		}
	case "kube_cert_dir":
		if ca := main.Settings["trusted-ca-file"]; ca != "" && main.Type == TypeKubeadm {
			return path.Dir(path.Dir(ca))
		}
		return unlessEmpty(all.KubeCerts)
	case "kube_version":
		if !all.Kubernetes.IsZero() {
			return all.Kubernetes.String()
		}
	}
	return nil
}

func unlessEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
