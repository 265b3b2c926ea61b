package resolve

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// Build resolves the cluster, with the core hosts and the given workers.
// The cluster may be used only if no finding is an error.
func (s *Source) Build(workers ...string) (*spec.Cluster, rules.Findings) {
	var n notes
	c := s.build(workers, &n)
	return c, s.report(n.found)
}

func (s *Source) build(workers []string, n *notes) *spec.Cluster {
	if len(s.roles.Core()) == 0 {
		n.found.Add(rules.NewFinding("no-hosts", deprecations.Error, "etcd", nil,
			"the inventory has no host in the group etcd or kube_control_plane; give one with -i"))
		return nil
	}
	first := s.reader(s.roles.first(), n)
	c := &spec.Cluster{Type: spec.Type(first.text("etcd_deployment_type")), Hosts: map[string]*spec.Host{}}
	permanent := s.roles.permanent(c.Type)
	members := slices.Concat(permanent, without(s.roles.Bootstrap, permanent))

	schedulable := setOf(s.inv.Group("kube_node"))
	for _, name := range slices.Concat(s.roles.Core(), workers) {
		r, isMember := s.reader(name, n), slices.Contains(members, name)
		h := r.newHost(c.Type)
		if isMember {
			r.readEtcdHost(h)
		}
		if isNode := schedulable[name] || slices.Contains(s.roles.ControlPlane, name); isNode || isMember && c.Type == spec.TypeKubeadm {
			h.Node = r.node(isNode)
			h.Node.Schedulable = schedulable[name]
		}
		c.Hosts[name] = h
	}
	for _, service := range s.services(n) {
		etcd := &spec.Etcd{Service: service}
		for _, name := range members {
			m := s.reader(name, n).member(service, c.Hosts[name])
			m.Bootstrap = !slices.Contains(permanent, name)
			etcd.Members = append(etcd.Members, m)
		}
		c.Etcd = append(c.Etcd, etcd)
	}
	c.PKI, c.Label, c.Login = first.pki(), first.text("etcdspray_cluster_label"), first.login()
	if len(s.roles.ControlPlane) > 0 {
		r := s.reader(s.roles.ControlPlane[0], n)
		c.Kubernetes = r.kubernetes(c)
		c.PKI.Workers = c.Type != spec.TypeKubeadm && r.pluginNeedsEtcd()
	}
	for _, f := range s.report(n.unknown) {
		c.Unknown = append(c.Unknown, spec.UnknownValue{Name: f.Name, Hosts: f.Hosts, IsDefault: f.File == "", Message: rules.Describe(f)})
	}
	return c
}

func (s *Source) services(n *notes) []spec.Service {
	for _, host := range s.roles.Core() {
		if s.reader(host, n).flag("etcd_events_cluster_enabled") {
			return spec.Services
		}
	}
	return []spec.Service{spec.MainService}
}

func (r reader) newHost(t spec.Type) *spec.Host {
	h := &spec.Host{Name: r.host, Arch: r.text("image_arch"), Address: r.text("main_ip"), Paths: r.paths()}
	h.Addresses = spec.Unique(r.list("main_ips"), r.list("main_access_ips"))
	h.Certs = h.Paths.Certs(t, r.host)
	h.Type, h.Owner, h.Group = t, r.text("etcd_owner"), r.text("etcd_cert_group")
	if !isDNSName(r.host) && !isIP(r.host) {
		r.reject("inventory_hostname", "the host name "+strconv.Quote(r.host)+" goes into file names and certificates, so it must be a DNS name or an address")
	}
	return h
}

func (r reader) readEtcdHost(h *spec.Host) {
	h.Version = r.version("etcd_version")
	h.Archive = r.file("etcd")
	for _, name := range []string{"etcd_cert_alt_names", "etcd_cert_alt_ips"} {
		h.AltNames = spec.Unique(h.AltNames, r.list(name))
		if r.isSet(name) {
			h.AskedNames = spec.Unique(h.AskedNames, r.list(name))
		}
	}
	h.Backup = spec.Backup{Keep: r.number("etcd_backup_retention_count"), Hook: r.text("etcd_backup_hook")}
	if schedule := r.text("etcd_backup_schedule"); schedule != "" {
		h.Backup.Schedule = schedule
		h.Backup.Calendar, _ = spec.Calendar(schedule)
	}
	if h.Type != spec.TypeHost {
		r.readEtcdImage(h)
	}
	if h.Type == spec.TypeDocker {
		h.Limits = spec.DockerLimits{
			MemoryBytes: read[int64](r, "etcd_memory_limit"),
			CPUShares:   cpuShares(r.text("etcd_cpu_limit")),
			BlkioWeight: r.number("etcd_blkio_weight"),
		}
	}
}

func cpuShares(limit string) int {
	shares, err := strconv.Atoi(strings.TrimSuffix(limit, "m"))
	if err != nil {
		return 0
	}
	return shares
}

func (r reader) readEtcdImage(h *spec.Host) {
	h.Image = r.image(r.text("etcd_image_repo"), r.text("etcd_image_tag"))
	if digest := r.text("etcd_digest_checksum"); digest != "" {
		digest = "sha256:" + strings.TrimPrefix(digest, "sha256:")
		if h.Image.Digest != "" && h.Image.Digest != digest {
			r.reject("etcd_digest_checksum", "etcd_digest_checksum is not the digest in etcd_image_tag; remove one of the two")
		}
		h.Image.Digest = digest
	}
	chosen := slices.ContainsFunc([]string{"etcd_image_repo", "etcd_image_tag", "quay_image_repo", "etcd_digest_checksum"}, r.isSet)
	if running := r.running(spec.MainService); !chosen && running.Version == h.Version && running.Image.Repository != "" {
		h.Image.Repository, h.Image.Tag = running.Image.Repository, running.Image.Tag
	}
	h.ImageIsAsked = chosen || r.isSet("etcd_version")
}

func (r reader) login() spec.Login {
	login := spec.Login{User: r.text("etcdspray_etcd_user"), Password: r.text("etcdspray_etcd_password")}
	r.secrets.add(login.Password)
	if login.User == "" && login.Password != "" {
		r.reject("etcdspray_etcd_password", "etcdspray_etcd_password is set, so etcdspray_etcd_user must name its user")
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

// Paths resolves where a host keeps things, which is all that looking at it takes.
func (s *Source) Paths(host string) (spec.Paths, error) {
	var n notes
	paths := s.reader(host, &n).paths()
	return paths, s.report(n.found).Err()
}

func (r reader) paths() spec.Paths {
	p := spec.Paths{
		Bin:            r.text("bin_dir"),
		DockerBin:      r.text("docker_bin_dir"),
		EtcdCerts:      r.text("etcd_cert_dir"),
		KubeConfig:     r.text("kube_config_dir"),
		KubeCerts:      r.text("kube_cert_dir"),
		KubeManifests:  r.text("kube_manifest_dir"),
		Backups:        r.text("etcd_backup_prefix"),
		Data:           map[string]string{},
		ClientCAFile:   r.text("kube_etcd_cacert_file"),
		ClientCertFile: r.text("kube_etcd_cert_file"),
		ClientKeyFile:  r.text("kube_etcd_key_file"),
	}
	for _, service := range spec.Services {
		p.Data[service.Name] = r.text(service.Variable("data_dir"))
	}
	return p
}
