package inventory_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/etcdspray/etcdspray/inventory"
)

// A testCase is an inventory and questions about it, as a txtar archive. Lines
// of its comment such as "-i hosts", "-e a=1" and "--limit a:b" are arguments
// and questions, and the files in answers/ are what Ansible said.
type testCase struct {
	archive *txtar.Archive
	dir     string
}

const answersFolder = "answers/"

// The questions that take no argument. "--host" and "--limit" take one.
const (
	askList     = "--list"
	askGraph    = "--graph"
	askResolved = "--resolved" // each host's values in a play, after Kubespray's group_by
)

func eachCase(t *testing.T, test func(t *testing.T, path string, c testCase)) {
	paths, _ := filepath.Glob("testdata/cases/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			check(t, err)
			test(t, path, unpack(t, archive))
		})
	}
}

func unpack(t testing.TB, archive *txtar.Archive) testCase {
	c := testCase{archive: archive, dir: t.TempDir()}
	writeFiles(t, c.dir, c.inputs())
	return c
}

func (c testCase) inputs() []txtar.File {
	return slices.DeleteFunc(slices.Clone(c.archive.Files), func(f txtar.File) bool { return strings.HasPrefix(f.Name, answersFolder) })
}

func (c testCase) recorded() map[string]string {
	answers := map[string]string{}
	for _, f := range c.archive.Files {
		if name, ok := strings.CutPrefix(f.Name, answersFolder); ok {
			answers["--"+name] = string(f.Data)
		}
	}
	return answers
}

func (c testCase) arguments(flag string) []string {
	var values []string
	for line := range strings.Lines(string(c.archive.Comment)) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name == flag {
			values = append(values, strings.ReplaceAll(value, "$DIR", c.dir))
		}
	}
	return values
}

func (c testCase) asks(flag string) bool { return len(c.arguments(flag)) > 0 }

func (c testCase) options() inventory.Options {
	return inventory.Options{Sources: c.arguments("-i"), ExtraVars: c.arguments("-e"), VaultSecrets: testSecrets, AllowSideEffects: true}
}

// ourAnswers answers the case's questions with this package.
func (c testCase) ourAnswers(t *testing.T) map[string]string {
	inv := mustLoad(t, c.options())
	answers := map[string]string{}
	for _, flag := range []string{askList, askGraph, askResolved, "--host", "--limit"} {
		var out strings.Builder
		for _, argument := range c.arguments(flag) {
			answer(t, &out, inv, flag, argument)
			answers[flag] = strings.ReplaceAll(out.String(), c.dir, "$DIR")
		}
	}
	return answers
}

func answer(t *testing.T, out *strings.Builder, inv *inventory.Inventory, flag, argument string) {
	switch flag {
	case askList:
		check(t, inv.WriteList(out))
	case askGraph:
		check(t, inv.WriteGraph(out, argument, true))
	case askResolved:
		out.WriteString(resolveAll(t, inv.Kubespray()))
	case "--host":
		check(t, inv.WriteHost(out, argument))
	case "--limit":
		hosts, _ := inv.Match(argument) // selecting no host is an error
		out.WriteString(limitLine(argument, hosts))
	}
}

func limitLine(limit string, hosts []string) string {
	slices.Sort(hosts)
	return fmt.Sprintln(limit, "=>", hosts)
}

func resolveAll(t *testing.T, inv *inventory.Inventory) string {
	r := inv.Resolver(inventory.Layers{})
	byHost := map[string]map[string]any{}
	for _, host := range inv.Hosts() {
		byHost[host] = map[string]any{}
		for _, name := range append(inv.Names(host), "group_names") {
			value, ok, err := r.Lookup(host, name)
			check(t, err)
			if ok && !strings.HasPrefix(name, "ansible_") {
				byHost[host][name] = value.Data
			}
		}
	}
	return resolvedLines(t, byHost)
}

// resolvedLines spells each value on a line, with its keys sorted.
func resolvedLines(t *testing.T, byHost map[string]map[string]any) string {
	var out strings.Builder
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		for _, name := range slices.Sorted(maps.Keys(byHost[host])) {
			var plain any
			check(t, json.Unmarshal([]byte(toJSON(t, byHost[host][name])), &plain))
			fmt.Fprintln(&out, host, name, toJSON(t, plain))
		}
	}
	return out.String()
}

func TestCasesGiveTheRecordedAnswers(t *testing.T) {
	eachCase(t, func(t *testing.T, _ string, c testCase) {
		if len(c.recorded()) == 0 {
			t.Fatal("no answers; record them with: go test -tags differential ./inventory -run Differential -record")
		}
		equal(t, "answers", c.ourAnswers(t), c.recorded())
	})
}
