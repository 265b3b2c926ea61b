package spec

import "path"

// StateDir holds the few marker files that let one run finish the work of another.
const StateDir = "/var/lib/etcdspray"

// Paths are the places on a host where Kubespray keeps things.
type Paths struct {
	Bin, DockerBin                       string
	EtcdCerts                            string
	KubeConfig, KubeCerts, KubeManifests string
	Backups                              string
	// Data maps each service's name to its data directory.
	Data map[string]string

	// ClientCAFile, ClientCertFile and ClientKeyFile are the names of an etcd client's files in EtcdCerts.
	ClientCAFile, ClientCertFile, ClientKeyFile string
}

// Program is the path of a binary or script.
func (p Paths) Program(name string) string { return path.Join(p.Bin, name) }

// Staging is where the programs of an upgrade wait until it is the host's turn.
func (p Paths) Staging() string { return path.Join(p.Bin, ".etcdspray-upgrade") }

// Staged is the directory there with one version of a download.
func (p Paths) Staged(name string, v Version) string {
	return path.Join(p.Staging(), name+"-"+v.String())
}

// Docker is the path of the docker client.
func (p Paths) Docker() string { return path.Join(p.DockerBin, "docker") }

// Manifest is the path of a static pod's manifest.
func (p Paths) Manifest(name string) string { return path.Join(p.KubeManifests, name+".yaml") }

// KubeadmConfig is the path of the configuration that kubeadm init reads.
func (p Paths) KubeadmConfig() string { return path.Join(p.KubeConfig, "kubeadm-config.yaml") }

// AdminConfig is the path of the administrator's kubeconfig.
func (p Paths) AdminConfig() string { return path.Join(p.KubeConfig, "admin.conf") }

// BackupDir holds a service's scheduled snapshots. Kubespray prunes folders named etcd-*, so it is not one.
func (p Paths) BackupDir(s Service) string { return path.Join(p.Backups, "etcdspray", s.Name) }

// Pair is a certificate file and the file of its key.
type Pair struct{ Cert, Key string }

// Certs are the certificate files of one host in one type's layout.
type Certs struct {
	Dir string
	CA  Pair
	// Server and Peer are one pair, except in kubeadm's layout.
	Server, Peer Pair
	// Admin is for etcdctl; Client is for the API server or a network plugin, which trusts ClientCA.
	Admin, Client Pair
	ClientCA      string
}

// Certs lays out the certificates of the host that these paths belong to.
func (p Paths) Certs(t Type, host string) Certs {
	if t == TypeKubeadm {
		pair := func(name string) Pair {
			return Pair{path.Join(p.KubeCerts, name+".crt"), path.Join(p.KubeCerts, name+".key")}
		}
		return Certs{
			Dir: path.Join(p.KubeCerts, "etcd"), CA: pair("etcd/ca"), Server: pair("etcd/server"), Peer: pair("etcd/peer"),
			Admin: pair("etcd/healthcheck-client"), Client: pair("apiserver-etcd-client"), ClientCA: pair("etcd/ca").Cert,
		}
	}
	member := p.etcdPair("member-" + host)
	return Certs{
		Dir: p.EtcdCerts, CA: p.etcdPair("ca"), Server: member, Peer: member, Admin: p.etcdPair("admin-" + host),
		Client:   Pair{path.Join(p.EtcdCerts, p.ClientCertFile), path.Join(p.EtcdCerts, p.ClientKeyFile)},
		ClientCA: path.Join(p.EtcdCerts, p.ClientCAFile),
	}
}

// etcdPair names a pair in the layout of the host and docker types.
func (p Paths) etcdPair(name string) Pair {
	return Pair{path.Join(p.EtcdCerts, name+".pem"), path.Join(p.EtcdCerts, name+"-key.pem")}
}
