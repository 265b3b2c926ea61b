package inventory_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/inventory"
)

func describeAll(inv *inventory.Inventory, definitions []*inventory.Definition) []string {
	var lines []string
	for _, d := range definitions {
		scope, format := []string{"group", "host", "extra"}[d.Scope], []string{"yaml", "ini", "other"}[d.Format]
		lines = append(lines, fmt.Sprintf("%v:%d %s %s=%s %s:%s %v",
			d.Pos, d.Column, format, d.Name, d.Text, scope, d.Owner, inv.HostsOf(d)))
	}
	return lines
}

func TestDefinitions(t *testing.T) {
	enter(t, `
-- hosts --
[g]
  é[1:2]:22 a="x y"	"b"=1.30
[g:vars]
 a = 'yes'
-- more.yml --
g:
  vars: {a: lost}
g:
  hosts:
    h: {"c": [1]}
-- group_vars/g.yml --
a: 1 # `+"\u2028"+`
base: &base
  a: 2
<<: *base
a: 1.30
-- group_vars/g.json --
{"é": "\/", "a": 3}
-- host_vars/gone.yml --
a: yes
`)
	inv := mustLoad(t, inventory.Options{Sources: []string{"hosts", "more.yml"}, ExtraVars: []string{"a=4", "{b: 5}"}})
	equal(t, "Definitions", describeAll(inv, inv.Definitions()), []string{
		"hosts:2:0 other ansible_port=22 host:é1 [é1]",
		"hosts:2:0 other ansible_port=22 host:é2 [é2]",
		"hosts:2:13 ini a=x y host:é1 [é1]",
		"hosts:2:13 ini a=x y host:é2 [é2]",
		"hosts:2:21 ini b=1.30 host:é1 [é1]",
		"hosts:2:21 ini b=1.30 host:é2 [é2]",
		"hosts:4:2 ini a=yes group:g [é1 é2 h]",
		"more.yml:2:10 yaml a=lost group:g []",
		"more.yml:5:9 yaml c= host:h [h]",
		"group_vars/g.json:1:2 yaml é=/ group:g []",
		"group_vars/g.json:1:13 yaml a=3 group:g []",
		"group_vars/g.yml:1:1 yaml a=1 group:g [é1 é2 h]",
		"group_vars/g.yml:2:1 yaml base= group:g [é1 é2 h]",
		"group_vars/g.yml:3:3 yaml a=2 group:g [é1 é2 h]",
		"group_vars/g.yml:5:1 yaml a=1.30 group:g [é1 é2 h]",
		"host_vars/gone.yml:1:1 yaml a=yes host:gone []",
		"-e:0 other a=4 extra: [é1 é2 h]",
		"-e:0 other b=5 extra: [é1 é2 h]",
	})
	var texts []string
	for _, d := range inv.DefinitionsOf("é1", "a") {
		texts = append(texts, d.Text)
	}
	equal(t, "DefinitionsOf", texts, []string{"yes", "1", "2", "1.30", "x y", "4"})
	equal(t, "Names", inv.Names("h"), []string{"a", "b", "base", "c"})
}

func TestWhatADefinitionHolds(t *testing.T) {
	inv := load(t, "-- hosts --\nh\n-- host_vars/h.yml --\n"+readFixture(t, "file.vault")+`-- group_vars/all.yml --
plain: {a: [yes, !unsafe "{{ x }}"]}
templated: ["{{ b | default(a) }}", {c: "{{ hostvars[b].ip }}"}, "{{ broken"]
inline: `+inlineSecret(t))
	var got []string
	for _, d := range inv.Definitions() {
		value, ok := d.Literal()
		got = append(got, fmt.Sprintf("%s %s %v %v %q %v", d.Name, toJSON(t, value), ok, d.Secret, d.Text, d.References()))
	}
	equal(t, "definitions", got[:4], []string{
		`plain {"a":[true,"{{ x }}"]} true false "" []`,
		`templated null false false "" [a b hostvars ip]`,
		`inline null false true "" []`,
		`password "hunter2" true true "" []`,
	})
}

func TestGroups(t *testing.T) {
	inv := load(t, `
-- hosts --
[k8s-cluster:children]
kube-master
[kube-master]
m2
m1
[kube-master:vars]
[empty]
`)
	equal(t, "mentions", fmt.Sprint(inv.GroupMentions("kube-master")), "[hosts:2 hosts:3 hosts:6]")
	equal(t, "an empty group", inv.Group("empty"), []string{})
	equal(t, "an absent group", inv.Group("absent"), nil)

	view := inv.Kubespray()
	equal(t, "the successor", view.Group("kube_control_plane"), []string{"m2", "m1"})
	equal(t, "a group without hosts is made", view.Group("kube_node") != nil, false)
	equal(t, "the original has changed", inv.Group("kube_control_plane") != nil, false)
	equal(t, "the view of the view is the view", view.Kubespray() == view, true)
	wantError(t, inv.WriteGraph(io.Discard, "absent", false), "", `no group "absent"`)
	wantError(t, inv.WriteHost(io.Discard, "m*"), "", "matches 2 hosts")

	var out strings.Builder
	check(t, inv.WriteGraph(&out, "k8s-cluster", false))
	equal(t, "graph", out.String(), "@k8s-cluster:\n  |--@kube-master:\n  |  |--m2\n  |  |--m1\n")
}

func TestMatch(t *testing.T) {
	inv := load(t, "-- hosts --\n[g]\nc\na\nb\n-- retry --\nb\r\n\nc\n-- empty --\n")
	for limit, want := range map[string]string{"": "[c a b]", "b,a,c": "[c a b]", "@retry": "[c b]", "@retry,!c": "[b]"} {
		hosts, err := inv.Match(limit)
		check(t, err)
		equal(t, limit, fmt.Sprint(hosts), want)
	}
	for limit, want := range map[string]string{
		"z": "matches no host", "@empty": "matches no host", ",": "matches no host",
		"g[3]": "out of range", "~(": "missing closing", "a,!": "must follow",
	} {
		_, err := inv.Match(limit)
		wantError(t, err, "", want)
	}
	_, err := inv.Match("@absent")
	wantError(t, err, "absent", "no such file")
	equal(t, "Unmatched", inv.Unmatched("g,typo,!oops"), []string{"typo", "oops"})
}
