package resolve

import (
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// Build resolves the cluster, with the core hosts and the given workers.
// The cluster may be used only if no finding is an error.
func (s *Source) Build(workers ...string) (*spec.Cluster, rules.Findings) {
	var res results
	c := s.build(workers, &res)
	return c, s.report(res.found)
}

func (s *Source) build(workers []string, res *results) *spec.Cluster {
	if len(s.roles.Core()) == 0 {
		const message = "the inventory has no host in the group etcd or kube_control_plane; give one with -i"
		res.found.Add(rules.NewFinding("no-hosts", deprecations.Error, "etcd", nil, message))
		return nil
	}
	first := s.reader(s.roles.first(), res)
	c := &spec.Cluster{Type: spec.Type(first.text("etcd_deployment_type")), Hosts: map[string]*spec.Host{}}
	permanent := s.roles.permanent(c.Type)
	members := slices.Concat(permanent, without(s.roles.Bootstrap, permanent))

	schedulable := setOf(s.inv.Group("kube_node"))
	for _, name := range slices.Concat(s.roles.Core(), workers) {
		r := s.reader(name, res)
		h := r.newHost(c.Type)
		isMember := slices.Contains(members, name)
		if isMember {
			r.readEtcdHost(h)
		}
		hasStaticPod := isMember && c.Type == spec.TypeKubeadm
		if r.inKubernetes() || hasStaticPod {
			h.Node = r.node()
			h.Node.Schedulable = schedulable[name]
		}
		c.Hosts[name] = h
	}
	for _, service := range s.services(res) {
		etcd := &spec.Etcd{Service: service}
		for _, name := range members {
			m := s.reader(name, res).member(service, c.Hosts[name])
			m.Bootstrap = !slices.Contains(permanent, name)
			etcd.Members = append(etcd.Members, m)
		}
		c.Etcd = append(c.Etcd, etcd)
	}
	c.PKI = first.pki()
	c.Label = first.text("etcdspray_cluster_label")
	c.Login = first.login()
	if len(s.roles.ControlPlane) > 0 {
		r := s.reader(s.roles.ControlPlane[0], res)
		c.Kubernetes = r.kubernetes(c)
		c.PKI.Workers = c.Type != spec.TypeKubeadm && r.pluginNeedsEtcd()
	}
	c.Unknown = unknownValues(s.report(res.unknown))
	return c
}

func unknownValues(found rules.Findings) []spec.UnknownValue {
	var values []spec.UnknownValue
	for _, f := range found {
		values = append(values, spec.UnknownValue{Name: f.Name, Hosts: f.Hosts, IsDefault: f.File == "", Message: rules.Describe(f)})
	}
	return values
}

func (s *Source) services(res *results) []spec.Service {
	for _, host := range s.roles.Core() {
		if s.reader(host, res).boolean("etcd_events_cluster_enabled") {
			return spec.Services
		}
	}
	return []spec.Service{spec.MainService}
}

func (r reader) login() spec.Login {
	login := spec.Login{User: r.text("etcdspray_etcd_user"), Password: r.text("etcdspray_etcd_password")}
	r.secrets.add(login.Password)
	if login.User == "" && login.Password != "" {
		r.reject("etcdspray_etcd_password", "etcdspray_etcd_password is set without a user; set etcdspray_etcd_user too")
	}
	return login
}

func (r reader) pki() spec.PKI {
	return spec.PKI{
		Managed:  r.text("cert_management") != "none",
		KeyBits:  r.number("certificates_key_size"),
		Validity: time.Duration(r.number("certificates_duration")) * 24 * time.Hour,
	}
}

func (r reader) pluginNeedsEtcd() bool {
	switch r.text("kube_network_plugin") {
	case "flannel", "canal", "cilium":
		return true
	case "calico":
		return r.text("calico_datastore") == "etcd"
	}
	return false
}
