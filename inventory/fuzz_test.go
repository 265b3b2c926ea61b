package inventory_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/etcdspray/etcdspray/inventory"
)

func isInputError(err error) bool {
	_, ok := errors.AsType[*inventory.Error](err)
	return ok
}

// FuzzSource covers INI and, by the first line, YAML.
func FuzzSource(f *testing.F) {
	f.Add("loose\n[a]\nn[01:03]:22 x=\"[1, {'k': (2,)}]\" y='{{ x }}'\n[2001:db8::1]:22\n" +
		"[b:children]\na\n[b:vars]\nz = r'a' \"\\x41\" # c\n")
	f.Add("[all]\nall\nungrouped\nkube-node a=1\n[kube-node]\nn\n[ungrouped:children]\nkube-node\n")
	f.Add("all:\n  vars: &v {a: 1:30, b: !unsafe x?, c: \"\\/\"}\n  children:\n    kube-node:\n      hosts:\n        n[1:2]: {<<: *v}\n")
	f.Add(`{"g": {"hosts": {"h": {"a": [1e3, {"__ansible_vault": "x"}]}}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		inv, err := loadText(content)
		if err != nil {
			if !isInputError(err) {
				t.Fatalf("an error without a position: %v", err)
			}
			return
		}
		check(t, inv.WriteList(io.Discard))
		for _, view := range []*inventory.Inventory{inv, inv.Kubespray()} {
			if view.Err() != nil {
				continue
			}
			for _, d := range view.Definitions() {
				if d.Format == inventory.FormatINI && utf8.ValidString(content) && !strings.ContainsAny(content, "\"'\\\r\ufeff\x00") {
					line := []rune(strings.Split(content, "\n")[d.Pos.Line-1])
					equal(t, "the key is at its column", strings.HasPrefix(string(line[d.Column-1:]), d.Name), true)
				}
				for _, host := range view.HostsOf(d) {
					equal(t, "HostsOf agrees with DefinitionsOf", slices.Contains(view.DefinitionsOf(host, d.Name), d), true)
				}
			}
		}
	})
}

func FuzzMatch(f *testing.F) {
	inv, err := loadText("lone\n[web]\nw[1:4]\n[db]\nd.example.com\n2001:db8::1\nw1\n[empty]\n")
	check(f, err)
	for _, seed := range []string{"web:&db:!w1", "web[1:2],db[-1]", "~w[12]", "w[!1]*", "2001:db8::1", "web[99999999999999999999:]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, limit string) {
		if strings.Contains(limit, "@") { // would read a file
			return
		}
		hosts, err := inv.Match(limit)
		if err != nil {
			equal(t, "the error is an *Error", isInputError(err), true)
			return
		}
		inOrder := slices.DeleteFunc(inv.Hosts(), func(host string) bool { return !slices.Contains(hosts, host) })
		equal(t, "hosts of the inventory, once each and in its order", hosts, inOrder)
	})
}
