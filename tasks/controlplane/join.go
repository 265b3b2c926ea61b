package controlplane

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

const (
	joinConfig = "/run/etcdspray/kubeadm-join.yaml"
	// discoveryFile holds the token, so it is on a file system that a reboot clears. With it, kubeadm
	// need not wait for the controller manager to sign the ConfigMap cluster-info.
	discoveryFile = "/run/etcdspray/discovery.yaml"
)

func (k *kubeadmRun) planJoins(newcomers []*host.Host) (tasks.Plan, error) {
	if len(newcomers) == 0 {
		return nil, nil
	}
	var joins []tasks.Task
	for _, h := range newcomers {
		task, err := k.joinTask(h)
		if err != nil {
			return nil, err
		}
		task.Finally = h.Remove(joinConfig, discoveryFile)
		joins = append(joins, task)
	}
	createToken := k.via.Task("kubeadm.create-token", "create a join token", k.createToken)
	createToken.Finally = k.deleteToken

	var plan tasks.Plan
	plan.Add(createToken)
	plan.Add(joins...)
	plan.Add(k.via.Task("kubeadm.delete-token", "delete the join token", k.deleteToken))
	return plan, nil
}

// createToken gets all that a join takes from a control plane. It stays in memory.
func (k *kubeadmRun) createToken(ctx context.Context) error {
	var err error
	if k.keys, err = readKeys(ctx, k.via, k.want.Hosts[k.via.Name].Paths.KubeCerts); err != nil {
		return err
	}
	if k.componentFiles, err = readComponentFiles(ctx, k.via); err != nil {
		return err
	}
	if len(pki.Certificates([]byte(k.keys["ca.crt"]))) == 0 {
		return errors.New("ca.crt holds no certificate")
	}
	k.token, err = k.via.Ask(ctx, script.KubeadmToken(k.via.Paths.AdminConfig(), "create", "--ttl", "1h", "--description", "etcdspray"))
	return err
}

// deleteToken names the token by its public half.
func (k *kubeadmRun) deleteToken(ctx context.Context) error {
	id, _, _ := strings.Cut(k.token, ".")
	if id == "" {
		return nil
	}
	if err := k.via.Run(script.KubeadmToken(k.via.Paths.AdminConfig(), "delete", id))(ctx); err != nil {
		return err
	}
	k.token = ""
	return nil
}

func (k *kubeadmRun) joinTask(h *host.Host) (tasks.Task, error) {
	begin := tasks.Sequence(k.writeJoinFiles(h), k.preflight(h, "join", joinConfig))
	s := k.serverOn(h)
	if s == nil {
		return k.workerTask(h, begin), nil
	}
	skip := append(etcdJoinPhases(k.want.Hosts[h.Name].Node.Version), "control-plane-prepare", kubeletStart)
	return k.controlPlaneTask("kubeadm.join-control-plane", "join the control plane", h,
		begin,
		k.kubeadm(h, "join", "phase", "control-plane-prepare", "all", "--config", joinConfig),
		k.wireNewcomer(s),
		k.startKubelet(s),
		sparingEtcd(h, k.join(h, skip...)),
		s.awaitFirstStart)
}

const kubeletStart = "kubelet-start"

// hasKubeletJoined holds after a join that was cut short. kubeadm would then take the host's own node for another of the same name.
func hasKubeletJoined(h *host.Host) bool {
	return h.NodeName() != "" && h.Exists(host.KubeletClientCertificate)
}

// startKubelet restarts it once the host's API server is ready. From 1.33 on, the kubelet asks that server for its certificate
// and its node, and has by then been refused so often that it waits for up to half a minute before it tries again.
func (k *kubeadmRun) startKubelet(s *server) tasks.Action {
	h := s.host
	if hasKubeletJoined(h) || slices.Contains(k.want.Kubernetes.SkipJoinPhases, kubeletStart) {
		return nil
	}
	return tasks.Sequence(
		k.kubeadm(h, "join", "phase", kubeletStart, "--config", joinConfig),
		s.awaitFirstStart,
		h.Run(script.Systemctl("restart", "kubelet")))
}

func (k *kubeadmRun) writeJoinFiles(h *host.Host) tasks.Action {
	wanted := k.want.Hosts[h.Name]
	return func(ctx context.Context) error {
		join := templates.Join{DiscoveryFile: discoveryFile, ControlPlane: k.serverOn(h) != nil}
		files := []host.File{
			{Path: joinConfig, Mode: 0o600, Content: templates.JoinConfig(k.want.Kubernetes, wanted, join)},
			{Path: discoveryFile, Mode: 0o600, Content: templates.Discovery(k.endpoint, []byte(k.keys["ca.crt"]), k.token)},
		}
		if join.ControlPlane {
			files = slices.Concat(files, keyFiles(wanted.Paths.KubeCerts, k.keys), k.componentFiles)
		}
		return h.Write(files...)(ctx)
	}
}

func (k *kubeadmRun) join(h *host.Host, skip ...string) tasks.Action {
	skip = spec.Unique([]string{"preflight"}, skip, k.want.Kubernetes.SkipJoinPhases)
	return k.kubeadm(h, "join", "--config", joinConfig, "--skip-phases="+strings.Join(skip, ","))
}

// etcdJoinPhases lists the phases of kubeadm join that would add an etcd member. kubeadm refuses a name that it does not know,
// and --help hides some that it does. These are from its source, cmd/kubeadm/app/cmd/phases/join, at 1.26 and from 1.30 to 1.36.
func etcdJoinPhases(v spec.Version) []string {
	phases := []string{"check-etcd"}
	if v.AtLeast(1, 31, 0) {
		phases = append(phases, "etcd-join")
	}
	if !v.AtLeast(1, 36, 0) {
		phases = append(phases, "control-plane-join/etcd")
	}
	return phases
}

// wireNewcomer gives the server its own client certificate, where kubeadm has put the one that the ConfigMap names.
func (k *kubeadmRun) wireNewcomer(s *server) tasks.Action {
	return func(ctx context.Context) error {
		found, m, err := s.readAgain(ctx)
		if err != nil {
			return err
		}
		certs := k.want.Hosts[s.host.Name].Certs
		w := k.wiringOf(s, m.wiring(), k.storage)
		w.ca, w.client = certs.ClientCA, certs.Client
		if m, err = m.wired(w); err != nil {
			return err
		}
		return s.host.Write(found.Changed(host.File{Path: s.pod.Manifest(), Mode: 0o600, Content: m.content})...)(ctx)
	}
}

// readAgain reads what kubeadm has written since the host was observed.
func (s *server) readAgain(ctx context.Context) (host.Snapshot, *manifest, error) {
	found, err := s.host.Query(ctx, host.Query{Files: []string{s.pod.Manifest(), s.host.Paths.AdminConfig()}})
	if err != nil {
		return found, nil, err
	}
	m, err := parseManifest(found.Files[s.pod.Manifest()])
	return found, m, err
}

func (s *server) awaitFirstStart(ctx context.Context) error {
	found, m, err := s.readAgain(ctx)
	if err != nil {
		return err
	}
	api := kubeapi.New(s.host, m.localAddress(), found.Files[s.host.Paths.AdminConfig()])
	return s.host.WithLog(ctx, tasks.Until(ctx, readyTimeout, api.Ready), s.pod.Log())
}
