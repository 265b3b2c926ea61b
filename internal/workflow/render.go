package workflow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// Render gives, by host, the text files of a new cluster. It contacts no host.
func Render(want *spec.Cluster) (map[string][]host.File, error) {
	for _, name := range slices.Sorted(maps.Keys(want.Hosts)) {
		if m := want.Main().Member(name); want.Hosts[name].Address == "" || m != nil && m.PeerURLs == nil {
			return nil, fmt.Errorf("the address of %s is not in the inventory, and %w; set ip for it, or use `etcdspray plan --diff`",
				name, spec.ErrNoFacts)
		}
	}
	files := map[string][]host.File{}
	for _, cluster := range want.Etcd {
		for _, m := range cluster.Members {
			files[m.Host.Name] = append(files[m.Host.Name], etcd.Files(cluster, m)...)
		}
	}
	if want.Kubernetes == nil {
		return files, nil
	}
	for _, h := range want.Kubernetes.ControlPlane {
		config, err := controlplane.Config(want, h)
		if err != nil {
			return nil, err
		}
		files[h.Name] = append(files[h.Name], host.File{Path: h.Paths.KubeadmConfig(), Mode: 0o640, Content: config})
		files[h.Name] = append(files[h.Name], host.ConfigFiles(want.Kubernetes.Files...)...)
	}
	return files, nil
}
