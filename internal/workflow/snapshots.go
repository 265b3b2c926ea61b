package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// HostSnapshot is one that a host keeps.
type HostSnapshot struct {
	// File is HOST:PATH.
	File    string    `json:"file"`
	Host    string    `json:"host"`
	Created time.Time `json:"created"`
	Size    int64     `json:"size"`
	Cluster string    `json:"cluster"`
	// Scheduled is false for one from before an upgrade or a migration.
	Scheduled bool `json:"scheduled"`
}

// SplitHostFile takes HOST:PATH apart. The path is absolute.
func SplitHostFile(name string) (hostName, file string, ok bool) {
	hostName, file, ok = strings.Cut(name, ":/")
	return hostName, "/" + file, ok && hostName != "" && !strings.Contains(hostName, "/") && !strings.HasPrefix(file, "/")
}

// ClusterOfHostFile goes by the folder that a snapshot is in. It is empty if that does not tell.
func ClusterOfHostFile(name string) string {
	folder := path.Base(path.Dir(name)) + "-"
	for _, service := range slices.Backward(spec.Services) {
		if strings.HasPrefix(folder, service.Name+"-") {
			return service.Name
		}
	}
	return ""
}

// HostSnapshots lists those on the members' hosts within --limit, the oldest first, and the hosts that could not be asked.
func (s *Session) HostSnapshots(ctx context.Context) (all []HostSnapshot, unreachable []string, err error) {
	var names []string
	for _, m := range s.offline.Main().Members {
		if s.inScope(m.Host.Name) {
			names = append(names, m.Host.Name)
		}
	}
	if err := s.connect(ctx, names, allowDown); err != nil {
		return nil, nil, err
	}
	source := s.Source.With(s.facts())
	found, errs := make([][]HostSnapshot, len(names)), make([]error, len(names))
	tasks.Each(s.Settings.Forks, s.hosts, func(i int, h *host.Host) {
		if h.Paths, errs[i] = source.Paths(h.Name); errs[i] == nil && h.Reachable() {
			found[i], errs[i] = askForSnapshots(ctx, h, script.ListSnapshots(h.Paths.Backups))
		}
	})
	for _, h := range s.hosts {
		if !h.Reachable() {
			unreachable = append(unreachable, h.Name)
		}
	}
	all = slices.Concat(found...)
	slices.SortFunc(all, func(a, b HostSnapshot) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.File, b.File)) })
	return all, unreachable, errors.Join(errs...)
}

func askForSnapshots(ctx context.Context, h *host.Host, question script.Script) ([]HostSnapshot, error) {
	answer, err := h.Ask(ctx, question)
	var all []HostSnapshot
	for line := range strings.SplitSeq(answer, "\n") {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			size, _ := strconv.ParseInt(fields[0], 10, 64)
			seconds, _ := strconv.ParseInt(fields[1], 10, 64)
			all = append(all, HostSnapshot{
				File: h.Name + ":" + fields[2], Host: h.Name, Created: time.Unix(seconds, 0).UTC(), Size: size,
				Cluster: ClusterOfHostFile(fields[2]), Scheduled: path.Base(fields[2]) != "snapshot.db",
			})
		}
	}
	return all, err
}

// HostFiles logs in to the host of a HOST:PATH, and gives the means to read such files there.
func (s *Session) HostFiles(ctx context.Context, name string) (backup.Source, error) {
	hostName, _, _ := SplitHostFile(name)
	core := s.Source.Roles().Core()
	if !slices.Contains(core, hostName) {
		return nil, fmt.Errorf("%s: %w among etcd's hosts and the control planes", hostName, ErrNoSuchNode)
	}
	if err := s.connect(ctx, core, allowDown); err != nil {
		return nil, err
	}
	if h := s.host(hostName); !h.Reachable() {
		return nil, failures([]*host.Host{h})
	}
	return hostFiles{s.host(hostName)}, nil
}

type hostFiles struct{ host *host.Host }

func (f hostFiles) Stat(ctx context.Context, name string) (backup.Entry, error) {
	_, file, _ := SplitHostFile(name)
	found, err := askForSnapshots(ctx, f.host, script.StatSnapshot(file))
	if err != nil || len(found) == 0 {
		return backup.Entry{}, cmp.Or(asStorageError(err), fs.ErrNotExist)
	}
	return backup.Entry{Name: name, Size: found[0].Size, Modified: found[0].Created}, nil
}

func (f hostFiles) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if _, err := f.Stat(ctx, name); err != nil {
		return nil, err
	}
	_, file, _ := SplitHostFile(name)
	r, w := io.Pipe()
	go func() { w.CloseWithError(asStorageError(f.host.Stream(ctx, script.Command("cat", file), nil, w))) }()
	return r, nil
}

func asStorageError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", backup.ErrStorage, err)
}
