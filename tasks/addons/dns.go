package addons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

func isDNS(m kubeapi.Metadata) bool { return m.Labels["k8s-app"] == "kube-dns" || m.Name == "coredns" }

func (s *State) coreDNS() (kubeapi.Workload, bool) {
	for _, d := range ours(s.deployments) {
		if d.Metadata.Name == "coredns" {
			return d, true
		}
	}
	return kubeapi.Workload{}, false
}

// dnsService is the name of ours, or "".
func (s *State) dnsService() string {
	for _, service := range s.services {
		if isDNS(service.Metadata) && service.Metadata.IsOurs() {
			return service.Metadata.Name
		}
	}
	return ""
}

func (s *State) hasDNS() bool {
	_, deployed := s.coreDNS()
	return s.dns.finished && deployed && s.dnsService() != "" && s.corefile.Metadata.Name != ""
}

func (s *State) lacksDNS(d *spec.DNS) bool { return !s.hasDNS() || len(s.dns.changed(d.Variables)) > 0 }

// foreignDNS says what shows that somebody else has installed one, or is "". Beside ours, a Service for its metrics is no such thing.
func (s *State) foreignDNS(d *spec.DNS) string {
	for _, w := range slices.Concat(s.deployments, s.daemonSets) {
		if isDNS(w.Metadata) && !w.Metadata.IsOurs() {
			return w.Metadata.String()
		}
	}
	for _, service := range s.services {
		isInTheWay := service.Spec.ClusterIP == d.Address || service.Metadata.Name == d.ServiceName
		if isInTheWay && !service.Metadata.IsOurs() {
			return "the Service " + service.Metadata.String()
		}
	}
	if m := s.corefile.Metadata; m.Name != "" && !m.IsOurs() && s.dns.variables == nil {
		return "the ConfigMap " + m.String()
	}
	return ""
}

func saysOnlyThatDNSRuns(variable string) bool {
	return slices.Contains([]string{"dns_mode", "deploy_coredns", "skydns_server"}, variable)
}

func dnsImages(n *spec.Node) []spec.Image { return n.DNSImages }

func (p *planner) planDNS() {
	if p.want.Kubernetes.DNS == nil || !p.DNS {
		return
	}
	d := *p.want.Kubernetes.DNS
	if foreign := p.foreignDNS(&d); foreign != "" {
		names := slices.DeleteFunc(record{}.changed(d.Variables), saysOnlyThatDNSRuns)
		p.differs("etcdspray does not touch a DNS that it has not installed", foreign, names...)
		return
	}
	if name := p.dnsService(); name != "" && name != d.ServiceName {
		p.differs("a Service keeps its name", "CoreDNS's, which is "+name, "coredns_svc_name")
		d.ServiceName = name
	}
	if !p.lacksDNS(&d) {
		p.takeFromBundle("CoreDNS's image", p.NewNodes, dnsImages)
		return
	}
	if p.mayInstall("CoreDNS") && p.takeFromBundle("CoreDNS", p.Nodes, dnsImages) {
		p.planInstallDNS(&d)
	}
}

func (p *planner) planInstallDNS(d *spec.DNS) {
	h := p.API.Host
	i := &installation{api: p.API, name: dnsRecord, variables: d.Variables, objects: templates.CoreDNS(d)}
	task := h.Task("dns.install", "install CoreDNS", i.apply)
	task.Diff = p.dns.diff(dnsRecord, d.Variables)
	if p.hasDNS() {
		p.differs("", "CoreDNS", p.dns.changed(d.Variables)...)
		task.Name, task.Disruptive = "update CoreDNS", true
	}
	if !p.change.HasNetwork {
		task.Verify = finish(p.API, dnsRecord)
		p.installs = append(p.installs, task)
		return
	}
	wait := h.Task("dns.wait", "wait until DNS answers at "+d.Address)
	check := func(ctx context.Context) ([]kubeapi.Pod, error) { return checkDNS(ctx, p.API, d) }
	wait.Verify = tasks.Sequence(await(p.API, check), finish(p.API, dnsRecord))
	if p.hasDNS() {
		task.Do, task.Verify, task.Undo = tasks.Sequence(i.save, i.apply), wait.Verify, i.undo(await(p.API, check))
		p.updates = append(p.updates, task)
		return
	}
	p.installs = append(p.installs, task, wait)
}

func checkDNS(ctx context.Context, api *kubeapi.Client, d *spec.DNS) ([]kubeapi.Pod, error) {
	deployment, err := kubeapi.Get[kubeapi.Workload](ctx, api, deploymentsPath+"/coredns")
	if err != nil {
		return nil, err
	}
	status := deployment.Status
	isCurrent := status.ObservedGeneration >= deployment.Metadata.Generation && status.UpdatedReplicas == status.Replicas
	if !isCurrent || status.ReadyReplicas < deployment.Spec.Replicas {
		pods, err := podsOf(ctx, api, deployment)
		return pods, cmp.Or(err, errors.New("CoreDNS is not up"))
	}
	if err := checkOldPodsStopped(ctx, api, deployment); err != nil {
		return nil, err
	}
	return nil, lookUp(ctx, api.Host, d)
}

// checkOldPodsStopped is needed since a Deployment's status does not count a terminating pod, which answers for some seconds more.
// One on a dead node terminates for ever, but is not ready.
func checkOldPodsStopped(ctx context.Context, api *kubeapi.Client, deployment kubeapi.Workload) error {
	pods, err := allPodsOf(ctx, api, deployment)
	for _, pod := range pods {
		if isTerminating(pod) && !isUnready(pod) {
			return fmt.Errorf("the old pod %s on %s still answers with the earlier settings", pod.Metadata, pod.Spec.NodeName)
		}
	}
	return err
}

// lookUp asks for the API's Service from a node, as a pod would. It goes by TCP, which is all that SSH carries.
func lookUp(ctx context.Context, h *host.Host, d *spec.DNS) error {
	ctx, cancel := context.WithTimeout(ctx, kubeapi.LookTimeout)
	defer cancel()
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		conn, err := h.Conn.DialContext(ctx, "tcp", spec.HostPort(d.Address, 53))
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}}
	name := "kubernetes.default.svc." + d.Domain + "."
	_, err := resolver.LookupNetIP(ctx, "ip", name)
	// The error would name the controller's own name server.
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("CoreDNS is up, yet %s does not answer for %s; check kube-proxy and the firewall: %s",
			d.Address, name, failure.Err)
	}
	return err
}
