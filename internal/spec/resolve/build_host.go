package resolve

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func (r reader) newHost(t spec.Type) *spec.Host {
	h := &spec.Host{Name: r.host, Arch: r.text("image_arch"), Address: r.text("main_ip"), Paths: r.paths()}
	h.Addresses = spec.Unique(r.list("main_ips"), r.list("main_access_ips"))
	h.Certs = h.Paths.Certs(t, r.host)
	h.Type = t
	h.Owner = r.text("etcd_owner")
	h.Group = r.text("etcd_cert_group")
	h.System = spec.System{SELinux: r.text("preinstall_selinux_state"), StopsFapolicyd: r.boolean("disable_fapolicyd")}
	if !isDNSName(r.host) && !isIP(r.host) {
		r.reject("inventory_hostname", fmt.Sprintf("the host name %q is neither a DNS name nor an IP address, "+
			"so it cannot go into certificates and file names; rename the host in the inventory", r.host))
	}
	return h
}

// Paths resolves where a host keeps things, which is all that is needed to observe it.
func (s *Source) Paths(host string) (spec.Paths, error) {
	var res results
	paths := s.reader(host, &res).paths()
	return paths, s.report(res.found).Err()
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
			r.reject("etcd_digest_checksum", "etcd_digest_checksum differs from the digest in etcd_image_tag; remove one of the two")
		}
		h.Image.Digest = digest
	}
	chosen := slices.ContainsFunc([]string{"etcd_image_repo", "etcd_image_tag", "quay_image_repo", "etcd_digest_checksum"}, r.isSet)
	running := r.running(spec.MainService)
	if !chosen && running.Version == h.Version && running.Image.Repository != "" {
		h.Image.Repository, h.Image.Tag = running.Image.Repository, running.Image.Tag
	}
	h.ImageIsAsked = chosen || r.isSet("etcd_version")
}
