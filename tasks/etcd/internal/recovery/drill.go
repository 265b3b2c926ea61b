package recovery

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Drill is a restore on trial, beside the live cluster.
type Drill struct {
	Backup
	// Dir is where the scratch directory is made. If it is empty, that is where the host keeps its snapshots.
	Dir   string
	Store *artifact.Store
}

// DrillResult is what a drill has shown.
type DrillResult struct {
	Host        string         `json:"host"`
	EtcdVersion string         `json:"etcd_version"`
	Revision    int64          `json:"revision"`
	Keys        int            `json:"keys"`
	Kinds       map[string]int `json:"keys_by_kind"`
	// IsServed is false if etcd's own authentication has kept the restored etcd from being asked for its keys.
	IsServed bool `json:"keys_served"`
	// Seconds has the time of each stage: upload, restore and start.
	Seconds map[string]float64 `json:"seconds"`
}

// PlanDrill takes a member's host that is in scope, and spares the leader's if it can. The task fills result in.
func PlanDrill(want *spec.Cluster, observed *state.Etcd, d Drill, result *DrillResult) (tasks.Task, error) {
	i := slices.Index(spec.Services, d.Service)
	wanted := want.Etcd[min(max(i, 0), len(want.Etcd)-1)]
	on := func(m *spec.Member) *instance.State { return observed.Main().On(m.Host.Name) }
	members := slices.DeleteFunc(slices.Clone(wanted.Members), func(m *spec.Member) bool { return !on(m).Host.Usable() })
	if len(members) == 0 {
		return tasks.Task{}, errors.New("no member's host is reachable and within --limit, and a drill needs one")
	}
	m := members[max(0, slices.IndexFunc(members, func(m *spec.Member) bool { return !on(m).Member.IsLeader() }))]
	if err := d.checkFits(want, m); err != nil {
		return tasks.Task{}, err
	}
	*result = DrillResult{Host: m.Host.Name, EtcdVersion: m.Host.Version.String(), Revision: d.Revision, Seconds: map[string]float64{}}
	r := &drillRun{Drill: d, host: on(m).Host, member: m, result: result}
	task := r.host.Task("etcd.drill", "restore the snapshot on trial", r.run)
	task.Prepare = r.prepare
	return task, nil
}

type drillRun struct {
	Drill
	host   *host.Host
	member *spec.Member
	result *DrillResult
	// uploads are the programs that the host lacks, on the controller.
	uploads []string
}

func (r *drillRun) prepare(ctx context.Context) (err error) {
	if r.result.Kinds, err = r.CountKeys(); err != nil {
		return fmt.Errorf("%s: %w", r.File, err)
	}
	for _, n := range r.result.Kinds {
		r.result.Keys += n
	}
	want := r.member.Host
	var missing []string
	if want.Type != spec.TypeHost || instance.InstalledVersion(r.host, "etcd") != want.Version {
		missing = append(missing, "etcd")
	}
	if !instance.HasTools(r.host, want) {
		missing = spec.Unique(missing, []string{"etcdctl", path.Base(want.SnapshotTool())})
	}
	if missing == nil {
		return nil
	}
	dir, err := r.Store.Unpack(ctx, want.Archive)
	for _, program := range missing {
		r.uploads = append(r.uploads, filepath.Join(dir, program))
	}
	return err
}

func (r *drillRun) run(ctx context.Context) error {
	drill := script.Drill{
		Dir: cmp.Or(r.Dir, r.host.Paths.Backups), Bin: r.host.Paths.Bin, Tool: path.Base(r.member.Host.SnapshotTool()),
		Arch: r.member.Host.Arch, Size: r.Size, Quota: state.QuotaFlag(r.member.Settings),
	}
	if r.Auth == nil {
		drill.CountAt = r.Revision
	}
	var input []io.Reader
	for _, name := range r.uploads {
		f, err := os.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return err
		}
		input, drill.Programs = append(input, f), append(drill.Programs, script.Program{Name: info.Name(), Size: info.Size()})
	}
	output, w := io.Pipe()
	go func() {
		w.CloseWithError(r.host.Stream(ctx, drill.Run(), io.MultiReader(append(input, r.send(ctx))...), w))
	}()
	served, err := r.follow(ctx, output)
	if err != nil || r.Auth != nil {
		return err
	}
	if r.result.IsServed = served == strconv.Itoa(r.result.Keys); !r.result.IsServed {
		return fmt.Errorf("the restored etcd serves %s keys, and the snapshot holds %d", cmp.Or(served, "no"), r.result.Keys)
	}
	return nil
}

// follow times the stages that the script announces, and gives the number of keys that it has found.
func (r *drillRun) follow(ctx context.Context, output io.Reader) (served string, err error) {
	stage, since := "upload", time.Now()
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if next, ok := strings.CutPrefix(lines.Text(), "stage "); ok {
			r.result.Seconds[stage] = time.Since(since).Round(10 * time.Millisecond).Seconds()
			stage, since = next, time.Now()
			progress.Report(ctx, progress.Status{Text: "at the stage " + stage})
		} else if count, ok := strings.CutPrefix(lines.Text(), `"Count" : `); ok {
			served = count
		}
	}
	return served, lines.Err()
}
