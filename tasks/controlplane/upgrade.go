package controlplane

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
)

// oldestKubelet is how many minors a kubelet may lag behind the API servers.
const oldestKubelet = 3

func (s *State) versions() []spec.Version {
	var all []spec.Version
	for _, server := range s.established() {
		all = append(all, server.manifest.version())
	}
	slices.SortFunc(all, spec.Version.Compare)
	return all
}

// CheckSkew refuses a version that the cluster cannot reach in one upgrade.
func (s *State) CheckSkew(target spec.Version, nodes kubeapi.Nodes) error {
	versions := s.versions()
	oldest, newest := versions[0], versions[len(versions)-1]
	switch {
	case oldest.IsZero():
		return errors.New("kube_version cannot be compared with the control plane's, whose image has a tag that is no version")
	case target.Compare(newest) < 0:
		return fmt.Errorf("kube_version is %s, and an API server runs %s; Kubernetes has no downgrade, so set it to that or a later one",
			target, newest)
	case target.Major != oldest.Major || target.Minor > oldest.Minor+1:
		var steps []string
		for minor := oldest.Minor + 1; minor < target.Minor; minor++ {
			steps = append(steps, fmt.Sprintf("the newest %d.%d", oldest.Major, minor))
		}
		return fmt.Errorf("kube_version is %s, the cluster runs %s, and Kubernetes moves one minor at a time; upgrade to %s, then to %[1]s",
			target, oldest, strings.Join(steps, ", then to "))
	case target.Minor < oldestMinor:
		return fmt.Errorf("kube_version is %s, and etcdspray runs kubeadm only from 1.%d on", target, oldestMinor)
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		if v, err := spec.ParseVersion(nodes[name].Status.NodeInfo.KubeletVersion); err == nil && target.Minor-v.Minor > oldestKubelet {
			return fmt.Errorf("kube_version is %s, which is too new for the kubelet %s on %s; upgrade that node to %s first, or remove it",
				target, v, name, oldest)
		}
	}
	return nil
}

// CheckHealthy refuses an upgrade with a control plane down, unless an earlier run has left it restarting.
func (s *State) CheckHealthy() error {
	for _, server := range s.servers {
		const advice = "repair it, or take it out with `etcdspray node remove`"
		if !server.host.Reachable() {
			return fmt.Errorf("an upgrade must see every control plane, and %s is unreachable; %s", server.host.Name, advice)
		}
		isRestarting := server.pendingRestarts() != nil || server.host.Exists(host.NodeRestartMarker)
		if server.established() && !server.ready && !isRestarting {
			return fmt.Errorf("an upgrade needs every API server, and that on %s is not ready (%w); %s",
				server.host.Name, server.unready, advice)
		}
	}
	return nil
}

func (p *settingsPlanner) newKubeadm(h *host.Host) string {
	p.change.NeedKubeadm = append(p.change.NeedKubeadm, h)
	return path.Join(h.Paths.Staged("kubeadm", p.want.Kubernetes.Version), "kubeadm")
}

// planUpgrade has the new kubeadm make the manifests. Left to write them too, it would rewire the API server as its ConfigMap says.
func (p *settingsPlanner) planUpgrade(u *update, r rendering) {
	r.next.kubeadm = p.newKubeadm(u.host)
	setField(r.next.clusterConfig, "kubernetesVersion", "v"+p.want.Kubernetes.Version.String())
	// An earlier run may have got as far as the API server.
	for _, content := range manifestsIn(u.host, u.host.Files) {
		if tag := readPod(content).image.Tag; tag != "v"+p.want.Kubernetes.Version.String() {
			setField(r.base.clusterConfig, "kubernetesVersion", tag)
		}
	}
	u.render = r.run
	if p.want.Kubernetes.Renewal.OnUpgrade {
		u.prepare = u.renew(r.node, r.next.kubeadm, r.next.clusterConfig)
	}
}

// planVersion names a version that differs. In an upgrade, it has kubeadm do the cluster's part once every control plane is done.
func (p *settingsPlanner) planVersion() {
	target, why := p.want.Kubernetes.Version, spec.WhyUpgrade
	if p.Upgrade {
		why = "--limit leaves it out"
	}
	p.change.Oldest = target
	for _, s := range p.established() {
		if v := s.manifest.version(); !v.IsZero() && v != target && (!p.Upgrade || !s.host.InScope) {
			p.change.Oldest = slices.MinFunc([]spec.Version{v, p.change.Oldest}, spec.Version.Compare)
			what := "the control plane, which runs " + v.String()
			p.differs(spec.Difference{Host: s.host.Name, Variables: []string{"kube_version"}, What: what, Why: why})
		}
	}
	configured := yamltree.Text(yamltree.Child(yamltree.ByKind(p.clusterConfig)[clusterConfigKey], "kubernetesVersion"))
	if api := p.api(); p.Upgrade && p.change.Oldest == target && api != nil && configured != "v"+target.String() {
		p.planClusterUpgrade(api, target)
	}
}

func (p *settingsPlanner) planClusterUpgrade(api *kubeapi.Client, target spec.Version) {
	// The kubelet's part waits for the node's turn. In 1.34, upload-config/kubelet would drop the node's note of its runtime before that.
	const skipped = "preflight,control-plane,upload-config/kubelet,kubelet-config,addon"
	h, kubeadm := api.Host, p.newKubeadm(api.Host)
	upgrade := h.Run(script.KubeadmAt(kubeadm, p.want.Kubernetes.Timeout,
		"upgrade", "apply", "v"+target.String(), "--yes", "--skip-phases="+skipped))
	// Before 1.32, `upgrade apply` has no phases to skip, and would replace CoreDNS and repoint kube-proxy.
	if !target.AtLeast(1, 32, 0) {
		upgrade = api.EditConfigMap(configMapPath, clusterConfigKey,
			inClusterConfig(func(root *yaml.Node) bool { return setField(root, "kubernetesVersion", "v"+target.String()) }))
	}
	p.change.Plan.Add(h.Task("kubeadm.upgrade", "have kubeadm upgrade the cluster's configuration", tasks.Retry(2, upgrade)))
}
