package lab

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
)

func kubernetesParts(t *testing.T, podNetwork bool) *parts {
	release := func(version string) store.Release { return store.Release{Version: version, Dir: t.TempDir()} }
	p := &parts{
		etcd:       []store.Release{release(DefaultEtcd)},
		kubernetes: []store.Release{release(DefaultKubernetes)},
		runtime:    release(store.ContainerdVersion),
		balancers:  release("debian"),
	}
	if podNetwork {
		p.podNetwork = []store.Release{release(store.FlannelVersion)}
	}
	return p
}

func TestVarsFollowThePodNetwork(t *testing.T) {
	for podNetwork, wanted := range map[bool]map[string]any{
		false: {"kubeadm_init_phases_skip": []any{"addon/coredns", "addon/kube-proxy"}, "kube_network_plugin": nil},
		true: {
			"kubeadm_init_phases_skip": nil,
			"kube_network_plugin":      "flannel",
			"flannel_version":          store.FlannelVersion,
			"kube_proxy_mode":          "iptables",
		},
	} {
		text, err := (&Lab{parts: kubernetesParts(t, podNetwork)}).VarsFor("", "")
		check(t, err)
		var vars map[string]any
		check(t, yaml.Unmarshal([]byte(text), &vars))
		wanted["docker_image_repo"] = RegistryAddress
		wanted["kube_proxy_conntrack_max_per_core"] = 0
		for name, want := range wanted {
			if diff := cmp.Diff(want, vars[name]); diff != "" {
				t.Errorf("pod network %t: %s: %s", podNetwork, name, diff)
			}
		}
	}
}

func TestPodNetworkHidesTheStandIns(t *testing.T) {
	p := kubernetesParts(t, true)
	served := p.served()
	if i := slices.Index(served, p.podNetwork[0]); i < 0 || i > slices.Index(served, p.kubernetes[0]) {
		t.Errorf("the pod network is not searched before Kubernetes: %v", served)
	}
}

func TestBalancersNeedNoPodNetwork(t *testing.T) {
	if p := kubernetesParts(t, false); !slices.Contains(p.served(), p.balancers) {
		t.Error("the balancers are not served")
	}
}
