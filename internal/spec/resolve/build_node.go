package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// node reads a kubelet's host. Outside Kubernetes, the kubelet is there for etcd's static pod alone.
func (r reader) node() *spec.Node {
	version, _ := r.kubeVersion()
	n := &spec.Node{
		Name:          r.nodeName(),
		Version:       version,
		IPs:           r.list("main_ips"),
		APIAddress:    r.text("kube_apiserver_address"),
		APIPort:       r.number("kube_apiserver_port"),
		Runtime:       r.text("container_manager"),
		CRISocket:     r.text("cri_socket"),
		IgnoredChecks: r.list("kubeadm_ignore_preflight_errors"),
		Kubelet: spec.Kubelet{
			CgroupDriver:   r.text("kubelet_cgroup_driver"),
			FailSwapOn:     r.boolean("kubelet_fail_swap_on"),
			AllowsCgroupV1: !r.boolean("kubelet_fail_cgroup_v1"),
			MaxPods:        r.number("kubelet_max_pods"),
			FeatureGates:   r.gatesOr("kubelet_feature_gates"),
			Extra:          r.mapping("kubelet_config_extra_args"),
			Flags:          r.kubeletFlags(),
		},
		Files: map[string]spec.File{}, Versions: map[string]spec.Version{},
		Pause: r.image(r.text("pod_infra_image_repo"), r.text("pod_infra_image_tag")),
	}
	// kubeadm objects to cgroup v1 whatever the kubelet's configuration says.
	if facts := r.observed.Facts[r.host]; version.AtLeast(1, 35, 0) && n.Kubelet.AllowsCgroupV1 && facts != nil && facts.CgroupV1 {
		if !n.Ignores("SystemVerification") {
			n.IgnoredChecks = append(slices.Clone(n.IgnoredChecks), "SystemVerification")
		}
	}
	programs := []string{"kubelet", "crictl"}
	if n.Runtime == "containerd" {
		programs = append(programs, "containerd", "runc")
	}
	if n.UsesContainerd() {
		n.Containerd = spec.Containerd{
			Version:       r.version("containerd_version"),
			Root:          r.text("containerd_storage_dir"),
			State:         r.text("containerd_state_dir"),
			SystemdCgroup: r.boolean("containerd_use_systemd_cgroup"),
			IsStatic:      r.boolean("containerd_static_binary"),
			Extra:         r.mapping("containerd_extra_runtime_args"),
			Proxy:         r.proxy(),
		}
		r.readRegistries(&n.Containerd)
	}
	if r.inKubernetes() {
		programs = append(programs, "kubeadm", "kubectl", "cni")
		r.readClusterNode(n)
	}
	for _, name := range programs {
		n.Files[name], n.Versions[name] = r.file(name), r.version(downloadOf(name).versionVariable)
	}
	return n
}

func (r reader) nodeName() string {
	name := r.text("kube_override_hostname")
	if facts := r.observed.Facts[r.host]; name == "" && facts != nil {
		name = facts.NodeName
	}
	return strings.ToLower(cmp.Or(name, r.host))
}

func (r reader) kubernetesImages(version spec.Version) []spec.Image {
	var names []string
	if slices.Contains(r.roles.ControlPlane, r.host) {
		names = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}
	}
	if !slices.Contains(r.skippedInitPhases(), "addon/kube-proxy") {
		names = append(names, "kube-proxy")
	}
	var images []spec.Image
	for _, name := range names {
		images = append(images, r.image(r.text("kubeadm_image_repo")+"/"+name, "v"+version.String()))
	}
	return images
}
