package managed

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

func tree(text string) *yaml.Node {
	roots, _ := yamltree.Documents([]byte(text))
	return roots[0]
}

// fields has each decided by the variable that is named as its last key.
func fields(text string) []Field {
	return Leaves(tree(text), func(path []string) []string { return path[len(path)-1:] })
}

func TestCompareGoesByMeaning(t *testing.T) {
	have := tree("{ttl: 1h0m0s, on: 'True', list: [{a: 1, filled: in}], prefix: Team}")
	if changes := Compare(have, fields("{ttl: 60m, on: true, list: [{a: 1}], zero: 0, off: false, kind: Other}")); changes != nil {
		t.Errorf("these differ: %s", changes.Diff(""))
	}
	for _, differing := range []string{"{prefix: team}", "{list: []}", "{list: [{a: 2}]}", "{ttl: null}", "{new: x}"} {
		if len(Compare(have, fields(differing))) != 1 {
			t.Errorf("%s does not differ", differing)
		}
	}
	swap := Field{Path: []string{"failSwapOn"}, Value: yamltree.Of(false), Default: "true"}
	if len(Compare(have, []Field{swap})) != 1 {
		t.Error("false is taken for a default of true")
	}
}

func TestApplyKeepsTheRest(t *testing.T) {
	have := tree("# Ours.\na: {b: 1, c: 1}\ngone: {x: 1}\n")
	wanted := fields("{a: {b: 2}, gone: {x: null}, absent: {y: null}, new: {deep: [1]}}")
	Compare(have, wanted).ApplyTo(have)
	text, err := yamltree.Encode(have)
	if err != nil || !yamltree.Same(text, []byte("{a: {b: 2, c: 1}, new: {deep: [1]}}")) || !strings.Contains(string(text), "# Ours.") {
		t.Errorf("got %s and %v", text, err)
	}
}

func TestDiffHidesPasswords(t *testing.T) {
	have := tree("{r: {auth: {password: old-secret}}, proxy: 'http://u:old-secret@p'}")
	diff := Compare(have, fields("{r: {auth: {password: null}}, proxy: 'http://u:new-secret@p', pods: 5}")).Diff("f")
	if strings.Contains(diff, "secret") || !strings.Contains(diff, "+ pods: 5") {
		t.Error(diff)
	}
}

// disk keeps what is written to a host.
type disk struct {
	host.Conn
	files map[string][]byte
}

func (d disk) WriteFiles(_ context.Context, files ...remote.File) (err error) {
	d.files[files[0].Path], err = io.ReadAll(files[0].Content)
	return err
}

func TestOnlyWhatIsOrWasSetIsManaged(t *testing.T) {
	h := &host.Host{Name: "a", Snapshot: host.NewSnapshot()}
	h.Conn = disk{files: h.Files}
	run := func(all, set, want string, finishes bool) {
		t.Helper()
		var result Result
		var names []string
		for _, f := range result.Select(func(_, name string) bool { return strings.Contains(set, name) }, h, "kubelet", fields(all)) {
			names = append(names, f.Name()+"="+yamltree.Text(f.Value))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("with %q set, %q is managed, want %q", set, got, want)
		}
		before, after := PlanRecords([]*host.Host{h}, result)
		if !finishes {
			after = nil
		}
		for _, task := range slices.Concat(before, after) {
			if err := task.Do(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
	run("{x: 1, y: 1}", "", "", true)
	if len(h.Files) > 0 {
		t.Error("an empty record is written")
	}
	run("{x: 2, y: 1, z: 1}", "x z", "x=2 z=1", false)
	run("{x: 1, y: 1}", "", "z= x=1", false)
	run("{x: 1, y: 1}", "", "z= x=1", true)
	run("{x: 1, y: 1}", "", "", true)
}
