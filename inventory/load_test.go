package inventory_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/etcdspray/etcdspray/inventory"
)

// repeat joins format, filled with i and i+1, for each i below n.
func repeat(n int, format string) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i, i+1)
	}
	return out.String()
}

func TestBadSources(t *testing.T) {
	for _, c := range []struct {
		content string
		line    int
		want    string
	}{
		{"[a]\n[my group]", 2, "invalid section"},
		{"[a]\n[b] ; note", 2, "invalid section"},
		{"[a:var]", 1, "use :vars or :children"},
		{"[a]\nh password=a hunter2", 2, "expected name=value at column 14"},
		{"[a]\nh password='hunter2", 2, "is not closed"},
		{"h a=1 \\\n b=2", 1, "one line"},
		{"[a]\n[a:vars]\npassword: hunter2", 3, "expected name=value"},
		{"h\n[a:vars]\nx=1", 2, "not declared"},
		{"[a:children]\n\nb", 3, "lists b, which is not a group"},
		{"[a:children]\nb c", 2, "one group name"},
		{"[a:children]\nb\n[b:children]\na", 4, "contains itself: a -> b -> a"},
		{"[a:children]\nall", 2, "contains itself"},
		{"[a]\n[a:vars]\nansible_group_priority=high", 3, "whole number"},
		{"[a]\nh\u00a0ip=1", 2, "U+00A0"},
		{"[a]\nh name=caf\xe9", 2, "save the file as UTF-8"},
		{"[a]\n# caf\xe9", 2, "save the file as UTF-8"},
		{"[\x00a\x00]\x00", 1, "save the file as UTF-8"},
		{"[a]\nh\x00", 2, "NUL"},
		{"[a]\nall:", 2, "looks like YAML"},
		{"```ini\n[a]\nh\n```", 1, "Markdown fence"},
		{"[a]\n<<<<<<< HEAD\nh", 2, "merge conflict"},
		{"all:\n  vars:\n    a:\u00a01\n    b: 2", 3, "U+00A0"},
		{"all:\n  hosts:\n    h:\n      a:\u00a01", 3, "U+00A0"},
		{"n[01:100]", 1, "same length"},
		{"n[1-3]", 1, "write it as"},
		{"n[1:3:0]", 1, "write it as"},
		{"n[c:a]", 1, "ends before it begins"},
		{"n[1:3", 1, "no closing"},
		{"all:\n  hosts:\n    a:\n    b:\n   c:\n  vars:\n", 5, "check the indentation"},
		{"all:\n\thosts:", 2, "not tabs"},
		{"all:\n  hosts:\n    - a", 2, "with no dash"},
		{"all:\n  hosts:\n    a: ip=1", 3, "must be a mapping"},
		{"all:\n  hosts:\n    10:", 3, "in quotes"},
		{"all:\n  children:\n    etcd: [a]", 3, `under "hosts:"`},
		{"all:\n  children:\n    etcd: a", 3, `under "hosts:"`},
		{"all:\n  vars:\n    a: {{ b }}", 3, "in quotes"},
		{"all:\n  vars:\n    a: {{ b }}/c\n    d: 1", 3, "needs quotes"},
		{"all:\n  vars:\n    a: *hunter2\n    b: 1", 3, "no anchor"},
		{"all:\n  vars:\n    a: !hunter2", 3, "tag is unknown"},
		{"all:\n  vars: &v\n    a: *v", 3, "contains it"},
		{"all:\n  vars:\n    <<: 1", 3, "merges a mapping"},
		{"all:\n---\nother:\n  hosts:", 2, "second document"},
		{"---\n- hosts: all", 2, "mapping of groups"},
		{"# cloud\nplugin: amazon.aws.aws_ec2", 2, "plugins are not supported"},
		{"\x00GITCRYPT\x00", 0, "git-crypt unlock"},

		{"n[0:99999999999]", 1, "limit of 100000"},
		{"n[0:999][0:999]", 1, "limit of 100000"},
		{"a[1:60000]\nb[1:60000]", 2, "limit of 100000"},
		{strings.Repeat("n[1:99999]\n", 20), 11, "host entries"},
		{"n[1:99999]" + repeat(30, " v%d=%d"), 1, "variable definitions"},
		{strings.Repeat("n", 2000), 1, "limit of 1024"},
		{repeat(150, "[g%d:children]\ng%d\n") + "[g150]", 200, "limit of 100 levels"},
		{"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), 1, "limit of 100 levels"},
		{`{"a": ` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}", 1, "limit of 100 levels"},
		{"a0: &a0 1\n" + repeat(200, "a%[2]d: &a%[2]d [*a%[1]d]\n"), 100, "limit of 100 levels"},
		{"a0: &a0 1\n" + repeat(50, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"), 20, "aliases expanded"},
		{"a: [" + strings.Repeat("a,", 2_000_000) + "]", 0, "limit of 2000000 values"},
		{strings.Repeat("#", 32<<20+1), 0, "limit of 32 MiB"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := loadText(c.content)
			wantError(t, err, inventory.Position{File: "hosts", Line: c.line}.String(), c.want)
		})
	}
}

// loadText loads one source that is not on the disk.
func loadText(content string) (*inventory.Inventory, error) {
	read := func(string) ([]byte, error) { return []byte(content), nil }
	return inventory.Load(inventory.Options{Sources: []string{"hosts"}, ReadFile: read})
}

func TestBadFiles(t *testing.T) {
	for _, c := range []struct{ files, source, pos, want string }{
		{"", "absent", "absent", "check the path"},
		{"-- hosts --\nh\n-- group_vars/all.yml --\n\na=1", "hosts", "group_vars/all.yml:2", `"name: value"`},
		{"-- hosts --\nh\n-- host_vars/h/a.yml --\n- a", "hosts", "host_vars/h/a.yml:1", "found a list"},
		{"-- inv/a --\nh\n-- inv/b --\n[etcd]\nh oops", "inv", "inv/b:2", "name=value"},
		{"-- inv/hosts --\nh oops", "inv", "inv/hosts:1", "name=value"},
		{"-- inv/cloud.yml --\nplugin: x", "inv", "inv/cloud.yml:1", "plugins"},
		{"-- a.toml --\n[all.hosts]", "a.toml", "a.toml", "TOML"},
		{"-- inv/s --\n#!/bin/sh\nexit 3", "inv", "inv/s", "exit status 3"},
		{"-- s --\n#!/bin/sh\necho hunter2", "s", "s", "JSON object"},
		{"-- s --\n#!/no/such/shell", "s", "s", "interpreter"},
		{"-- s --\n#!/bin/sh\necho '{\"g\": {\"hosts\": \"h\"}}'", "s", "s", "hosts must be a list"},
		{"-- s --\n#!/bin/sh\nexec cat /dev/zero", "s", "s", "limit of 32 MiB"},
	} {
		t.Run(c.want, func(t *testing.T) {
			enter(t, c.files)
			_, err := inventory.Load(inventory.Options{Sources: []string{c.source}})
			wantError(t, err, c.pos, c.want)
		})
	}
}

func TestBadExtraVars(t *testing.T) {
	for arg, want := range map[string]string{
		"a='hunter2":    "not closed",
		"./vars.yml":    `put "@"`,
		"@":             "must follow",
		"[1]":           "found a list",
		`{"a": hunter2`: "invalid YAML",
	} {
		_, err := inventory.Load(inventory.Options{ExtraVars: []string{arg}})
		wantError(t, err, "-e", want)
	}
}

func TestWarnings(t *testing.T) {
	enter(t, `
-- inv/hosts --
[etcd]
etcd
e2
x=1
n[3:1]
[bastion]
bastion
-- inv/nothing --
-- inv/notes --
some words
-- inv/group_vars/all/a.yml --
a: 1
a: 2
token=hunter2: 3
-- inv/group_vars/all.yml --
b: 1
-- inv/group_vars/nobody.yml --
a: 1
a: 2
`)
	inv := mustLoad(t, inventory.Options{Sources: []string{"inv"}, ExtraVars: []string{"a=b hunter2"}})
	var got []string
	for _, w := range inv.Warnings() {
		got = append(got, w.String())
	}
	equal(t, "warnings", got, []string{
		`inv/hosts:4: this line adds a host with "=" in its name; a variable belongs under [etcd:vars]`,
		`inv/hosts:5: n[3:1] names no host, since its range ends before it begins`,
		"inv/notes:1: this file is skipped, because it is not an inventory: " +
			`expected name=value at column 6; put a value with spaces in quotes, and start a comment with "#"`,
		`inv/nothing: this source names no host and no group`,
		`inv/hosts:1: etcd is both a group and a host, so variables written next to the host may go to the group; rename one`,
		`-e: words that are not name=value are ignored; put a value with spaces in inner quotes, and "@" before the name of a file`,
		`inv/group_vars/all/a.yml:2: "a" is also set on line 1; the last value is used`,
		`inv/group_vars/all/a.yml:3: "token=..." is not a valid variable name: use letters, digits and underscores`,
		`inv/group_vars/all.yml: this is ignored, because Ansible reads only inv/group_vars/all; merge the two`,
	})
}

func TestFolderSkips(t *testing.T) {
	enter(t, `
-- inv/a.ini --
a
-- inv/b.txt --
b
-- inv/credentials/key.creds --
c
-- inv/loop -> . --
-- inv/group_vars/all/loop -> . --
`)
	check(t, os.Chmod("inv/a.ini", 0o755)) // as on a Windows share
	options := inventory.Options{Sources: []string{"inv"}}
	equal(t, "by default", mustLoad(t, options).Hosts(), []string{"a"})
	options.IgnoreExtensions, options.IgnorePatterns = []string{".ini"}, []string{}
	equal(t, "as configured", mustLoad(t, options).Hosts(), []string{"b", "c"})
	equal(t, "warnings, with other hosts", len(mustLoad(t, options).Warnings()), 0)

	options.IgnoreExtensions = []string{".ini", ".txt", ".creds"}
	var named []string
	for _, w := range mustLoad(t, options).Warnings() {
		named = append(named, w.Pos.File)
	}
	equal(t, "the files that might have had hosts", named, []string{"inv/a.ini"})
}

func TestFolderSkipsBinaryDataButNotAnInventoryInAnotherEncoding(t *testing.T) {
	enter(t, "-- inv/a.ini --\na\n")
	options := inventory.Options{Sources: []string{"inv"}}
	check(t, os.WriteFile("inv/logo.png", []byte("\x89PNG\r\n\x00"), 0o600))
	equal(t, "hosts", mustLoad(t, options).Hosts(), []string{"a"})

	check(t, os.WriteFile("inv/more", []byte("[\x00g\x00]\x00\n\x00b\x00\n\x00"), 0o600))
	_, err := inventory.Load(options)
	equal(t, "error", fmt.Sprint(err), "inv/more:1: this line has a NUL byte, so it is not UTF-8 text; save the file as UTF-8")
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	wide := func(s string, high int) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(s)) {
			out = append(out, byte(unit>>(8*high)), byte(unit>>(8*(1-high))))
		}
		return string(out)
	}
	for name, save := range map[string]func(string) string{
		"BOM":             func(s string) string { return "\ufeff" + s },
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16LE":        func(s string) string { return wide("\ufeff"+s, 0) },
		"UTF-16BE":        func(s string) string { return wide("\ufeff"+s, 1) },
		"no final break":  strings.TrimSpace,
		"DOS end of file": func(s string) string { return s + "\x1a" },
	} {
		for _, clean := range []string{"[g] # note\nh   a=é\n", "g: {hosts: # note\n{h: {a: é}}}\n"} {
			describe := func(content string) string {
				inv, err := loadText(content)
				check(t, err)
				return fmt.Sprint(inv.Group("g"), describeAll(inv, inv.Definitions()))
			}
			equal(t, name, describe(save(clean)), describe(clean))
		}
	}
}

func readFixture(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	check(t, err)
	return string(data)
}

// inlineSecret is a YAML value that holds "hunter2", under the vault id "prod".
func inlineSecret(t *testing.T) string {
	return "!vault |\n  " + strings.ReplaceAll(readFixture(t, "value.vault"), "\n", "\n  ") + "\n"
}

func TestVaultPasswordIsAskedForOnceAndOnlyWhenNeeded(t *testing.T) {
	file := readFixture(t, "file.vault")
	enter(t, "-- hosts --\n[kube_node]\nh\n-- group_vars/all.yml --\nplain: 1\ntoken: "+inlineSecret(t)+
		"-- group_vars/nobody.yml --\n"+file+"-- group_vars/k8s_cluster.yml --\n"+file)
	asked := 0
	inv := mustLoad(t, inventory.Options{Sources: []string{"hosts"}, VaultSecrets: func() ([]inventory.VaultSecret, error) {
		asked++
		return testSecrets()
	}})
	check(t, inv.WriteList(&strings.Builder{}))
	lookUp(t, inv.Resolver(inventory.Layers{}), "h", "plain")
	equal(t, "prompts before any need", asked, 0)

	r := inv.Kubespray().Resolver(inventory.Layers{})
	equal(t, "inline", lookUp(t, r, "h", "token").Data, "hunter2")
	equal(t, "file", lookUp(t, r, "h", "password").Data, "hunter2")
	equal(t, "prompts", asked, 1)
}

func TestVaultErrors(t *testing.T) {
	value := readFixture(t, "value.vault")
	wrong := func() ([]inventory.VaultSecret, error) {
		return []inventory.VaultSecret{{Password: []byte("hunter2")}, {ID: "dev", Password: []byte("x")}}, nil
	}
	for _, c := range []struct {
		content string
		secrets func() ([]inventory.VaultSecret, error)
		want    string
	}{
		{value, nil, `vault id "prod", and no password was given`},
		{value, wrong, `vault id "prod", and no password opens it (tried vault id "default", "dev")`},
		{value, func() ([]inventory.VaultSecret, error) { return nil, errors.New("no terminal") }, "no terminal"},
		{value[:len(value)-20], testSecrets, "damaged"},
		{strings.Replace(value, "1.2", "1.0", 1), testSecrets, "rekey"},
		{strings.ReplaceAll(value, "\n", " "), testSecrets, "one line"},
	} {
		t.Run(c.want, func(t *testing.T) {
			enter(t, "-- hosts --\n[kube_node]\nh\n-- group_vars/k8s_cluster.yml --\n"+c.content)
			view := mustLoad(t, inventory.Options{Sources: []string{"hosts"}, VaultSecrets: c.secrets}).Kubespray()
			wantError(t, view.Err(), "group_vars/k8s_cluster.yml", c.want)
			_, _, err := view.Resolver(inventory.Layers{}).Lookup("h", "anything")
			wantError(t, err, "group_vars/k8s_cluster.yml", c.want)
		})
	}
}
