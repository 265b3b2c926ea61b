package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// systemDirectories belong to the operating system or to other programs, and so does every directory above them.
var systemDirectories = strings.Fields(`
	/bin /boot /dev/shm /etc/default /etc/pki/tls /etc/ssh /etc/ssl/certs /etc/ssl/private /etc/systemd/system /home /lib /lib32 /lib64
	/media /mnt /opt /root /run /sbin /snap /srv /tmp /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/sbin /usr/share /usr/src
	/usr/local/bin /usr/local/etc /usr/local/lib /usr/local/sbin /usr/local/share /usr/local/src
	/var/backups /var/cache /var/local /var/lock /var/log /var/mail /var/opt /var/run /var/spool /var/tmp
	/etc/cni /etc/containerd /etc/docker /opt/cni/bin
	/var/lib/apt /var/lib/cni /var/lib/containerd /var/lib/containers /var/lib/docker /var/lib/dpkg /var/lib/kubelet /var/lib/rpm
	/var/lib/systemd ` + spec.StateDir)

// containsPath reports whether dir is inner, or is above it.
func containsPath(dir, inner string) bool {
	return dir != "" && inner != "" && strings.HasPrefix(inner+"/", dir+"/")
}

func isSystemDirectory(dir string) bool {
	return containsPath("/proc", dir) || containsPath("/sys", dir) ||
		slices.ContainsFunc(systemDirectories, func(system string) bool { return containsPath(dir, system) })
}

// usedDirectory is a directory of a host, with its variable and then those that its default is made from.
type usedDirectory struct {
	path      string
	variables []string
}

func (d usedDirectory) String() string { return d.variables[0] + " (" + d.path + ")" }

func directoryAt(path string, variables ...string) usedDirectory {
	return usedDirectory{path, variables}
}

// checkDirectories makes sure that what is closed to other users, or moved aside as a whole, holds nothing else.
func (r reader) checkDirectories(c *spec.Cluster) {
	h := c.Hosts[r.host]
	private, others := r.directories(c, h)
	for _, dir := range private {
		if isSystemDirectory(dir.path) {
			r.reportAtFirstSet("shared-directory", fmt.Sprintf("%s is a system directory, and %s", dir, becomesPrivate), dir.variables...)
			continue
		}
		inside := func(other usedDirectory) bool {
			// The rule shared-data-dir keeps the two data directories apart.
			bothData := strings.HasSuffix(dir.variables[0], "data_dir") && strings.HasSuffix(other.variables[0], "data_dir")
			return other.variables[0] != dir.variables[0] && !bothData && containsPath(dir.path, other.path)
		}
		all := slices.Concat(others, private)
		if i := slices.IndexFunc(all, inside); i >= 0 {
			message := fmt.Sprintf("%s contains %s, and %s", dir, all[i], becomesPrivate)
			r.reportAtFirstSet("shared-directory", message, slices.Concat(dir.variables, all[i].variables)...)
		}
	}
	r.checkResetDirectories(c, h)
}

// checkResetDirectories keeps reset from moving a system directory aside.
func (r reader) checkResetDirectories(c *spec.Cluster, h *spec.Host) {
	var movedAside []usedDirectory
	if h.Node != nil {
		movedAside = append(movedAside, directoryAt(h.Paths.KubeConfig, "kube_config_dir"))
	}
	if c.Type == spec.TypeKubeadm { // Reset also clears what another type may have left.
		movedAside = append(movedAside, directoryAt(h.Paths.EtcdCerts, "etcd_cert_dir", "etcd_config_dir"))
	}
	for _, dir := range movedAside {
		if isSystemDirectory(dir.path) {
			message := fmt.Sprintf("%s is a system directory, and reset would move it aside; use a dedicated directory", dir)
			r.reportAtFirstSet("shared-directory", message, dir.variables...)
		}
	}
}

const becomesPrivate = "etcdspray would give it mode 0700; use a dedicated directory"

// directories lists those of a host that are etcd's alone, and the others that it uses.
func (r reader) directories(c *spec.Cluster, h *spec.Host) (private, others []usedDirectory) {
	p := h.Paths
	isMember := c.Main().Member(h.Name) != nil
	others = []usedDirectory{directoryAt(p.Bin, "bin_dir")}
	if isMember {
		for _, etcd := range c.Etcd {
			private = append(private, directoryAt(p.Data[etcd.Name], etcd.Variable("data_dir")))
		}
		others = append(others, directoryAt(p.Backups, "etcd_backup_prefix"))
		others = append(others, directoryAt(p.BackupDir(spec.MainService), "etcd_backup_prefix"))
	}
	if c.Type == spec.TypeKubeadm && isMember {
		others = append(others, directoryAt(h.Certs.Dir, "kube_cert_dir", "kube_config_dir"))
	}
	if c.Type != spec.TypeKubeadm && (isMember || c.PKI.Workers || slices.Contains(r.roles.ControlPlane, h.Name)) {
		private = append(private, directoryAt(p.EtcdCerts, "etcd_cert_dir", "etcd_config_dir"))
	}
	if c.Type == spec.TypeDocker && isMember {
		others = append(others, directoryAt(p.DockerBin, "docker_bin_dir"))
	}
	if h.Node != nil {
		others = append(others,
			directoryAt(p.KubeConfig, "kube_config_dir"), directoryAt(p.KubeCerts, "kube_cert_dir", "kube_config_dir"),
			directoryAt(p.KubeManifests, "kube_manifest_dir", "kube_config_dir"),
			directoryAt(h.Node.Containerd.Root, "containerd_storage_dir"), directoryAt(h.Node.Containerd.State, "containerd_state_dir"))
	}
	return private, others
}
