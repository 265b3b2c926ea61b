package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// joinConfig holds the token, so it is on a file system that a reboot clears.
const joinConfig = "/run/etcdspray/kubeadm-join.yaml"

// growth is one round of kubeadm init and join.
type growth struct {
	*Planner
	storage  spec.Storage
	sponsor  *host.Host
	endpoint string

	// invite fills these in while the plan runs.
	token, caHash string
	keys          map[string]string
}

// Config renders a control plane's kubeadm configuration, as it is for a new cluster.
func Config(want *spec.Cluster, h *spec.Host) ([]byte, error) {
	p := (&State{}).NewPlanner(want)
	endpoint := want.Kubernetes.LoadBalancer
	if endpoint == "" {
		endpoint = want.Kubernetes.ControlPlane[0].Node.APIEndpoint()
	}
	return p.config(h, endpoint, want.Expected())
}

func (p *Planner) config(h *spec.Host, endpoint string, storage spec.Storage) ([]byte, error) {
	return p.configEdit(h, storage).apply(templates.KubeadmConfig(p.want.Kubernetes, h, endpoint))
}

// controlPlaneTask writes the configuration, links kubeadm's usual certificate directory to Kubespray's, and goes on.
func (g *growth) controlPlaneTask(name string, h *host.Host, then ...tasks.Action) (tasks.Task, error) {
	wanted := g.want.Hosts[h.Name]
	config, err := g.config(wanted, g.endpoint, g.storage)
	link := h.Run(host.Sh("mkdir -p %[1]s; [ -e %[2]s ] || ln -sfn %[1]s %[2]s", wanted.Paths.KubeCerts, path.Join(wanted.Paths.KubeConfig, "pki")))
	task := h.WriteTask(name, []host.File{{Path: h.Paths.KubeadmConfig(), Mode: 0o640, Content: config}}, link, tasks.Sequence(then...))
	task.Diff = host.Snapshot{}.Diff(host.File{Path: h.Paths.KubeadmConfig(), Content: config})
	return task, err
}

func (g *growth) initTask() (tasks.Task, error) {
	h := g.sponsor
	config := h.Paths.KubeadmConfig()
	skip := slices.Concat([]string{"preflight", "etcd"}, g.want.Kubernetes.SkipInitPhases)
	return g.controlPlaneTask("found the control plane", h,
		g.preflight(h, "init", config),
		sparingEtcd(h, g.kubeadm(h, host.Words("init", "--config", config, "--skip-token-print", "--skip-phases="+strings.Join(skip, ",")))),
		h.Remove(unfinishedMarker))
}

// kubeadm shows the kubelet's log on failure, since that is where most causes are.
func (g *growth) kubeadm(h *host.Host, args string) tasks.Action {
	seconds := strconv.Itoa(int(g.want.Kubernetes.Timeout.Seconds()))
	return func(ctx context.Context) error {
		err := h.Run(host.WithProxy(g.want.Kubernetes.Proxy) + "timeout " + seconds + " kubeadm " + args + " >/dev/null")(ctx)
		return h.WithLog(ctx, err, "journalctl -u kubelet --since -5min -n 100 -o cat --no-pager -q")
	}
}

// preflight runs once: after it, the host has the very files and ports that it objects to.
func (g *growth) preflight(h *host.Host, command, config string) tasks.Action {
	if h.Exists(unfinishedMarker) {
		return nil
	}
	wanted := g.want.Hosts[h.Name]
	ignored := wanted.Node.IgnoredChecks
	if m := g.want.Main().Member(h.Name); m != nil && wanted.Type == spec.TypeKubeadm && !slices.Contains(ignored, "all") {
		dashed := func(file string) string { return strings.ReplaceAll(file, "/", "-") }
		ignored = append(slices.Clone(ignored), "Port-2379", "Port-2380", "DirAvailable-"+dashed(m.DataDir),
			"FileAvailable-"+dashed(h.Paths.Manifest("etcd")), "DirAvailable-"+dashed(h.Paths.KubeManifests))
	}
	args := []string{"kubeadm", command, "phase", "preflight", "--config", config}
	if len(ignored) > 0 {
		args = append(args, "--ignore-preflight-errors="+strings.Join(ignored, ","))
	}
	return h.Run(host.WithProxy(g.want.Kubernetes.Proxy) + "timeout 600 " + host.Words(args...) + ">/dev/null\n" + host.Touch(unfinishedMarker))
}

// invite gets what a join takes from the sponsor. It stays in memory.
func (g *growth) invite(ctx context.Context) error {
	var err error
	if g.keys, err = readKeys(ctx, g.sponsor, g.want.Hosts[g.sponsor.Name].Paths.KubeCerts); err != nil {
		return err
	}
	cas := pki.Certificates([]byte(g.keys["ca.crt"]))
	if len(cas) == 0 {
		return errors.New("ca.crt holds no certificate")
	}
	g.caHash = fmt.Sprintf("sha256:%x", sha256.Sum256(cas[0].RawSubjectPublicKeyInfo))
	g.token, err = g.sponsor.Ask(ctx, g.tokenCommand("create --ttl 1h --description etcdspray"))
	return err
}

func (g *growth) tokenCommand(args string) string {
	return host.Sh("timeout 90 kubeadm token --kubeconfig %s ", g.sponsor.Paths.AdminConfig()) + args
}

// deleteToken names the token by its public half.
func (g *growth) deleteToken(ctx context.Context) error {
	id, _, _ := strings.Cut(g.token, ".")
	if id == "" {
		return nil
	}
	if err := g.sponsor.Run(g.tokenCommand(host.Sh("delete %s", id)))(ctx); err != nil {
		return err
	}
	g.token = ""
	return nil
}

func (g *growth) joinTask(h *host.Host) (tasks.Task, error) {
	s := g.server(h)
	wanted := g.want.Hosts[h.Name]
	deliver := func(ctx context.Context) error {
		join := templates.Join{Endpoint: g.endpoint, Token: g.token, CAHash: g.caHash, ControlPlane: s != nil}
		files := []host.File{{Path: joinConfig, Mode: 0o600, Content: templates.JoinConfig(g.want.Kubernetes, wanted, join)}}
		if s != nil {
			files = append(files, keyFiles(wanted.Paths.KubeCerts, g.keys)...)
		}
		return h.Write(files...)(ctx)
	}
	join := func(skip ...string) tasks.Action {
		skip = slices.Concat([]string{"preflight"}, skip, g.want.Kubernetes.SkipJoinPhases)
		return g.kubeadm(h, host.Words("join", "--config", joinConfig, "--skip-phases="+strings.Join(skip, ",")))
	}
	if s == nil {
		return h.Task("join the cluster", g.joining(h, deliver, join())), nil
	}
	return g.controlPlaneTask("join the control plane", h, g.joining(h, deliver,
		g.kubeadm(h, host.Words("join", "phase", "control-plane-prepare", "all", "--config", joinConfig)),
		func(ctx context.Context) error { return g.wireNewcomer(ctx, s) },
		sparingEtcd(h, join(append(etcdJoinPhases(wanted.Node.Version), "control-plane-prepare")...)),
		func(ctx context.Context) error { return awaitNewcomer(ctx, s) }))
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

// sparingEtcd fails if kubeadm has written etcd's manifest after all, and first puts back what was there.
func sparingEtcd(h *host.Host, kubeadm tasks.Action) tasks.Action {
	manifest := h.Paths.Manifest(spec.MainService.Name)
	return func(ctx context.Context) error {
		before, err := h.Query(ctx, host.Query{Files: []string{manifest}})
		if err != nil {
			return err
		}
		failure := kubeadm(ctx)
		ctx = context.WithoutCancel(ctx)
		after, err := h.Query(ctx, host.Query{Files: []string{manifest}})
		if err != nil || bytes.Equal(after.Files[manifest], before.Files[manifest]) {
			return cmp.Or(failure, err)
		}
		undo := h.Remove(manifest)
		if before.Exists(manifest) {
			undo = h.Write(host.File{Path: manifest, Mode: 0o600, Content: before.Files[manifest]})
		}
		return errors.Join(failure, undo(ctx), fmt.Errorf("kubeadm changed %s, which is put back as it was; "+
			"add the phase that did so to kubeadm_join_phases_skip or kubeadm_init_phases_skip", manifest))
	}
}

// joining wraps the steps of a join, and takes the token off the host however they end.
func (g *growth) joining(h *host.Host, deliver tasks.Action, steps ...tasks.Action) tasks.Action {
	return func(ctx context.Context) error {
		err := tasks.Sequence(deliver, g.preflight(h, "join", joinConfig), tasks.Sequence(steps...), h.Remove(unfinishedMarker))(ctx)
		return errors.Join(err, h.Remove(joinConfig)(context.WithoutCancel(ctx)))
	}
}

// wireNewcomer gives the server its own client certificate, where kubeadm has put the one that the ConfigMap names.
func (g *growth) wireNewcomer(ctx context.Context, s *server) error {
	m, err := s.currentManifest(ctx)
	if err != nil {
		return err
	}
	w, certs := g.wiringOf(s, m.wiring(), g.storage), g.want.Hosts[s.host.Name].Certs
	w.ca, w.client = certs.ClientCA, certs.Client
	if m, err = m.wired(w); err != nil {
		return err
	}
	return s.host.Write(s.host.Changed(host.File{Path: s.pod.Manifest(), Mode: 0o600, Content: m.content})...)(ctx)
}

func (s *server) currentManifest(ctx context.Context) (*manifest, error) {
	if err := s.host.Look(ctx, host.Query{Files: []string{s.pod.Manifest(), s.host.Paths.AdminConfig()}}); err != nil {
		return nil, err
	}
	return parseManifest(s.host.Files[s.pod.Manifest()])
}

func awaitNewcomer(ctx context.Context, s *server) error {
	m, err := s.currentManifest(ctx)
	if err != nil {
		return err
	}
	return s.host.WithLog(ctx, tasks.Until(ctx, readyPatience, newAPIClient(s.host, m).ready), s.pod.LogScript())
}
