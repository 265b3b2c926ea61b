package etcd

import (
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Query asks a host for all that Observe needs. It asks Docker only if that type is wanted or in use.
func Query(h *host.Host, wanted spec.Type) []host.Query {
	paths, kubeadm := h.Paths, h.Paths.Certs(spec.TypeKubeadm, h.Name)
	q := host.Query{
		// Talking to a member takes its admin key. No other private key is read.
		Files:     []string{paths.Program("etcdctl.sh"), paths.Certs(spec.TypeHost, h.Name).Admin.Key, kubeadm.Admin.Key},
		Dirs:      []string{spec.StateDir, paths.KubeManifests},
		CertFiles: []string{kubeadm.Client.Cert, kubeadm.Client.Key},
		CertDirs:  []string{paths.EtcdCerts, kubeadm.Dir},
		Exist:     []string{paths.Program("etcdutl")},
		Scripts: map[string]string{
			// With type docker this path is a script that would start a container.
			"etcd":    host.Sh(`[ "$(head -c 2 %[1]s)" = '#!' ] || ETCD_UNSUPPORTED_ARCH=arm64 %[1]s --version`, paths.Program("etcd")),
			"etcdctl": host.Sh("ETCDCTL_API=3 %s version", paths.Program("etcdctl")),
		},
	}
	q.Scripts["docker"] = host.Sh("[ %s = docker ] || grep -q docker.service %s || exit\ntimeout 10 %s version -f '{{.Server.Version}}'",
		string(wanted), spec.MainService.UnitFile(), paths.Docker())
	for _, store := range trustStores {
		q.Files, q.Exist = append(q.Files, store.file), append(q.Exist, store.telltale)
	}
	queries := []host.Query{host.ProcessQuery("etcd"), host.PortQuery()}
	for _, service := range spec.Services {
		pod, wrapper := host.Pod{Host: h, Name: service.Name}, paths.Program(service.Name)
		q.Files = append(q.Files, service.EnvFile(), service.UnitFile(), pod.Parked(), pod.Held())
		q.Files = slices.Concat(q.Files, backupFiles(paths, service), dataCheckPaths(paths, service))
		q.Dirs = append(q.Dirs, dropInDirs(service)...)
		q.Scripted = append(q.Scripted, wrapper)
		q.Exist = append(q.Exist, enabledLink(service), timerLink(service), dataCheckLink(service), host.RestartMarker(service.Name))
		q.Scripts["backups "+service.Name] = host.Sh("[ -d %[1]s ] && ls %[1]s | tail -n 1", paths.BackupDir(service))
		q.Scripts["timer "+service.Name] = host.Sh("[ -e %[1]s ] && stat -c %%Y %[1]s", timerLink(service))
		queries = append(queries, dataDirQuery(paths.Data[service.Name]))
	}
	return append(queries, q)
}

// ClientQuery is Query for a host that has certificates at most.
func ClientQuery(h *host.Host) host.Query { return host.Query{CertDirs: []string{h.Paths.EtcdCerts}} }

// followUp asks for what the host's definitions keep in other places than the inventory expects.
func followUp(h *host.Host, sites []*site) []host.Query {
	var queries []host.Query
	var q host.Query
	for _, s := range sites {
		for _, dir := range slices.Compact([]string{s.dataDir, s.definedDataDir()}) {
			if dir != "" && dir != h.Paths.Data[s.service.Name] {
				queries = append(queries, dataDirQuery(dir))
			}
		}
		for _, file := range (unit{s}).configuration(h.Files).environmentFiles {
			if !h.Exists(file) {
				q.Files = append(q.Files, file)
			}
		}
		for _, flag := range []string{"trusted-ca-file", "cert-file", "peer-cert-file"} {
			file := s.settings()[flag]
			if dir := path.Dir(file); file != "" && !h.Exists(file) && !slices.Contains(q.CertDirs, dir) {
				q.CertDirs = append(q.CertDirs, dir)
				client := spec.Paths{KubeCerts: path.Dir(dir)}.Certs(spec.TypeKubeadm, h.Name).Client
				q.CertFiles = append(q.CertFiles, client.Cert, client.Key)
			}
		}
	}
	if q.Files != nil || q.CertDirs != nil {
		queries = append(queries, q)
	}
	return queries
}
