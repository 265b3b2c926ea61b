package etcd

import (
	"cmp"
	"maps"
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
	// silence is why it said nothing.
	silence error
	// wal is nil until it has been read.
	wal *walPosition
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
	// checkPending is set while the check for the data has its files, and may not be in force.
	checkPending = "data-check-pending"
	// replaced holds the ID of the cluster that a restore replaced without some of its members.
	replaced = "replaced"
)

func (s *site) marker(name string) string { return path.Join(spec.StateDir, s.service.Name+"."+name) }
func (s *site) marked(name string) bool   { return s.host.Exists(s.marker(name)) }
func (s *site) restartMarker() string     { return host.RestartMarker(s.service.Name) }

// read fills in the site from its host's snapshot.
func (s *site) read() {
	s.defined = nil
	for _, t := range []spec.Type{spec.TypeKubeadm, spec.TypeDocker, spec.TypeHost} {
		if s.defined == nil {
			s.defined = s.runtime(t).read(s.host.Files)
		}
	}
	listed := s.host.Paths.Data[s.service.Name]
	s.dataDir = listed
	// A definition that was edited to point away from the data has no say.
	if dir := s.definedDataDir(); dir != "" && (s.host.Exists(walDir(dir)) || !s.host.Exists(walDir(listed))) {
		s.dataDir = dir
	}
	if i := slices.IndexFunc(s.host.Processes("etcd"), s.owns); i >= 0 {
		s.running = settingsOf(s.host.Processes("etcd")[i])
		s.dataDir = path.Clean(cmp.Or(s.running["data-dir"], s.dataDir))
	}
	s.hasData = s.host.Exists(walDir(s.dataDir)) || s.host.Exists(walDir(listed))
	s.pending = s.host.Exists(s.restartMarker())
}

func (s *site) definedDataDir() string {
	if s.defined == nil || s.defined.settings["data-dir"] == "" {
		return ""
	}
	return path.Clean(s.defined.settings["data-dir"])
}

func (s *site) replacedCluster() string {
	return strings.TrimSpace(string(s.host.Files[s.marker(replaced)]))
}

// walDir is there once a member has started. etcd makes it atomically, and judges by it too.
func walDir(dataDir string) string { return path.Join(dataDir, "member", "wal") }

// owns knows the member's process by its data or its peer port, since either may have been edited in its files.
func (s *site) owns(p host.Process) bool {
	settings := settingsOf(p)
	listener := settings["listen-peer-urls"]
	return path.Clean(settings["data-dir"]) == s.dataDir || s.defined != nil && listener != "" && listener == s.defined.settings["listen-peer-urls"]
}

// settingsWithData are the settings in force, with the directory that has the data.
func (s *site) settingsWithData() etcdflag.Settings {
	settings := maps.Clone(s.settings())
	if settings["data-dir"] != "" {
		settings["data-dir"] = s.dataDir
	}
	return settings
}

// nextStartDiffers names the settings in which the files on disk differ from the running process.
func (s *site) nextStartDiffers() []string {
	if s.defined == nil {
		return nil
	}
	return etcdflag.Differences(s.settingsWithData(), s.defined.settings, s.version().Minor)
}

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
func (s *site) lastWrite() int64 { return s.number("last write in " + s.dataDir) }

// freeKiB is the room on the disk with the member's data.
func (s *site) freeKiB() (kib int64, known bool) {
	output := "free space in " + s.dataDir
	return s.number(output), s.host.Outputs[output] != ""
}

// damage matches what etcd logs when it cannot start on its own data.
var damage = regexp.MustCompile(`invalid database|checksum error|failed to open database|bbolt[./]\S+\(|crc mismatch|` +
	`found data inconsistency|failed to recover v3 backend|snapshot file doesn't exist|tocommit\(`)

func (s *site) isDamaged() bool { return damage.MatchString(s.host.Outputs[s.output("last lines")]) }

// scheduledSince is when the timer for snapshots was set up. It is zero without one.
func (s *site) scheduledSince() time.Time {
	if seconds := s.number(s.output("timer")); seconds > 0 {
		return time.Unix(seconds, 0)
	}
	return time.Time{}
}

// output names the answer to a script that is asked for each cluster.
func (s *site) output(name string) string { return name + " " + s.service.Name }

func (s *site) number(output string) int64 {
	n, _ := strconv.ParseInt(s.host.Outputs[output], 10, 64)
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
