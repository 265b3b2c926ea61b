package lab

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
)

const mirrorVars = `# The lab's mirror and registry.
github_url: ` + MirrorURL + `
dl_k8s_io_url: ` + MirrorURL + `
quay_image_repo: ` + RegistryAddress + `
kube_image_repo: ` + RegistryAddress + `
docker_image_repo: ` + RegistryAddress + `
`

const runtimeVars = `
# The lab's container runtime.
runc_version: ` + store.RuncVersion + `
cni_version: ` + store.CNIVersion + `
crictl_version: ` + store.CrictlVersion + `
`

const containerVars = `containerd_version: ` + store.ContainerdVersion + `

# What Kubernetes needs on hosts that are themselves containers.
containerd_use_systemd_cgroup: false
containerd_extra_runtime_args:
  restrict_oom_score_adj: true
  disable_hugetlb_controller: true
kubelet_cgroup_driver: cgroupfs
kubelet_fail_swap_on: false
kubelet_feature_gates:
  - KubeletInUserNamespace=true
kubelet_config_extra_args:
  # The hosts share the machine's disk, however full that is.
  imageGCHighThresholdPercent: 100
  evictionHard:
    nodefs.available: 0%
    nodefs.inodesFree: 0%
    imagefs.available: 0%
kubeadm_ignore_preflight_errors:
  - SystemVerification
  - Swap
  - NumCPU
# The limit belongs to the whole machine, so a host must not change it.
kube_proxy_conntrack_max_per_core: 0
`

const noPodNetworkVars = `
# This lab has no pod network.
kubeadm_init_phases_skip:
  - addon/coredns
  - addon/kube-proxy
`

const podNetworkVars = `
# The lab's pod network.
kube_network_plugin: flannel
flannel_version: ` + store.FlannelVersion + `
`

const noIPVSVars = `# The machine's kernel may have no IPVS.
kube_proxy_mode: iptables
`

// Vars returns a group_vars/all file with what the lab needs from an inventory,
// for its first etcd and Kubernetes releases. A lab of virtual machines alone needs no settings, and has the default containerd.
func (l *Lab) Vars() string { return l.vars }

// VarsFor is [Lab.Vars] for other releases that the lab serves. Empty means the first.
func (l *Lab) VarsFor(etcdVersion, kubeVersion string) (string, error) {
	etcd, err := pick("etcd", l.parts.etcd, etcdVersion)
	if err != nil {
		return "", err
	}
	text := mirrorVars + "\netcd_version: " + etcd.Version + "\n"
	if len(l.parts.kubernetes) == 0 && kubeVersion == "" {
		return withChecksums(text, etcd)
	}
	kubernetes, err := pick("Kubernetes", l.parts.kubernetes, kubeVersion)
	if err != nil {
		return "", err
	}
	text += "kube_version: " + kubernetes.Version + "\n" + runtimeVars
	releases := []store.Release{etcd, kubernetes, l.parts.runtime}
	hasContainers := len(l.Hosts) == 0 || slices.ContainsFunc(l.Hosts, func(h *Host) bool { return !h.Flavour.has(VM) })
	if hasContainers {
		text += containerVars
	} else {
		releases = append(releases, l.parts.newerContainerd...)
	}
	switch {
	case !l.parts.hasPodNetwork():
		text += noPodNetworkVars
	case hasContainers:
		text += podNetworkVars + noIPVSVars
	default:
		text += podNetworkVars
	}
	return withChecksums(text, releases...)
}

// EtcdChecksum returns the etcd_binary_checksum of a release that the lab serves.
func (l *Lab) EtcdChecksum(version string) (string, error) {
	release, err := pick("etcd", l.parts.etcd, version)
	if err != nil {
		return "", err
	}
	sums, err := release.Checksums()
	return sums["etcd_binary_checksum"], err
}

// NewerContainerdVars returns the variables that choose [NewerContainerdVersion].
func (l *Lab) NewerContainerdVars() (string, error) {
	release, err := pick("containerd", l.parts.newerContainerd, NewerContainerdVersion)
	if err != nil {
		return "", err
	}
	return withChecksums("containerd_version: "+release.Version+"\n", release)
}

func pick(product string, releases []store.Release, version string) (store.Release, error) {
	for _, release := range releases {
		if version == "" || version == release.Version {
			return release, nil
		}
	}
	return store.Release{}, fmt.Errorf("this lab does not serve %s %s: add it to the lab's options", product, version)
}

func withChecksums(vars string, releases ...store.Release) (string, error) {
	var text strings.Builder
	text.WriteString(vars + "\n# The lab packs its own files, so upstream's checksums do not fit them.\n")
	all := map[string]string{}
	for _, release := range releases {
		sums, err := release.Checksums()
		if err != nil {
			return "", err
		}
		maps.Copy(all, sums)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&text, "%s: %q\n", name, all[name])
	}
	return text.String(), nil
}
