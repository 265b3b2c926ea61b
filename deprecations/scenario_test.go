package deprecations

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const defaultHosts = "[kube_control_plane]\ncp\n\n[etcd]\ne\n\n[kube_node]\nw\n"

// A scenario is an archive of an inventory. Its comment may have the lines
// "target: R", "ignore: RULE", "etcd: VERSION" and "extra: ARG". Its last two
// members are the findings, and the fix with what it leaves. Without a member
// named hosts.*, the hosts are defaultHosts.
type scenario struct {
	archive   *txtar.Archive
	input     files
	opts      Options
	extraVars []string
}

func readScenario(t *testing.T, path string) scenario {
	t.Helper()
	s := scenario{archive: must(txtar.ParseFile(path))(t), input: files{}}
	for line := range strings.Lines(string(s.archive.Comment)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "target":
			s.opts.Target = value
		case "ignore":
			s.opts.Ignore = append(s.opts.Ignore, value)
		case "etcd":
			s.opts.EtcdVersion = value
		case "extra":
			s.extraVars = append(s.extraVars, value)
		}
	}
	for _, f := range s.archive.Files {
		if !strings.HasPrefix(f.Name, "want ") {
			s.input[f.Name] = string(f.Data)
		}
	}
	s.archive.Files = s.archive.Files[:len(s.input)]
	if s.input["hosts.yml"] == "" {
		s.input["hosts.ini"] = cmp.Or(s.input["hosts.ini"], defaultHosts)
	}
	return s
}

func TestScenarios(t *testing.T) {
	folder := must(filepath.Abs("testdata"))(t)
	for _, path := range append(must(filepath.Glob(folder+"/scenarios/*.txtar"))(t), folder+"/rules.txtar") {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			s := readScenario(t, path)
			s.input.enter(t)
			var found, left strings.Builder
			for _, f := range check(t, here(s.extraVars...), s.opts) {
				fmt.Fprintf(&found, "%s %s %v use %q\n\t%s\n", brief([]Finding{f})[0], f.Name, f.Hosts, f.Replacement, f.Message)
			}
			patch := fix(t, here(s.extraVars...), s.opts)
			for _, f := range patch.Left {
				fmt.Fprintf(&left, "left %s:%d %s: %s\n", f.File, f.Line, f.Name, f.Unfixed)
			}
			s.archive.Files = append(s.archive.Files,
				txtar.File{Name: "want findings", Data: []byte(found.String())},
				txtar.File{Name: "want fix", Data: []byte(patch.Diff() + left.String())})
			golden(t, path, string(txtar.Format(s.archive)))
		})
	}
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		ok(t, os.WriteFile(path, []byte(got), 0o644))
	}
	equal(t, path+" is out of date; run go test ./deprecations -update", got, string(must(os.ReadFile(path))(t)))
}
