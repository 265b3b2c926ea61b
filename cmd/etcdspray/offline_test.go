package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/ui"
)

func orFail[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inFolder moves the test into a folder with these files, which is also its home.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", orFail(os.Getwd()))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// execute runs a command in this process, and gives its output and exit code.
func execute(t *testing.T, args ...string) (string, int) {
	var out strings.Builder
	logs := orFail(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	defer logs.Close()
	a := &app{out: &out, console: ui.NewConsole(logs)}
	code := a.run(t.Context(), args)
	return out.String(), code
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for commands := []*cobra.Command{new(app).root()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		cmd := commands[0]
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %s lacks a summary or an example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			_, command, _ := strings.Cut(line, "etcdspray ")
			words := strings.Fields(command)
			if end := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word[:1], ">|#") }); end >= 0 {
				words = words[:end]
			}
			found, rest, err := new(app).root().Find(words)
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = errors.Join(found.ValidateArgs(found.Flags().Args()), found.ValidateRequiredFlags(), found.ValidateFlagGroups())
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}

func TestJinjaCasesThroughExplain(t *testing.T) {
	var vars map[string]json.RawMessage
	var cases []struct {
		Src               string
		Expression, Error bool
		Want              any
	}
	const recorded = "../../inventory/internal/jinja/testdata/jinja2/"
	for file, into := range map[string]any{"vars.json": &vars, "cases.json": &cases} {
		if err := json.Unmarshal(orFail(os.ReadFile(recorded+file)), into); err != nil {
			t.Fatal(err)
		}
	}
	// In an inventory, Ansible's own variables would hide the cases' variables of the same names.
	var prelude strings.Builder
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		fmt.Fprintf(&prelude, "{%% set %[1]s = given.%[1]s %%}", name)
	}
	all := map[string]any{"given": vars}
	for i, c := range cases {
		if c.Expression {
			c.Src = "{% set result = " + c.Src + " %}{{ result }}"
		}
		all[fmt.Sprint("case", i)] = prelude.String() + c.Src
	}
	inFolder(t, map[string]string{"hosts": "a", "group_vars/all.json": string(orFail(json.Marshal(all)))})
	for i, c := range cases {
		out, code := execute(t, "inventory", "explain", fmt.Sprint("case", i), "-i", "hosts", "--format", "json")
		var got struct{ Hosts map[string]explanation }
		_ = json.Unmarshal([]byte(out), &got)
		if c.Error && code != exitBadInput || !c.Error && (code != 0 || !reflect.DeepEqual(got.Hosts["a"].Value, c.Want)) {
			t.Errorf("%s gives %#v and exit code %d, want %#v", c.Src, got.Hosts["a"].Value, code, c.Want)
		}
	}
}

func TestPullMakesABundle(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "archive") }))
	defer mirror.Close()
	sum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("archive")))
	inFolder(t, map[string]string{"hosts": "[etcd]\na github_url=" + mirror.URL + " etcd_version=3.6.1 etcd_binary_checksum=" + sum})
	out, code := execute(t, "artifacts", "pull", "-i", "hosts", "-o", "bundle")
	if code != 0 || out != "bundle holds 1 file and 0 images.\n" {
		t.Fatalf("got %q and exit code %d", out, code)
	}
	store := artifact.NewStore(artifact.Options{Bundle: orFail(artifact.OpenBundle("bundle"))})
	if _, err := store.Fetch(t.Context(), artifact.File{Name: "etcd 3.6.1 (amd64)", Checksum: sum}); err != nil {
		t.Error(err)
	}
}
