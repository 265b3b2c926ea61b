package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// renewable lists kubeadm's names for a control plane's certificates, without etcd's. It passes over one that a host lacks.
func renewable(v spec.Version) []string {
	names := []string{
		"apiserver", "apiserver-kubelet-client", "front-proxy-client", "controller-manager.conf", "scheduler.conf", "admin.conf",
	}
	if v.AtLeast(1, 29, 0) {
		names = append(names, "super-admin.conf")
	}
	return names
}

// withConfig runs an action while a scratch directory has a configuration for kubeadm, which then needs no API server.
func (s *server) withConfig(n *spec.Node, clusterConfig *yaml.Node, dir string, action tasks.Action) tasks.Action {
	return func(ctx context.Context) error {
		err := tasks.Sequence(s.host.Write(s.kubeadmConfig(n, clusterConfig, dir, "")), action)(ctx)
		return errors.Join(err, s.host.Run(script.RemoveDirectory(dir))(ctx))
	}
}

func (s *server) renew(n *spec.Node, kubeadm string, clusterConfig *yaml.Node) tasks.Action {
	renew := script.RenewCertificates(kubeadm, scratchDir+"/config.yaml", s.host.Paths.AdminConfig(), renewable(s.manifest.version())...)
	return s.withConfig(n, clusterConfig, scratchDir, s.host.Run(renew, script.Sync(s.host.Paths.KubeConfig, s.host.Paths.KubeCerts)))
}

// PlanRenewal has kubeadm renew each control plane's certificates and kubeconfigs, and restarts its pods.
// Kubelets that have missed their own renewal come first, since one with an expired certificate starts no pod after a restart.
func PlanRenewal(want *spec.Cluster, observed *State, hosts []*host.Host, allowDowntime bool) (tasks.Plan, error) {
	servers := observed.usable()
	if len(servers) == 0 {
		return nil, nil
	}
	for _, c := range observed.Certificates(want, hosts) {
		if c.IsCA && time.Now().After(c.NotAfter) {
			return nil, fmt.Errorf("%s on %s has expired, and nothing can be renewed under it; replace that CA as Kubernetes' manual says",
				c.File, c.Host)
		}
	}
	var updates []tasks.Task
	for _, s := range servers {
		config := s.clusterConfiguration(observed.clusterConfig)
		if config == nil {
			return nil, fmt.Errorf("%s has no %s, and no API server tells kubeadm's configuration",
				s.host.Name, s.host.Paths.KubeadmConfig())
		}
		u := &update{server: s, restarts: podNames, prepare: s.renew(want.Hosts[s.host.Name].Node, "kubeadm", config)}
		u.finish = s.isRenewed
		updates = append(updates, u.task("control-plane.renew", "renew Kubernetes' certificates, and restart the control plane",
			observed.othersServe(s, allowDowntime || len(observed.expired(want)) > 0)))
	}
	var kubelets, waits []tasks.Task
	via := servers[0]
	for _, h := range hosts {
		if n := want.Hosts[h.Name].Node; IsNode(want, h) && hasMissedRenewal(h) {
			kubelets = append(kubelets, via.kubeletCertificateTask(h, n, via.clusterConfiguration(observed.clusterConfig)))
			waits = append(waits, via.awaitKubeletTask(h, n))
		}
	}
	var plan tasks.Plan
	plan.AddOutage(kubelets...)
	plan.Add(updates...)
	plan.Add(waits...)
	return plan, nil
}

// expired lists the control planes' certificates that are.
func (s *State) expired(want *spec.Cluster) []Certificate {
	var hosts []*host.Host
	for _, server := range s.established() {
		hosts = append(hosts, server.host)
	}
	return slices.DeleteFunc(s.Certificates(want, hosts), func(c Certificate) bool { return time.Now().Before(c.NotAfter) })
}

// isRenewed catches a CA whose key is elsewhere, for which kubeadm renews nothing and reports no error.
func (s *server) isRenewed(ctx context.Context) error {
	old := pki.Certificates(s.host.Files[s.manifest.flag("tls-cert-file")])
	shown, err := s.api.Certificate(ctx)
	if err == nil && old != nil && shown.Equal(old[0]) {
		return errors.New("the API server still shows its old certificate; kubeadm renews none without " + path.Join(s.certDir(), "ca.key"))
	}
	return err
}

// kubeletRestartMarker is there while the kubelet runs with an older certificate than the one on disk.
var kubeletRestartMarker = host.RestartMarker("kubelet-certificate")

// hasMissedRenewal holds once a certificate has less than a tenth of its time left. The kubelet renews its own before that.
func hasMissedRenewal(h *host.Host) bool {
	chain := pki.Certificates(h.Files[host.KubeletClientCertificate])
	return h.Exists(kubeletRestartMarker) || chain != nil && time.Until(chain[0].NotAfter) < chain[0].NotAfter.Sub(chain[0].NotBefore)/10
}

func (s *server) kubeletCertificateTask(h *host.Host, n *spec.Node, clusterConfig *yaml.Node) tasks.Task {
	dir := scratchDir + "-" + n.Name
	file := path.Join(path.Dir(host.KubeletClientCertificate), "kubelet-client-renewed.pem")
	issue := func(ctx context.Context) error {
		kubeconfig, err := s.host.Ask(ctx, script.Command("kubeadm", "kubeconfig", "user",
			"--config", dir+"/config.yaml", "--org", "system:nodes", "--client-name", "system:node:"+n.Name))
		if err != nil {
			return err
		}
		_, pair := kubeapi.ParseKubeconfig([]byte(kubeconfig))
		if pki.Key(pair.Key) == nil {
			return errors.New("kubeadm on " + s.host.Name + " has printed no kubeconfig")
		}
		return h.Write(host.File{Path: file, Mode: 0o600, Content: slices.Concat(pair.Cert, pair.Key)})(ctx)
	}
	task := h.Task("kubelet.certificate", "renew the kubelet's certificate, and restart it",
		h.Run(script.Touch(kubeletRestartMarker)), s.withConfig(n, clusterConfig, dir, issue),
		h.Run(script.Command("ln", "-sf", file, host.KubeletClientCertificate), script.SyncNames(host.KubeletClientCertificate),
			script.Systemctl("restart", "kubelet")))
	task.Disruptive = true
	return task
}

// awaitKubeletTask sees the new certificate in use: only the kubelet itself renews its node's lease.
func (s *server) awaitKubeletTask(h *host.Host, n *spec.Node) tasks.Task {
	api := kubeapi.Planned(s.host, s.manifest.localAddress())
	task := h.Task("kubelet.wait", "wait until the kubelet reaches the API")
	task.Verify = tasks.Sequence(func(ctx context.Context) error {
		var first string
		return h.WithLog(ctx, tasks.Until(ctx, readyTimeout, func(ctx context.Context) error {
			lease, err := kubeapi.Get[struct{ Spec struct{ RenewTime string } }](ctx, api, kubeapi.NodeLeasePath(n.Name))
			if first = cmp.Or(first, lease.Spec.RenewTime); err == nil && lease.Spec.RenewTime == first {
				return errors.New("the kubelet does not renew its node's lease")
			}
			return err
		}), script.KubeletLog())
	}, h.Remove(kubeletRestartMarker))
	return task
}
