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
		Files: []string{paths.Program("etcdctl.sh"), kubeadm.Client.Cert, kubeadm.Client.Key},
		Dirs:  []string{paths.EtcdCerts, kubeadm.Dir, spec.StateDir},
		Exist: []string{paths.Program("etcdutl")},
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
	for _, service := range spec.Services {
		pod, wrapper := host.Pod{Host: h, Name: service.Name}, paths.Program(service.Name)
		q.Files = append(q.Files, service.EnvFile(), service.UnitFile(), pod.Manifest(), pod.Parked())
		q.Files = append(q.Files, backupFiles(paths, service)...)
		q.Scripted = append(q.Scripted, wrapper)
		q.Exist = append(q.Exist, walDir(paths.Data[service.Name]), enabledLink(service), timerLink(service), host.RestartMarker(service.Name))
		q.Scripts["backups "+service.Name] = host.Sh("ls %s | tail -n 1", paths.BackupDir(service))
		q.Scripts["timer "+service.Name] = host.Sh("stat -c %%Y %s", timerLink(service))
		q.Scripts["free "+service.Name] = freeScript(host.Sh("%s", paths.Data[service.Name]))
		q.Scripts["log "+service.Name] = host.Sh("stat -c %%Y %s/*.wal | sort -n | tail -n 1", walDir(paths.Data[service.Name]))
	}
	return []host.Query{q, host.ProcessQuery("etcd"), host.PortQuery()}
}

// ClientQuery is Query for a host that has certificates at most.
func ClientQuery(h *host.Host) host.Query { return host.Query{Dirs: []string{h.Paths.EtcdCerts}} }

// followUp asks for what the host's definitions keep in other places than the inventory expects.
func followUp(h *host.Host, sites []*site) (q host.Query, needed bool) {
	for _, s := range sites {
		if s.dataDir != h.Paths.Data[s.service.Name] {
			q.Exist = append(q.Exist, walDir(s.dataDir))
		}
		for _, flag := range []string{"trusted-ca-file", "cert-file", "peer-cert-file"} {
			file := s.settings()[flag]
			if dir := path.Dir(file); file != "" && !h.Exists(file) && !slices.Contains(q.Dirs, dir) {
				q.Dirs = append(q.Dirs, dir)
				client := spec.Paths{KubeCerts: path.Dir(dir)}.Certs(spec.TypeKubeadm, h.Name).Client
				q.Files = append(q.Files, client.Cert, client.Key)
			}
		}
	}
	return q, q.Exist != nil || q.Dirs != nil
}
