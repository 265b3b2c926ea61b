package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// derive gives a fact, or a default that takes code or comes from the running cluster. Otherwise it gives nil.
func (s scope) derive(name string) (any, error) {
	if strings.HasPrefix(name, "ansible_") {
		return s.fact(name)
	}
	v, known := variables()[name]
	switch {
	case !known:
		return nil, nil
	case strings.HasPrefix(name, "main_"):
		return s.mainAddress(name)
	case s.isSet(name):
		return nil, nil
	}
	if kept := s.kept(name); kept != nil || v.derived == "" {
		return kept, nil
	}
	return s.computedDefault(name)
}

func (s scope) computedDefault(name string) (any, error) {
	switch name {
	case "etcd_version":
		return s.etcdVersion()
	case "etcd_member_name":
		return s.memberName()
	case "etcd_access_address":
		if t, err := s.firstText("etcd_deployment_type"); err != nil || spec.Type(t) == spec.TypeKubeadm {
			return s.firstText("kube_apiserver_address")
		}
		return s.firstText("main_access_ip")
	case "etcd_client_url":
		return s.memberURL(spec.MainService, s.ports(spec.MainService).Client)
	case "etcd_peer_url":
		return s.memberURL(spec.MainService, s.ports(spec.MainService).Peer)
	case "etcd_events_client_url":
		return s.memberURL(spec.EventsService, s.ports(spec.EventsService).Client)
	case "etcd_events_peer_url":
		return s.memberURL(spec.EventsService, s.ports(spec.EventsService).Peer)
	case "image_arch":
		return s.firstText("host_architecture")
	case "host_architecture":
		return s.arch(), nil
	case "pod_infra_version":
		v, err := s.kubeVersion()
		return pauseFor(v), err
	case "crictl_version":
		v, err := s.kubeVersion()
		return spec.Version{Major: v.Major, Minor: v.Minor}.String(), err
	case "cri_socket":
		manager, err := s.firstText("container_manager")
		// Docker brings a containerd along, which serves where cri-dockerd does not.
		if manager == "docker" && s.observed.Running.OnlyContainerd[s.host] {
			return spec.ContainerdSocket, err
		}
		return spec.CRISockets()[manager], err
	}
	return s.publishedChecksum(downloads[slices.IndexFunc(downloads, func(d download) bool { return d.checksumVariable == name })])
}

func (s scope) arch() string {
	facts := s.observed.Facts[s.host]
	if facts == nil {
		return cmp.Or(s.observed.Arch, "amd64")
	}
	return cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm"}[facts.Machine], facts.Machine)
}

// kubeVersion asks the control plane, since dedicated etcd hosts do not see the variables of k8s_cluster.
func (s scope) kubeVersion() (spec.Version, error) {
	if len(s.roles.ControlPlane) > 0 {
		s.host = s.roles.ControlPlane[0]
	}
	text, err := s.firstText("kube_version")
	if err != nil {
		return spec.Version{}, err
	}
	return spec.ParseVersion(text)
}

func (s scope) etcdVersion() (any, error) {
	if tag := s.definition(s.host, "etcd_image_tag"); tag != nil {
		t, err := s.firstText("etcd_deployment_type")
		text, _, _ := strings.Cut(tag.Text, "@")
		if v, notVersion := spec.ParseVersion(text); notVersion == nil && spec.Type(t) != spec.TypeHost {
			return v.String(), err
		}
	}
	if v := cmp.Or(s.running(spec.MainService).Version, s.observed.Running.OldestVersion()); !v.IsZero() {
		return v.String(), nil
	}
	v, err := s.kubeVersion()
	return etcdFor(v).String(), err
}

func (s scope) memberURL(service spec.Service, port int) (any, error) {
	address, err := s.firstText(service.Variable("access_address"))
	return spec.URL(address, port), err
}

// mainAddress gives main_ip, main_access_ip, or their plurals.
func (s scope) mainAddress(name string) (any, error) {
	addresses := list()
	for _, family := range []struct{ stack, suffix string }{{"ipv4_stack", ""}, {"ipv6_stack", "6"}} {
		on, err := s.isTrue(family.stack)
		if err != nil {
			return nil, err
		}
		if !on {
			continue
		}
		address, err := s.address(family.suffix, strings.HasPrefix(name, "main_access"))
		if err != nil || !strings.HasSuffix(name, "s") {
			return address, err
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 {
		return nil, &rules.ValueError{Name: "ipv4_stack", Definition: s.definition(s.host, "ipv4_stack"), Message: "ipv4_stack and ipv6_stack are both off; turn one on"}
	}
	return addresses, nil
}

// address is ip or access_ip, or their IPv6 twins. Kubespray falls back to loopback here, and we never do.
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
	if facts.HasAddress(listening) && strings.Contains(listening, ":") == (suffix != "") {
		return listening, nil
	}
	route := facts.DefaultV4
	if suffix != "" {
		route = facts.DefaultV6
	}
	if !route.IP.IsValid() {
		return "", &rules.ValueError{Name: "ip" + suffix, Message: fmt.Sprintf("%s has no default route to take its address from; set ip%s for it", s.host, suffix)}
	}
	return route.IP.String(), nil
}

// memberName keeps the name of an existing member, and gives a newcomer a name that nobody has.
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

// etcdFor is the etcd of a new cluster: the minor that Kubespray pairs with this Kubernetes,
// at a patch without known data corruption.
func etcdFor(kubernetes spec.Version) spec.Version {
	switch {
	case kubernetes.Minor <= 21:
		return spec.RecommendedEtcd(4)
	case kubernetes.Minor <= 34:
		return spec.RecommendedEtcd(5)
	}
	return spec.RecommendedEtcd(6)
}

// pauseFor is the sandbox image tag that kubeadm expects.
func pauseFor(kubernetes spec.Version) string {
	switch {
	case kubernetes.Minor <= 30:
		return "3.9"
	case kubernetes.Minor <= 33:
		return "3.10"
	case kubernetes.Minor <= 35:
		return "3.10.1"
	}
	return "3.10.2"
}
