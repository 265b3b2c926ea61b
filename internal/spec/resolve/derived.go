package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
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
	if value := s.runningValue(name); value != nil || v.derived == "" {
		return value, nil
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
	case "coredns_version":
		v, err := s.kubeVersion()
		if running := s.observed.Running.Kubernetes; !running.IsZero() && !s.observed.Upgrades {
			v = running
		}
		return coreDNSFor(v), err
	case "skydns_server":
		return s.usualDNSAddress()
	case "artifacts_dir", "credentials_dir":
		return s.besideInventory(strings.TrimSuffix(name, "_dir")), nil
	case "containerd_static_binary":
		return s.needsStaticContainerd()
	case staticChecksum:
		return s.publishedChecksum(download{name: "containerd-static", versionVariable: "containerd_version"})
	case "cri_socket":
		manager, err := s.firstText("container_manager")
		// Docker brings a containerd along, which serves where cri-dockerd does not.
		if manager == "docker" && s.observed.Running.OnlyContainerd[s.host] {
			return spec.ContainerdSocket, err
		}
		return spec.CRISockets()[manager], err
	}
	i := slices.IndexFunc(downloads, func(d download) bool { return d.checksumVariable == name })
	return s.publishedChecksum(downloads[i])
}

func (s scope) arch() string {
	facts := s.observed.Facts[s.host]
	if facts == nil {
		return cmp.Or(s.observed.Arch, "amd64")
	}
	releaseNames := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm"}
	return cmp.Or(releaseNames[facts.Machine], facts.Machine)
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
