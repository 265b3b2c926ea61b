// Package instance is etcd on one host: its definition, its process and its data, and the three ways to run it.
package instance

import (
	"cmp"
	"crypto/x509"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/wal"
)

// State is what one host has of one etcd cluster.
type State struct {
	Host    *host.Host
	Service spec.Service
	// Defined is nil if the host has no definition, and Running if it has no process.
	Defined *Definition
	Running etcdflag.Settings
	DataDir string
	HasData bool
	// NeedsRestart tells that the files have changed since the process started.
	NeedsRestart bool

	// Endpoint is where a member on this host answers.
	Endpoint *client.Endpoint
	// Status is what it said, and StatusErr why it said nothing.
	Status    *client.Status
	StatusErr error
	// Member is nil for a host that is not in the member list.
	Member *client.Member
	// WAL is nil until ReadWAL has read it.
	WAL *wal.Position
}

// Read fills in the state from its host's snapshot.
func (s *State) Read() {
	s.Defined = nil
	for _, t := range []spec.Type{spec.TypeKubeadm, spec.TypeDocker, spec.TypeHost} {
		if s.Defined == nil {
			s.Defined = s.Runtime(t).read(s.Host.Files)
		}
	}
	listed := s.Host.Paths.Data[s.Service.Name]
	s.DataDir = listed
	// A definition that was edited to point away from the data has no say.
	if dir := s.definedDataDir(); dir != "" && (s.hasDataIn(dir) || !s.hasDataIn(listed)) {
		s.DataDir = dir
	}
	if i := slices.IndexFunc(s.Host.Processes("etcd"), s.owns); i >= 0 {
		s.Running = settingsOf(s.Host.Processes("etcd")[i])
		s.DataDir = path.Clean(cmp.Or(s.Running["data-dir"], s.DataDir))
	}
	s.HasData = s.hasDataIn(s.DataDir) || s.hasDataIn(listed)
	s.NeedsRestart = s.Host.Exists(s.RestartMarker())
}

func (s *State) definedDataDir() string {
	if s.Defined == nil || s.Defined.Settings["data-dir"] == "" {
		return ""
	}
	return path.Clean(s.Defined.Settings["data-dir"])
}

// owns knows the member's process by its data or its peer port, since either may have been edited in its files.
func (s *State) owns(p host.Process) bool {
	settings := settingsOf(p)
	listener := settings["listen-peer-urls"]
	hasPeerPort := s.Defined != nil && listener != "" && listener == s.Defined.Settings["listen-peer-urls"]
	return hasPeerPort || path.Clean(settings["data-dir"]) == s.DataDir
}

// Settings are those in force: the process's, or else the definition's. They are nil on a host that has neither.
func (s *State) Settings() etcdflag.Settings {
	if s.Running != nil || s.Defined == nil {
		return s.Running
	}
	return s.Defined.Settings
}

// SettingsWithData are the settings in force, with the directory that has the data.
func (s *State) SettingsWithData() etcdflag.Settings {
	settings := maps.Clone(s.Settings())
	if settings["data-dir"] != "" {
		settings["data-dir"] = s.DataDir
	}
	return settings
}

// EditedSettings names the settings in which the files on disk differ from the running process.
func (s *State) EditedSettings() []string {
	if s.Defined == nil {
		return nil
	}
	return etcdflag.Differences(s.SettingsWithData(), s.Defined.Settings, s.Version().Minor)
}

// InitialPeerURLs are those of the members that this one was last told of.
func (s *State) InitialPeerURLs() []string {
	urls := s.Settings().List("initial-cluster")
	for i, entry := range urls {
		_, urls[i], _ = strings.Cut(entry, "=")
	}
	return urls
}

// Version is the running one, or else the one that would start.
func (s *State) Version() spec.Version {
	if s.Status != nil {
		return s.Status.Version
	}
	if s.Defined != nil {
		return s.Defined.Version
	}
	return spec.Version{}
}

// IsLive tells a member from the files that a failed first start left behind.
func (s *State) IsLive() bool { return s.HasData || s.Member != nil }

// TrustedCAs lists the CAs of the member.
func (s *State) TrustedCAs() []*x509.Certificate {
	return pki.Certificates(s.Host.Files[s.Settings()["trusted-ca-file"]])
}

// ClientFiles finds a certificate on the host that is good under these CAs: the admin's, or else the member's own.
func (s *State) ClientFiles(cas []*x509.Certificate) (files spec.Pair, ok bool) {
	for _, files = range []spec.Pair{
		s.Host.Paths.Certs(spec.TypeHost, s.Host.Name).Admin,
		s.Host.Paths.Certs(spec.TypeKubeadm, s.Host.Name).Admin,
		{Cert: s.Settings()["peer-cert-file"], Key: s.Settings()["peer-key-file"]},
	} {
		if pki.Check(s.Host.Stored(files), cas, nil) == nil {
			return files, true
		}
	}
	return files, false
}

// Task starts a task whose ID begins with the cluster's name.
func (s *State) Task(id, name string, do ...tasks.Action) tasks.Task {
	return s.Host.Task(s.Service.Name+"."+id, name, do...)
}
