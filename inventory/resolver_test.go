package inventory_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/etcdspray/etcdspray/inventory"
)

const withVars = "-- hosts --\nh\ni\n-- group_vars/all.yml --\n"

func TestLayers(t *testing.T) {
	inv := load(t, withVars+`
from_inventory: inventory
from_fact: inventory
ip: "{{ from_default }}"
through_hostvars: "{{ hostvars.i.from_default | default('hidden') }}"
`, "from_extra=extra")
	r := inv.Resolver(inventory.Layers{
		Defaults: map[string]any{
			"from_default": "default", "from_inventory": "default",
			"nested": []any{"{{ hostvars.i.from_default }}", int64(1)},
		},
		Facts: func(vars *inventory.Resolver, host, name string) (any, bool, error) {
			if name == "main_ip" {
				value, ok, err := vars.Lookup(host, "ip")
				return value.Data, ok, err
			}
			return "{{ fact }}", name == "from_fact" || name == "from_extra", nil
		},
	})
	for name, want := range map[string]string{
		"from_default": "default false", "from_inventory": "inventory true", "from_fact": "{{ fact }} false",
		"from_extra": "extra true", "main_ip": "default false", "nested": "[default 1] false", "through_hostvars": "hidden true",
	} {
		value := lookUp(t, r, "h", name)
		equal(t, name, fmt.Sprintf("%v %v", value.Data, value.Definition != nil), want)
	}
	_, ok, err := r.Lookup("h", "absent")
	equal(t, "an absent variable", fmt.Sprint(ok, err), "false <nil>")
	_, _, err = r.Lookup("nobody", "ip")
	wantError(t, err, "", `no host "nobody"`)

	equal(t, "another host", lookUp(t, r, "i", "inventory_hostname").Data, "i")
	names, err := r.Eval("h", "{{ hostvars.i | select('match', 'from_|group_') | join(' ') }}")
	check(t, err)
	equal(t, "the names in hostvars", names, "from_default from_extra from_fact from_inventory group_names")

	got, err := r.Eval("i", "{{ inventory_hostname }}-{{ main_ip }}")
	check(t, err)
	equal(t, "Eval", got, "i-default")
	_, err = r.Eval("i", "{{ absent }}")
	wantError(t, err, "", "'absent' is undefined")
}

func TestErrorsNameTheInnermostDefinition(t *testing.T) {
	inv := load(t, withVars+`outer: "{{ inner }}"
inner: "{{ absent }}"
nested:
  good: 1
  bad: "{{ 1 | no_such_filter }}"
uses_good: "{{ nested.good }} {{ outer | default('d') }}"
uses_default: "{{ bad_default }}"
syntax: "{{ 1 + }}"
a: "{{ b }}"
b: "{{ hostvars.i.c }}"
c: "{{ hostvars.h.a }}"
ip: "{{ main_ip | default(hostvars.h.main_ip) }}"
arch: "{{ unreachable }}"
plugin: "{{ lookup('dig', 'a', errors='ignore') }}"
option: "{{ lookup('password', 'a encrypt=sha512_crypt') }}"
file: "{{ lookup('file', 'absent') }}"
`+repeat(150, "long%d: '{{ long%d }}'\n")+
		repeat(60, "wide%d: ['{{ wide%[2]d }}', '{{ wide%[2]d }}']\n")+"wide60: '{{ wide0 }}'\n"+
		"-- host_vars/h.yml --\n"+readFixture(t, "file.vault"))
	errDown := errors.New("host is down")
	r := inv.Resolver(inventory.Layers{
		Defaults: map[string]any{"bad_default": "{{ absent }}", "uses_outer": "{{ outer }}"},
		Facts: func(vars *inventory.Resolver, host, name string) (any, bool, error) {
			switch name {
			case "unreachable":
				return nil, false, errDown
			case "main_ip":
				_, _, err := vars.Lookup(host, "ip")
				return nil, false, fmt.Errorf("main_ip: %w", err)
			}
			return nil, false, nil
		},
	})
	for _, c := range []struct{ name, pos, want string }{
		{"outer", "group_vars/all.yml:2", "inner of host h: 'absent' is undefined"},
		{"uses_outer", "group_vars/all.yml:2", "'absent' is undefined"},
		{"nested", "group_vars/all.yml:5", "no_such_filter"},
		{"uses_default", "group_vars/all.yml:7", "uses_default of host h: bad_default of host h: 'absent'"},
		{"bad_default", "", "'absent' is undefined"},
		{"syntax", "group_vars/all.yml:8", "syntax of host h"},
		{"a", "group_vars/all.yml:9", `a -> b -> hostvars["i"].c -> a`},
		{"ip", "group_vars/all.yml:12", "ip -> main_ip -> ip"},
		{"arch", "group_vars/all.yml:13", "host is down"},
		{"plugin", "group_vars/all.yml:14", `"dig" is not supported`},
		{"option", "group_vars/all.yml:15", `"encrypt"`},
		{"file", "group_vars/all.yml:16", "absent: no such file"},
		{"long0", "group_vars/all.yml:117", "limit of 100 levels"},
		{"wide0", "group_vars/all.yml:167", "refers to itself"},
		{"braces", "host_vars/h.yml:2", "!unsafe"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, _, err := r.Lookup("h", c.name)
			wantError(t, err, c.pos, c.want)
		})
	}
	equal(t, "a value beside broken ones", lookUp(t, r, "h", "uses_good").Data, "1 d")
	for _, name := range []string{"arch", "unreachable"} {
		if _, _, err := r.Lookup("h", name); !errors.Is(err, errDown) {
			t.Errorf("%s: the error of Facts is lost in: %v", name, err)
		}
	}
}

func TestConcurrentFactsAreNoCycle(t *testing.T) {
	const callers = 200
	var allInside, done sync.WaitGroup
	allInside.Add(callers)
	r := load(t, withVars+"ip: 10.0.0.1\n").Resolver(inventory.Layers{
		Facts: func(vars *inventory.Resolver, host, name string) (any, bool, error) {
			if name != "main_ip" {
				return nil, false, nil
			}
			allInside.Done()
			allInside.Wait()
			value, ok, err := vars.Lookup(host, "ip")
			return value.Data, ok, err
		},
	})
	for range callers {
		done.Go(func() {
			value, _, err := r.Lookup("h", "main_ip")
			equal(t, "main_ip", fmt.Sprint(value.Data, " ", err), "10.0.0.1 <nil>")
		})
	}
	done.Wait()
}

func TestSecretsPassThroughReferences(t *testing.T) {
	inv := load(t, withVars+"inline: "+inlineSecret(t)+`
plain: "{{ 1 }}"
derived: ["{{ inline | upper }}"]
twice: "{{ derived }}"
remote: "{{ hostvars.i.password }}"
generated: "{{ lookup('password', '/dev/null') }}"
decrypted: "{{ lookup('file', 'host_vars/i.yml') }}"
as_path: "{{ lookup('file', inline) }}"
-- host_vars/i.yml --
`+readFixture(t, "file.vault"))
	r := inv.Resolver(inventory.Layers{})
	for _, name := range []string{"inline", "derived", "twice", "remote", "generated", "decrypted", "plain"} {
		equal(t, name+" is secret", lookUp(t, r, "h", name).Secret, name != "plain")
	}
	_, _, err := r.Lookup("h", "as_path")
	wantError(t, err, inv.DefinitionsOf("h", "as_path")[0].Pos.String(), "could reveal a secret")
}

const sideEffects = withVars + `piped: "{{ lookup('pipe', 'echo x >> ran', errors='ignore') }}"
password: "{{ lookup('password', 'credentials/key') }}"
failing: "{{ lookup('pipe', 'exit 7 # hunter2') }}"
`

func TestOfflineLookupsLeaveNoTrace(t *testing.T) {
	r := load(t, sideEffects+"stored: \"{{ lookup('password', 'old') }}\"\n-- old --\nabc\n").Resolver(inventory.Layers{})
	_, _, err := r.Lookup("h", "piped")
	wantError(t, err, "group_vars/all.yml:1", "offline")
	_, _, err = r.Lookup("h", "password")
	wantError(t, err, "group_vars/all.yml:2", "would create credentials/key")
	equal(t, "an existing password", lookUp(t, r, "h", "stored").Data, "abc")
	for _, path := range []string{"ran", "credentials"} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was created", path)
		}
	}
}

func TestLookupsWithSideEffects(t *testing.T) {
	enter(t, sideEffects)
	r := mustLoad(t, inventory.Options{Sources: []string{"hosts"}, AllowSideEffects: true}).Resolver(inventory.Layers{})

	passwords := make([]inventory.Value, 16)
	var wg sync.WaitGroup
	for i := range passwords {
		wg.Go(func() { passwords[i], _, _ = r.Lookup([]string{"h", "i"}[i%2], "password") })
	}
	wg.Wait()
	stored, err := os.ReadFile("credentials/key")
	check(t, err)
	equal(t, "the form of the file", regexp.MustCompile(`^[\w.,:-]{20}\n$`).Match(stored), true)
	for _, password := range passwords {
		equal(t, "each caller's password", fmt.Sprintln(password.Data), string(stored))
	}
	for path, want := range map[string]os.FileMode{"credentials": 0o700, "credentials/key": 0o600} {
		info, err := os.Stat(path)
		check(t, err)
		equal(t, "the mode of "+path, info.Mode().Perm(), want)
	}

	lookUp(t, r, "h", "piped")
	lookUp(t, r, "h", "piped")
	ran, err := os.ReadFile("ran")
	check(t, err)
	equal(t, "runs of the command", string(ran), "x\n")
	_, _, err = r.Lookup("h", "failing")
	wantError(t, err, "group_vars/all.yml:3", "exit status 7")
}
