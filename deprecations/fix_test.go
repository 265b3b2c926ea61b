package deprecations

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/etcdspray/etcdspray/inventory"
)

func TestFixKeepsHowFilesAreSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":  func(s string) string { return "\ufeff" + s },
		"UTF-16BE with CRLF": func(s string) string {
			s = strings.ReplaceAll("\ufeff# café 😀\n"+s, "\n", "\r\n")
			data, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(s)))
			return string(data)
		},
		"UTF-16": func(s string) string {
			data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+s)))
			return string(data)
		},
	} {
		for _, source := range []string{"old-switch", "switch-off", "old-groups", "mirror-v"} {
			t.Run(name+"/"+source, func(t *testing.T) {
				saved := func(clean files) files {
					for path, content := range clean {
						clean[path] = save(content)
					}
					return clean
				}
				before := enterCase(t, source)
				fix(t, here(), Options{})
				want := saved(read(t, "."))
				saved(before).enter(t)
				fix(t, here(), Options{})
				equal(t, "files", read(t, "."), want)
			})
		}
	}
}

func TestFixKeepsModesAndLinks(t *testing.T) {
	files{"prod/hosts.ini": "[kube-node]\nw\n[etcd]\ne\n", "shared.yml": "kube_version: v1.31.4\n", "prod/group_vars/.keep": ""}.enter(t)
	ok(t, os.Chmod("shared.yml", 0o440))
	ok(t, os.Symlink("../../shared.yml", "prod/group_vars/kube-node.yml"))
	ok(t, os.Symlink("../../shared.yml", "prod/group_vars/etcd.yml"))

	equal(t, "left", fix(t, inventory.Options{Sources: []string{"prod/hosts.ini"}}, Options{}).Left, nil)
	equal(t, "files", read(t, "."), files{
		"prod/hosts.ini": "[kube_node]\nw\n[etcd]\ne\n", "shared.yml": "kube_version: 1.31.4\n", "prod/group_vars/.keep": "",
	})
	equal(t, "mode", must(os.Stat("shared.yml"))(t).Mode(), fs.FileMode(0o440))
	for _, link := range []string{"kube_node.yml", "etcd.yml"} {
		equal(t, link, must(os.Readlink("prod/group_vars/"+link))(t), "../../shared.yml")
	}
}

func TestFixLeavesAFolderThatALinkLeadsInto(t *testing.T) {
	files{"hosts.ini": "[kube-node]\nw\n[etcd]\ne\n", "group_vars/kube-node/main.yml": "a: 1\n"}.enter(t)
	ok(t, os.Symlink("kube-node", "group_vars/etcd"))
	mentions(t, fix(t, here(), Options{}).Left[0].Unfixed, "group_vars/etcd/main.yml is a link")
}

func TestFixWritesNothingUntilApplied(t *testing.T) {
	want := enterCase(t, "old-groups")
	patch := must(Fix(here(), Options{}))(t)
	equal(t, "paths", patch.Paths(), []string{"group_vars/k8s_cluster", "group_vars/k8s_cluster/main.yml", "hosts.yml"})
	equal(t, "files", read(t, "."), want)

	want["hosts.yml"] += "# edited meanwhile\n"
	want.write(t, ".")
	err := patch.Apply()
	if err == nil {
		t.Fatal("a stale patch was applied")
	}
	mentions(t, err.Error(), "hosts.yml changed", "nothing was written")
	equal(t, "files", read(t, "."), want)
}

func TestInterruptedFixIsFinishedByTheNext(t *testing.T) {
	inputs := map[string]files{}
	for _, name := range []string{"old-switch", "old-groups", "mirror-v"} {
		inputs[name] = read(t, filepath.Join("testdata/cases", name))
	}
	for _, name := range []string{"switch-beside-type", "switch-narrow", "type-old-sample", "versions", "renames"} {
		inputs[name] = readScenario(t, filepath.Join("testdata/scenarios", name+".txtar")).input
	}
	for name, input := range inputs {
		t.Run(name, func(t *testing.T) {
			input.enter(t)
			steps := fix(t, here(), Options{}).draft.Len()
			want := read(t, ".")
			for taken := 1; taken < steps; taken++ {
				input.enter(t)
				ok(t, must(Fix(here(), Options{}))(t).draft.Apply(taken))
				fix(t, here(), Options{})
				equal(t, "files", read(t, "."), want)
			}
		})
	}
}

func TestVaultedValuesAreNeverShown(t *testing.T) {
	want := read(t, "testdata/vaulted")
	want.enter(t)
	asked := 0
	load := here()
	load.VaultSecrets = func() ([]inventory.VaultSecret, error) {
		asked++
		return []inventory.VaultSecret{{Password: []byte("correct-horse")}}, nil
	}
	opts := Options{EtcdVersion: "3.6.1"}
	patch := must(Fix(load, opts))(t)
	equal(t, "times asked for the password", asked, 1)

	found := check(t, load, opts)
	shown := string(must(json.Marshal([]any{found, patch.Fixed, patch.Left, patch.Diff()}))(t))
	mentions(t, shown, "version-prefix", "openstack_region", "cloud_provider", "etcd-flag-dropped", "edit it with ansible-vault")
	for _, secret := range []string{"hush", "99.77", "88.66", "vsphere\"", ": vsphere", "ENABLE_V2", "AES256"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%q is shown in %s", secret, shown)
		}
	}

	ok(t, patch.Apply())
	want["group_vars/all/inline.yml"] = strings.ReplaceAll(want["group_vars/all/inline.yml"], "confing__name", "config_name")
	equal(t, "files", read(t, "."), want)
}

func TestCheckAsksForNoPassword(t *testing.T) {
	input := read(t, "testdata/vaulted")
	delete(input, "group_vars/etcd.yml")
	input.enter(t)
	load := here()
	load.VaultSecrets = func() ([]inventory.VaultSecret, error) {
		t.Error("asked for a vault password")
		return nil, errors.New("none")
	}
	equal(t, "number of findings", len(check(t, load, Options{})), 3)
}
