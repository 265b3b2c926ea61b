package settings

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/etcdspray/etcdspray/inventory"
)

type files map[string]string

// enter makes a project folder the working directory, beside an empty home. Files that start with #! are executable.
func enter(t *testing.T, content files) (home string) {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "ANSIBLE_") {
			t.Setenv(name, "") // to have it restored
			os.Unsetenv(name)
		}
	}
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		name, mode := strings.Replace(name, "~", home, 1), os.FileMode(0o600)
		if strings.HasPrefix(text, "#!") {
			mode = 0o700
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), mode)); err != nil {
			t.Fatal(err)
		}
	}
	write("~/.ansible.cfg", "") // hides this machine's own
	for name, text := range content {
		write(name, text)
	}
	return home
}

func tryLoad(t *testing.T, args ...string) (*Settings, error) {
	t.Helper()
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return Load(flags)
}

func load(t *testing.T, args ...string) *Settings {
	t.Helper()
	s, err := tryLoad(t, args...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// answer makes the user give these answers, and returns where the questions are collected.
func answer(s *Settings, answers ...string) *[]string {
	var questions []string
	s.Ask = func(_ context.Context, question string, _ bool) (string, error) {
		questions = append(questions, question)
		return answers[len(questions)-1], nil
	}
	return &questions
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantInputError(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*inventory.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want an input error with %q", err, want)
	}
}

func TestPrecedence(t *testing.T) {
	enter(t, nil)
	s := load(t)
	equal(t, []any{s.Forks, s.Timeout, s.Limit}, []any{50, 10 * time.Second, ""})

	enter(t, files{"ansible.cfg": "[ssh_connection]\ntimeout=2\n[defaults]\ntimeout=1\nforks=7"})
	equal(t, load(t).Forks, 7)
	equal(t, load(t).Timeout, 2*time.Second)
	t.Setenv("ANSIBLE_TIMEOUT", "3")
	equal(t, load(t).Timeout, 3*time.Second)
	t.Setenv("ANSIBLE_SSH_TIMEOUT", "4")
	equal(t, load(t).Timeout, 4*time.Second)
	s = load(t, "-T5", "-f", "50", "-l", "a:b")
	equal(t, []any{s.Forks, s.Timeout, s.Limit}, []any{50, 5 * time.Second, "a:b"})
}

func TestCfgDiscovery(t *testing.T) {
	home := enter(t, files{
		"~/.ansible.cfg":    "[defaults]\nforks=1\ninventory=hosts, ~/b,/c",
		"sub/ansible.cfg":   "[defaults]\nforks=2\ninventory=./inventory/",
		"other/ansible.cfg": "[defaults]\nforks=3\ninventory=../x",
	})
	equal(t, load(t).InventoryOptions().Sources, []string{home + "/hosts", home + "/b", "/c"})
	t.Chdir("sub")
	equal(t, load(t).InventoryOptions().Sources, []string{"inventory"})
	equal(t, load(t, "-i", "a,b,", "--inventory-file=c").InventoryOptions().Sources, []string{"a,b,", "c"})

	if err := os.Chmod(".", 0o777); err != nil {
		t.Fatal(err)
	}
	s := load(t)
	equal(t, []int{s.Forks, len(s.Warnings)}, []int{1, 1})

	for _, named := range []string{"../other", "../other/ansible.cfg"} {
		t.Setenv("ANSIBLE_CONFIG", named)
		equal(t, load(t).InventoryOptions().Sources, []string{"../x"})
	}
}

func TestCfgSyntax(t *testing.T) {
	const cfg = `# comment
[DEFAULT]
forks: 9
[defaults] ; comment
  Remote_User = "a;b#c" ; comment
  roles_path = roles:$VIRTUAL_ENV/%(x)s
  inventory_ignore_extensions = ~, .orig,
    # comment
    .creds
[inventory]
ignore_patterns = artifacts, credentials
`
	utf16 := "\xff\xfe" + strings.Join(strings.Split(cfg, ""), "\x00") + "\x00"
	for _, text := range []string{cfg, bom + strings.ReplaceAll(cfg, "\n", "\r\n"), utf16} {
		enter(t, files{"ansible.cfg": text})
		s := load(t, "-e", "a=1,b=2")
		options := s.InventoryOptions()
		equal(t, s.Forks, 9)
		equal(t, s.values[remoteUser].text, "a;b#c")
		equal(t, options.IgnoreExtensions, []string{"~", ".orig", ".creds"})
		equal(t, options.IgnorePatterns, []string{"artifacts", "credentials"})
		equal(t, options.ExtraVars, []string{"a=1,b=2"})
	}
}

func TestBadSettings(t *testing.T) {
	for cfg, want := range map[string]string{
		"[defaults]\nhash_behaviour = merge": `ansible.cfg:2: hash_behaviour: "merge" is not supported`,
		"[defaults]\nprecedence = a":         "ansible.cfg:2: precedence: only Ansible's default order",
		"[defaults]\n\nforks = 0":            `ansible.cfg:3: forks: "0" is not a whole number from 1`,
		"[defaults]\nask_pass = maybe":       "neither true nor false",
		"forks = 1":                          "ansible.cfg:1: this setting is in no section",
		"[defaults]\nforks":                  "ansible.cfg:2: expected [section] or key = value",
		"[\x00d\x00":                         "ansible.cfg:1: this line has a NUL byte",
		"[defaults]\n# caf\xe9":              "ansible.cfg:2: this line is not valid UTF-8; save the file as UTF-8",
		strings.Repeat("#", maxFileSize+1):   "larger than 1 MiB",
	} {
		enter(t, files{"ansible.cfg": cfg})
		_, err := tryLoad(t)
		wantInputError(t, err, want)
	}
	enter(t, nil)
	_, err := tryLoad(t, "-f0")
	wantInputError(t, err, `--forks: "0"`)
	t.Setenv("ANSIBLE_HASH_BEHAVIOUR", "merge")
	_, err = tryLoad(t)
	wantInputError(t, err, `ANSIBLE_HASH_BEHAVIOUR: "merge"`)
}

func TestAliasesReachSubcommands(t *testing.T) {
	enter(t, nil)
	var s *Settings
	root := &cobra.Command{}
	AddFlags(root.PersistentFlags())
	root.AddCommand(&cobra.Command{Use: "sub", RunE: func(cmd *cobra.Command, _ []string) (err error) {
		s, err = Load(cmd.Flags())
		return err
	}})
	root.SetArgs([]string{"sub", "--key-file", "key", "--ask-vault-password"})
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	equal(t, []any{s.values[keyFile].text, s.asks(askVaultPassword)}, []any{"key", true})
}

func FuzzParseCfg(f *testing.F) {
	f.Add("[defaults]\na = 'b' ; c\n  d\n[x]\ne: \"f\\\" g\"")
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseCfg("ansible.cfg", []byte(text))
		for _, entry := range entries {
			if words, _ := (value{text: unquote(entry.text)}).words(); len(words) > len(entry.text) || entry.pos.Line < 1 {
				t.Errorf("got %q from %+v", words, entry)
			}
		}
	})
}
