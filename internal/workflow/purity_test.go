package workflow

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/pflag"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/recording"
	"github.com/etcdspray/etcdspray/internal/settings"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/inventory"
)

const states = "../../cmd/etcdspray/testdata/states/"

// TestPlanningIsPure plans every command twice from each recorded state.
func TestPlanningIsPure(t *testing.T) {
	files := must(filepath.Glob(states + "*/hosts.json"))
	if len(files) == 0 {
		t.Fatal("there are no states")
	}
	saved := must(backup.Open(t.Context(), backup.Disk, states+"saved.db", nil))
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			state := must(recording.Load(file))
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(state.Taken))
				planEverythingTwice(t, openSession(t, filepath.Dir(file)+"/inventory", state.Replay, "-e", "etcd_max_wals=7"), saved)
			})
		})
	}
}

func planEverythingTwice(t *testing.T, s *Session, saved backup.Backup) {
	all := Change{Parts: Parts{Etcd: true, ControlPlane: true, Nodes: true}}
	v, apply, err := s.observeForApply(t.Context(), request{Change: all})
	if err = cmp.Or(err, v.etcd.ReadWALs(t.Context())); err != nil {
		t.Fatal(err)
	}
	first, onlyEtcd := s.hosts[0].Name, Parts{Etcd: true}
	restore := func(r Restore) request { return request{Change: all, recovering: true, restore: r} }
	observed, planned := describe(v), 0
	type command struct {
		request request
		stages  []stage
	}
	commands := map[string]command{
		"apply":   {apply, applyStages},
		"remove":  {request{Change: Change{Parts: onlyEtcd, Remove: first}}, applyStages},
		"replace": {request{Change: Change{Parts: onlyEtcd, Replace: first}}, applyStages},
		"renew":   {request{Change: all, certificatesOnly: true, renew: true}, renewStages},
		"rotate":  {request{Change: all, certificatesOnly: true}, rotateStages},
		"restore": {restore(Restore{Services: spec.Services[:1], Backup: saved}), restoreStages},
		"recover": {restore(Restore{Services: spec.Services, FromMember: first}), restoreStages},
		"defrag":  {request{}, defragStages},
		"reset":   {request{}, resetStages},
	}
	if v.nodes != nil {
		commands["upgrade"], commands["adopt"] = command{request{Change: all, upgrade: true}, upgradeStages}, command{apply, adoptStages}
		commands["node remove"] = command{request{Change: all, leavers: []leaver{{node: v.nodes.Nodes[first]}}}, removeStages}
	}
	for name, c := range commands {
		once, firstErr := s.plan(v, c.request, c.stages)
		twice, secondErr := s.plan(v, c.request, c.stages)
		if a, b := describe(once), describe(twice); a != b || fmt.Sprint(firstErr) != fmt.Sprint(secondErr) {
			t.Errorf("%s gives %v, and then %v:\n%s", name, firstErr, secondErr, udiff.Unified("first", "second", a, b))
		}
		if now := describe(v); now != observed {
			t.Fatalf("%s changes what it plans from:\n%s", name, udiff.Unified("before", "after", observed, now))
		}
		for _, task := range once.Plan.Tasks() {
			planned++
			if !taskID.MatchString(task.ID) {
				t.Errorf("%q has the ID %q", task.Name, task.ID)
			}
		}
	}
	if planned == 0 {
		t.Error("no command has planned anything")
	}
}

var taskID = regexp.MustCompile(`^[a-z-]+(\.[a-z-]+)+(#\d+)?$`)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openSession(t *testing.T, source string, connect Connector, args ...string) *Session {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(flags)
	if err := flags.Parse(append(args, "-i", source)); err != nil {
		t.Fatal(err)
	}
	loaded := must(settings.Load(flags))
	_, s, err := Open(t.Context(), Config{
		Source: resolve.New(must(inventory.Load(loaded.InventoryOptions()))), Settings: loaded, Connect: connect,
		Store: artifact.NewStore(artifact.Options{CacheDir: t.TempDir()}), Warn: func(string) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// describe prints all that a value holds, unexported fields too.
func describe[T any](value T) string {
	d := describer{seen: map[uintptr]bool{}}
	d.walk(reflect.ValueOf(value), "")
	return d.String()
}

type describer struct {
	strings.Builder
	seen map[uintptr]bool
}

// passedOver holds the fields that are no input of a planner: connections, and the inventory's cache of values.
var passedOver = []string{"Conn", "client", "source"}

func (d *describer) walk(v reflect.Value, path string) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && !d.seen[v.Pointer()] {
			d.seen[v.Pointer()] = true
			d.walk(v.Elem(), path)
		}
	case reflect.Interface:
		d.walk(v.Elem(), path)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[x509.Certificate]() {
			d.walk(v.FieldByName("Raw"), path)
			return
		}
		for field, value := range v.Fields() {
			if !slices.Contains(passedOver, field.Name) {
				d.walk(value, path+"."+field.Name)
			}
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			d.walk(v.MapIndex(key), fmt.Sprintf("%s[%v]", path, key))
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			fmt.Fprintf(d, "%s = %x\n", path, crc32.ChecksumIEEE(v.Bytes()))
			return
		}
		for i := range v.Len() {
			d.walk(v.Index(i), fmt.Sprintf("%s[%d]", path, i))
		}
	case reflect.Func:
		fmt.Fprintf(d, "%s is set: %t\n", path, !v.IsNil())
	default:
		fmt.Fprintf(d, "%s = %v\n", path, v)
	}
}
