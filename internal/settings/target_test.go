package settings

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/inventory"
)

func tryTarget(t *testing.T, s *Settings, host string) (remote.Target, error) {
	t.Helper()
	options := s.InventoryOptions()
	options.Sources = []string{"hosts.ini"}
	inv, err := inventory.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	facts := func(_ *inventory.Resolver, _, name string) (any, bool, error) {
		if name == "ansible_port" && host == "bare" {
			return nil, false, errors.New("there are no facts before the login")
		}
		return nil, false, nil
	}
	return s.Target(inv, inv.Resolver(inventory.Layers{Facts: facts}), host)
}

func target(t *testing.T, s *Settings, host string) remote.Target {
	t.Helper()
	found, err := tryTarget(t, s, host)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestTargetFromVariables(t *testing.T) {
	home := enter(t, files{
		"hosts.ini": `bare
new ansible_host="{{ ip }}" ip=192.0.2.1 ansible_port=2200 ansible_user=u ansible_password=1234 ` +
			`ansible_become_password=b ansible_private_key_file=~/key
old ansible_host=loses ansible_ssh_host=192.0.2.2 ansible_ssh_port="'23'" ansible_ssh_user=v ansible_ssh_pass=p ` +
			`ansible_sudo_pass=s ansible_sudo_user=etcd
short:2222 ansible_become=no ansible_host_key_checking=false ansible_ssh_timeout=3 ansible_ssh_retries=2
here ansible_connection=ansible.builtin.local ansible_become_method=community.general.doas ansible_sudo_pass=unused
args
`,
		"host_vars/args.yml": `
ansible_user:
ansible_ssh_common_args: -o ProxyCommand="ssh -W %h:%p {{ inventory_hostname }}-gate"
ansible_ssh_extra_args: -4
ansible_become_method: su
ansible_become_exe: sudo su -
`,
	})
	sudo := remote.Become{Method: "sudo"}
	for _, want := range []remote.Target{
		{Name: "bare", Become: sudo},
		{
			Name: "new", Host: "192.0.2.1", Port: 2200, User: "u", Password: "1234", KeyFile: home + "/key",
			Become: remote.Become{Method: "sudo", Password: "b"},
		},
		{
			Name: "old", Host: "192.0.2.2", Port: 23, User: "v", Password: "p",
			Become: remote.Become{Method: "sudo", User: "etcd", Password: "s"},
		},
		{Name: "short", Port: 2222, SkipHostKeyCheck: true, Timeout: 3 * time.Second, ExtraArgs: []string{"-oConnectionAttempts=3"}},
		{Name: "here", Local: true, Become: remote.Become{Method: "doas"}},
		{
			Name: "args", ExtraArgs: []string{"-o", "ProxyCommand=ssh -W %h:%p args-gate", "-4"},
			Become: remote.Become{Method: "su", Program: []string{"sudo", "su", "-"}},
		},
	} {
		equal(t, target(t, load(t), want.Name), want)
	}
}

func TestTargetPrecedence(t *testing.T) {
	enter(t, files{
		"hosts.ini": "bare\nown ansible_user=variable",
		"ansible.cfg": `[defaults]
remote_user = cfg
host_key_checking = False
private_key_file = keys/id
[privilege_escalation]
become = False
become_user = cfg
[ssh_connection]
ssh_args = -o ControlMaster=auto -o ConnectionAttempts=100
`,
	})
	equal(t, target(t, load(t), "bare"), remote.Target{
		Name: "bare", User: "cfg", KeyFile: "keys/id", SkipHostKeyCheck: true,
		Args:   []string{"-o", "ControlMaster=auto", "-o", "ConnectionAttempts=100"},
		Become: remote.Become{Method: "sudo", User: "cfg"},
	})
	t.Setenv("ANSIBLE_REMOTE_USER", "env")
	t.Setenv("ANSIBLE_SSH_ARGS", "")
	equal(t, target(t, load(t), "bare").Args, nil)
	equal(t, target(t, load(t), "bare").User, "env")
	equal(t, target(t, load(t, "-u", "flag"), "bare").User, "flag")
	equal(t, target(t, load(t, "--become-user", "flag"), "bare").Become.User, "flag")
	equal(t, target(t, load(t, "-u", "flag"), "own").User, "variable")
	equal(t, target(t, load(t, "-e", "ansible_user=extra"), "own").User, "extra")
}

func TestBastion(t *testing.T) {
	enter(t, files{"hosts.ini": `node ansible_ssh_private_key_file=node-key
own ansible_ssh_common_args=-4
[bastion]
bastion ansible_host=192.0.2.9 ansible_user=gate ansible_port=2222
`})
	want := &remote.Target{Name: "bastion", Host: "192.0.2.9", Port: 2222, User: "gate", KeyFile: "node-key"}
	equal(t, target(t, load(t), "node").Jump, want)
	equal(t, target(t, load(t), "own").Jump, nil)
	equal(t, target(t, load(t), "bastion").Jump, nil)

	enter(t, files{"hosts.ini": "node ansible_ssh_private_key_file=node-key\nbastion ansible_ssh_private_key_file=own-key"})
	equal(t, target(t, load(t), "node").Jump.KeyFile, "own-key")
}

func TestBadVariables(t *testing.T) {
	for variable, want := range map[string]string{
		"ansible_port=70000":                     `hosts.ini:2: ansible_port: "70000" is not a whole number from 1 to 65535`,
		"ansible_connection=winrm":               "use ssh or local",
		"ansible_become=perhaps":                 "neither true nor false",
		"ansible_become_method=pbrun":            "hosts.ini:2: ansible_become_method: cannot become",
		"ansible_user=[1]":                       "is a list or a mapping",
		"ansible_user={{nobody}}":                "nobody",
		"ansible_ssh_executable=tsh":             "built in",
		"ansible_ssh_pkcs11_provider=lib.so":     "ssh-add -s",
		"ansible_ssh_extra_args='-R 1:h:2'":      "hosts.ini:2: ansible_ssh_extra_args: ssh argument -R is not supported",
		`ansible_ssh_common_args="-o 'Port 22 "`: "quote is not closed",
	} {
		enter(t, files{"hosts.ini": "[etcd]\nnode " + variable})
		_, err := tryTarget(t, load(t), "node")
		wantInputError(t, err, want)
	}
}

func TestPasswordsAreAskedOnceAndOnlyIfNeeded(t *testing.T) {
	enter(t, files{
		"hosts.ini": "a\nb\nown ansible_password=p ansible_become_pass=b",
		"login":     bom + "from file\r\n",
		"sudo":      "#!/bin/sh\necho from script",
	})
	passwords := func(s *Settings, host string) string {
		found := target(t, s, host)
		return found.Password + "/" + found.Become.Password
	}
	s := load(t, "-kK")
	questions := answer(s, "typed", "")
	equal(t, passwords(s, "own"), "p/b")
	equal(t, len(*questions), 0)
	equal(t, passwords(s, "a"), "typed/typed")
	equal(t, passwords(s, "b"), "typed/typed")
	equal(t, len(*questions), 2)

	equal(t, passwords(load(t, "--conn-pass-file", "login", "--become-password-file", "sudo"), "a"), "from file/from script")
	t.Setenv("ANSIBLE_BECOME_PASS", "env")
	equal(t, passwords(load(t), "a"), "/env")
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		` a  'b c'"d e" `:   "a|b cd e",
		`a\ b "\"\x\\" '\'`: `a b|"\x\|\`,
		"''\n#a":            "|#a",
	} {
		words, err := value{text: text}.words()
		equal(t, []any{strings.Join(words, "|"), err}, []any{want, nil})
	}
}
