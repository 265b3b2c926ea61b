package controlplane

import (
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// oldestMinor is the first Kubernetes whose kubelet and kubeadm take what the templates give them.
const oldestMinor = 26

// Newcomers picks the hosts that kubeadm has yet to run on: control planes if asked for, and the given workers.
func Newcomers(want *spec.Cluster, observed *State, controlPlanes bool, workers []*host.Host) ([]*host.Host, tasks.Remarks, error) {
	var remarks tasks.Remarks
	var hosts []*host.Host
	for _, s := range observed.servers {
		if s.hasLostManifest() && !observed.Exists() {
			remarks.Warnf("%s has been a control plane, and has no %s; put that back, or run `etcdspray reset` to start anew",
				s.host.Name, s.pod.Manifest())
			return nil, remarks, nil
		}
		if controlPlanes && s.host.Usable() && !s.established() {
			hosts = append(hosts, s.host)
		}
	}
	if observed.Exists() || len(hosts) > 0 {
		hosts = append(hosts, workers...)
	}
	if observed.IsForeign() && len(hosts) > 0 {
		for _, h := range hosts {
			remarks.Warnf("another tool built this control plane, so it is left to that tool to add %s; `etcdspray adopt` takes over",
				h.Name)
		}
		return nil, remarks, nil
	}
	hosts = slices.DeleteFunc(hosts, func(h *host.Host) bool {
		joined := IsJoined(h)
		if joined {
			remarks.Warnf("%s has joined a cluster, yet lacks its role in this one; `etcdspray reset --limit %[1]s` lets it join anew",
				h.Name)
		}
		return joined
	})
	if !observed.Exists() && (len(hosts) == 0 || observed.serverOn(hosts[0]) == nil) {
		return nil, remarks, nil
	}
	return hosts, remarks, comparison{observed, want}.checkNewcomers(hosts)
}

func (c comparison) checkNewcomers(hosts []*host.Host) error {
	if len(hosts) == 0 {
		return nil
	}
	version := c.want.Kubernetes.Version
	if version.Minor < oldestMinor {
		return fmt.Errorf("kube_version is %s, and etcdspray runs kubeadm only from 1.%d on; use --tags etcd", version, oldestMinor)
	}
	if !c.Exists() && c.want.Kubernetes.Unsupported != nil {
		return c.want.Kubernetes.Unsupported
	}
	var errs []error
	for _, h := range hosts {
		if have := h.KubeadmVersion(); !have.IsZero() && have.Minor != version.Minor {
			errs = append(errs, fmt.Errorf("%s has kubeadm %s, and kube_version is %s; make them agree", h.Name, have, version))
		}
		errs = append(errs, c.checkSkew(h))
		if port := c.want.Hosts[h.Name].Node.APIPort; c.serverOn(h) != nil && h.Listens(port) && !h.Exists(unfinishedMarker) {
			errs = append(errs,
				fmt.Errorf("%s: port %d, which the API server needs, is taken; `ss -ltnp` there shows by what", h.Name, port))
		}
	}
	for _, s := range c.servers {
		if !c.Exists() && !s.host.Reachable() {
			errs = append(errs, fmt.Errorf("%s is unreachable, and may have a control plane already; "+
				"bring it back, or take it out of kube_control_plane", s.host.Name))
		}
	}
	return errors.Join(errs...)
}

// checkSkew keeps to Kubernetes' rules on versions. Its API servers are of one minor, and no kubelet is newer or far older.
func (c comparison) checkSkew(h *host.Host) error {
	wanted := c.want.Hosts[h.Name].Node.Version
	oldest := c.want.Kubernetes.Version
	for i, s := range c.established() {
		if v := s.manifest.version(); !v.IsZero() && (i == 0 || v.Compare(oldest) < 0) {
			oldest = v
		}
	}
	switch installed := h.KubeletVersion(); {
	case wanted.Compare(oldest) > 0:
		return fmt.Errorf("%s cannot join with kube_version %s: a kubelet is never newer than its API server, which runs %s; "+
			"set kube_version to that, or run `etcdspray upgrade` first", h.Name, wanted, oldest)
	case installed.Minor > oldest.Minor:
		return fmt.Errorf("%s has the kubelet %s installed, and a kubelet is never newer than its API server, which runs %s; "+
			"replace or remove it", h.Name, installed, oldest)
	case oldest.Minor-wanted.Minor > oldestKubelet || c.serverOn(h) != nil && wanted.Minor != oldest.Minor:
		return fmt.Errorf("%s cannot join with kube_version %s, which is too old for API servers that run %s; set kube_version to that",
			h.Name, wanted, oldest)
	}
	return nil
}
