package instance

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Query asks a host for all that Read needs, for both clusters. It asks Docker only if that type is wanted or in use.
func Query(h *host.Host, wanted spec.Type) []host.Query {
	paths := h.Paths
	q := host.Query{
		Files: []string{paths.Program("etcdctl.sh")},
		Dirs:  []string{spec.StateDir, paths.KubeManifests},
		Exist: []string{paths.Program("etcdutl")},
		Scripts: host.Scripts{
			"etcd":    script.EtcdVersion(paths.Program("etcd")),
			"etcdctl": script.EtcdctlVersion(paths.Program("etcdctl")),
			"docker":  script.DockerVersion(string(wanted), spec.MainService.UnitFile(), paths.Docker()),
		},
	}
	queries := []host.Query{host.ProcessQuery("etcd"), host.PortQuery(), host.KubeletQuery()}
	for _, service := range spec.Services {
		pod := host.Pod{Host: h, Name: service.Name}
		q.Files = append(q.Files, service.EnvFile(), service.UnitFile(), pod.StoppedManifest(), pod.NoDataManifest())
		q.Files = slices.Concat(q.Files, schedulePaths(paths, service), dataCheckPaths(paths, service))
		q.Dirs = append(q.Dirs, dropInDirs(service)...)
		q.Scripted = append(q.Scripted, paths.Program(service.Name))
		q.Exist = append(q.Exist, enabledLink(service), timerLink(service), dataCheckLink(service), host.RestartMarker(service.Name))
		q.Scripts["backups "+service.Name] = script.NewestSnapshot(paths.BackupDir(service))
		q.Scripts["timer "+service.Name] = script.TimerAge(timerLink(service))
		queries = append(queries, dataDirQuery(paths.Data[service.Name]))
	}
	return append(queries, q)
}

// FollowUp asks for what the definition keeps in other places than the inventory expects. Read must run again after it.
func (s *State) FollowUp() []host.Query {
	var queries []host.Query
	for _, dir := range slices.Compact([]string{s.DataDir, s.definedDataDir()}) {
		if dir != "" && dir != s.Host.Paths.Data[s.Service.Name] {
			queries = append(queries, dataDirQuery(dir))
		}
	}
	q := host.Query{Files: slices.DeleteFunc(unit{s}.configuration(s.Host.Files).environmentFiles, func(file string) bool {
		return file == s.Service.EnvFile() || s.Host.Exists(file)
	})}
	for _, flag := range []string{"trusted-ca-file", "cert-file", "peer-cert-file"} {
		file := s.Settings()[flag]
		if dir := path.Dir(file); file != "" && !s.Host.Exists(file) && !slices.Contains(q.CertDirs, dir) {
			apiServer := spec.Paths{KubeCerts: path.Dir(dir)}.Certs(spec.TypeKubeadm, s.Host.Name).Client
			q.CertDirs = append(q.CertDirs, dir)
			q.CertFiles = append(q.CertFiles, apiServer.Cert, apiServer.Key)
		}
	}
	if len(q.Files)+len(q.CertDirs) > 0 {
		queries = append(queries, q)
	}
	return queries
}

// ReadLog looks at the last lines of a member that has data and does not answer, for IsDamaged.
func (s *State) ReadLog(ctx context.Context) error {
	return s.Host.Look(ctx, host.Query{Scripts: host.Scripts{s.output("last lines"): s.DefinedRuntime().log()}})
}

// damage matches what etcd logs when it cannot start on its own data.
var damage = regexp.MustCompile(`invalid database|checksum error|failed to open database|bbolt[./]\S+\(|crc mismatch|` +
	`found data inconsistency|failed to recover v3 backend|snapshot file doesn't exist|tocommit\(`)

// IsDamaged reports whether the member's log says that it cannot read its data.
func (s *State) IsDamaged() bool { return damage.MatchString(s.Host.Outputs[s.output("last lines")]) }

// output names the answer to a script that is asked for each cluster.
func (s *State) output(name string) string { return name + " " + s.Service.Name }

func (s *State) number(output string) int64 {
	n, _ := strconv.ParseInt(s.Host.Outputs[output], 10, 64)
	return n
}

var versionLine = regexp.MustCompile(`(?i)etcd\w* version: (\S+)`)

// InstalledVersion is that of etcd or etcdctl. It is zero for a program that is not there.
func InstalledVersion(h *host.Host, program string) spec.Version {
	match := versionLine.FindStringSubmatch(h.Outputs[program])
	if match == nil {
		return spec.Version{}
	}
	v, _ := spec.ParseVersion(match[1])
	return v
}

// HasTools reports whether a host has the wanted version's etcdctl, and its etcdutl if it has one.
func HasTools(h *host.Host, want *spec.Host) bool {
	return InstalledVersion(h, "etcdctl") == want.Version && (want.Version.Minor <= 4 || h.Exists(want.SnapshotTool()))
}
