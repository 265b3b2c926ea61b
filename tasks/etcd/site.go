package etcd

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// site is what one host has of one etcd cluster.
type site struct {
	host    *host.Host
	service spec.Service
	// defined is nil if the host has no definition, and running if it has no process.
	defined *definition
	running etcdflag.Settings
	dataDir string
	hasData bool
	// pending tells that the files have changed since the process started.
	pending bool
	// endpoint is where a member on this host answers, and status what it said, if anything.
	endpoint *endpoint
	status   *status
	// member is nil for a host that is not in the member list.
	member *member
	// kept names the settings that heir, the wanted member, has from before its adoption.
	heir *spec.Member
	kept []string
}

// Markers outlive a run, to tell the next one what was under way.
const (
	// founding is set from before a new cluster's first start until it has been healthy.
	founding = "founding"
	// restoring is set while some members may have the restored data and others the old.
	restoring = "restoring"
	// retired stays on a bootstrap host that has served.
	retired = "retired"
)

func (s *site) marker(name string) string { return path.Join(spec.StateDir, s.service.Name+"."+name) }
func (s *site) marked(name string) bool   { return s.host.Exists(s.marker(name)) }
func (s *site) restartMarker() string     { return host.RestartMarker(s.service.Name) }

// read fills in the site from its host's snapshot.
func (s *site) read() {
	for _, t := range []spec.Type{spec.TypeKubeadm, spec.TypeDocker, spec.TypeHost} {
		if s.defined == nil {
			s.defined = s.runtime(t).read(s.host.Files)
		}
	}
	s.dataDir = s.host.Paths.Data[s.service.Name]
	if s.defined != nil && s.defined.settings["data-dir"] != "" {
		s.dataDir = path.Clean(s.defined.settings["data-dir"])
	}
	if i := slices.IndexFunc(s.host.Processes("etcd"), s.owns); i >= 0 {
		s.running = settingsOf(s.host.Processes("etcd")[i])
	}
	s.hasData = s.host.Exists(walDir(s.dataDir)) || s.host.Exists(walDir(s.host.Paths.Data[s.service.Name]))
	s.pending = s.host.Exists(s.restartMarker())
}

// walDir is there once a member has started. etcd makes it atomically, and judges by it too.
func walDir(dataDir string) string { return path.Join(dataDir, "member", "wal") }

func (s *site) owns(p host.Process) bool { return path.Clean(settingsOf(p)["data-dir"]) == s.dataDir }

// settings are those in force: the process's, or else the definition's. They are nil for an empty site.
func (s *site) settings() etcdflag.Settings {
	if s.running != nil || s.defined == nil {
		return s.running
	}
	return s.defined.settings
}

// initialPeerURLs are those of the members that this one was last told of.
func (s *site) initialPeerURLs() []string {
	urls := s.settings().List("initial-cluster")
	for i, entry := range urls {
		_, urls[i], _ = strings.Cut(entry, "=")
	}
	return urls
}

// version is the running one, or else the one that would start.
func (s *site) version() spec.Version {
	if s.status != nil {
		return s.status.version
	}
	if s.defined != nil {
		return s.defined.version
	}
	return spec.Version{}
}

// isLive tells a member from the files that a failed first start left behind.
func (s *site) isLive() bool { return s.hasData || s.member != nil }

// lastWrite is when the member's log last changed, in Unix time.
func (s *site) lastWrite() int64 { return s.number("log") }

// freeKiB is the room on the disk with the member's data.
func (s *site) freeKiB() (kib int64, known bool) {
	return s.number("free"), s.host.Outputs["free "+s.service.Name] != ""
}

// scheduledSince is when the timer for snapshots was set up. It is zero without one.
func (s *site) scheduledSince() time.Time {
	if seconds := s.number("timer"); seconds > 0 {
		return time.Unix(seconds, 0)
	}
	return time.Time{}
}

func (s *site) number(output string) int64 {
	n, _ := strconv.ParseInt(s.host.Outputs[output+" "+s.service.Name], 10, 64)
	return n
}

var versionLine = regexp.MustCompile(`(?i)etcd\w* version: (\S+)`)

// installedVersion is zero for a program that is not there.
func installedVersion(h *host.Host, program string) spec.Version {
	match := versionLine.FindStringSubmatch(h.Outputs[program])
	if match == nil {
		return spec.Version{}
	}
	v, _ := spec.ParseVersion(match[1])
	return v
}
