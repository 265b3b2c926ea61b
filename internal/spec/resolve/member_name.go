package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func (r reader) nameOfMember(service spec.Service, h *spec.Host) string {
	chosen := h.Type != spec.TypeKubeadm && r.isSet("etcd_member_name")
	if name := r.running(service).Settings["name"]; name != "" && !chosen {
		return name
	}
	if h.Type == spec.TypeKubeadm {
		return cmp.Or(r.liveName(), h.Node.Name) + service.MemberSuffix
	}
	return r.text("etcd_member_name") + service.MemberSuffix
}

// memberName keeps the name of an existing member, and gives a new member a name that is not in use.
func (s scope) memberName() (any, error) {
	if name := s.liveName(); name != "" {
		return name, nil
	}
	if t, err := s.firstText("etcd_deployment_type"); err != nil || spec.Type(t) == spec.TypeKubeadm {
		return s.NodeName(s.host), err
	}
	hosts := s.roles.permanent(spec.TypeHost)
	nameAt := func(i int) string { return fmt.Sprint("etcd", i+1) }
	if !slices.Contains(hosts, s.host) {
		hosts = without(s.roles.Bootstrap, hosts)
		nameAt = func(i int) string {
			if i == 0 {
				return "etcd-bootstrap"
			}
			return fmt.Sprint("etcd-bootstrap", i+1)
		}
	}
	taken := s.takenNames()
	for i, host := range hosts {
		if peer := (scope{s.Source, host}); peer.isSet("etcd_member_name") || peer.liveName() != "" {
			continue
		}
		for taken[nameAt(i)] {
			i++
		}
		if host == s.host {
			return nameAt(i), nil
		}
		taken[nameAt(i)] = true
	}
	return nil, nil
}

// takenNames holds the names of live members, and those that the inventory gives.
func (s *Source) takenNames() map[string]bool {
	taken := setOf(slices.Collect(maps.Keys(s.observed.Running.Names)))
	for _, m := range s.observed.Running.Members[spec.MainService.Name] {
		taken[m.Settings["name"]] = true
	}
	for _, host := range slices.Concat(s.roles.permanent(spec.TypeHost), s.roles.Bootstrap) {
		if peer := (scope{s, host}); peer.isSet("etcd_member_name") {
			name, _ := peer.firstText("etcd_member_name")
			taken[name] = true
		}
	}
	return taken
}

// liveName is the name under which this host is a member, or "".
func (s scope) liveName() string {
	if name := s.running(spec.MainService).Settings["name"]; name != "" || len(s.observed.Running.Names) == 0 {
		return name
	}
	peerURL, _ := s.firstText("etcd_peer_url")
	for name, urls := range s.observed.Running.Names {
		if slices.Contains(urls, peerURL) {
			return name
		}
	}
	return ""
}
