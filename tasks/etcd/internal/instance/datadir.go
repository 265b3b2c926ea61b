package instance

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/wal"
)

// WALDir is there once a member has started. etcd makes it atomically, and judges by it too.
func WALDir(dataDir string) string { return path.Join(dataDir, "member", "wal") }

func (s *State) hasDataIn(dir string) bool { return s.Host.Exists(WALDir(dir)) }

// dataDirQuery asks what a data directory holds, and about the disk under it.
func dataDirQuery(dir string) host.Query {
	return host.Query{
		Exist:   []string{dir, path.Dir(WALDir(dir)), WALDir(dir)},
		Probes:  host.Scripts{"free space in " + dir: script.FreeSpace(dir), "entries of " + dir: script.ListDirectory(dir)},
		Scripts: host.Scripts{"last write in " + dir: script.LastWrite(dir), "missing mounts of " + dir: script.MissingMounts(dir)},
	}
}

// LastWrite is when the member's write-ahead log last changed, in Unix time.
func (s *State) LastWrite() int64 { return s.number("last write in " + s.DataDir) }

// FreeKiB is the room on the disk with the member's data.
func (s *State) FreeKiB() (kib int64, known bool) {
	output := "free space in " + s.DataDir
	return s.number(output), s.Host.Outputs[output] != ""
}

// MissingMount is a file system in /etc/fstab that should hold the data, and is not mounted. It is "" if the data is there.
func (s *State) MissingMount(dir string) string {
	if s.hasDataIn(dir) {
		return ""
	}
	mount, _, _ := strings.Cut(s.Host.Outputs["missing mounts of "+dir], "\n")
	return mount
}

// CheckUnused refuses to make a data directory of one that holds something else.
func (s *State) CheckUnused(dir string) error {
	if s.hasDataIn(dir) || s.Defined != nil && dir == s.DataDir {
		return nil
	}
	others := slices.DeleteFunc(strings.Split(s.Host.Outputs["entries of "+dir], "\n"), func(name string) bool {
		return slices.Contains([]string{"", "member", "lost+found", "restore"}, name) ||
			strings.HasPrefix(name, "aside-") || strings.HasPrefix(name, "member.")
	})
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s holds other things than etcd's data, such as %s; give %s a directory of its own",
		s.Host.Name, dir, others[0], s.Service.Name)
}

// MakeDataDir leaves the owner and the mode of a directory that someone has given an owner, or that has had data.
func (s *State) MakeDataDir(m *spec.Member) script.Script {
	create := script.Command("mkdir", "-p", m.DataDir)
	if s.hasDataIn(m.DataDir) {
		return create
	}
	var own script.Script
	have, exists := s.Host.Modes[m.DataDir]
	switch user := s.User(m); {
	case user != "" && have.Owner != user:
		own = script.Command("chown", user, m.DataDir)
	case m.Host.Type == spec.TypeKubeadm && (!exists || have.Owner == "root"):
		own = script.Join(script.AddUser(m.Host.Owner), script.Command("chown", m.Host.Owner+":", m.DataDir))
	}
	return script.Join(create, script.Command("chmod", "700", m.DataDir), own)
}

// DataOwner gives the owner and the mode that restored data takes over from the old. Either may be empty.
func (s *State) DataOwner(m *spec.Member) (owner, mode string) {
	if old, had := s.Host.Modes[path.Dir(WALDir(s.DataDir))]; had {
		return old.Owner + ":" + old.Group, host.Octal(old.Perm)
	}
	return s.User(m), ""
}

// User is whom the member runs as, or "" for root.
func (s *State) User(m *spec.Member) string {
	if user := s.Runtime(m.Host.Type).user(); user != "root" && user != "0" {
		return user
	}
	return ""
}

// DatabaseSize is the progress of whatever writes a whole database: a snapshot from the leader, or a defragmentation.
func (s *State) DatabaseSize(dataDir string) func(context.Context) string {
	return s.size(path.Join(dataDir, "member", "snap"))
}

func (s *State) size(dir string) func(context.Context) string {
	return func(ctx context.Context) string {
		if !s.Host.Reachable() {
			return ""
		}
		// A host that does not tell makes no progress that we know of.
		size, _ := s.Host.Ask(ctx, script.Command("du", "-sk", dir))
		return size
	}
}

// ReadWAL fetches the newest file of the write-ahead log, which is 64 MB at most, and mostly zeros. A damaged one leaves WAL nil.
func (s *State) ReadWAL(ctx context.Context) error {
	name := "newest log in " + s.DataDir
	found, err := s.Host.Query(ctx, host.Query{Probes: host.Scripts{name: script.NewestWAL(s.DataDir)}, Timeout: time.Hour})
	if err != nil {
		return err
	}
	file, encoded, _ := strings.Cut(found.Outputs[name], "\n")
	if content, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))); err == nil {
		s.WAL = wal.Parse(path.Base(file), bufio.NewReader(content))
	}
	return nil
}
