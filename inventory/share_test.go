package inventory_test

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/etcdspray/etcdspray/inventory"
)

func loadWithLoop(t *testing.T, template string) *inventory.Inventory {
	t.Helper()
	return mustLoad(t, unpack(t, txtar.Parse([]byte(`-i $DIR/hosts.ini
-- hosts.ini --
[x]
a ip=1 zone=east
b ip=2 zone=east rack=7
[y]
c ip=3 zone=west
d ip=4 zone=east size=1.0
-- group_vars/all.yml --
size: 1
label: "{{ zone }}!"
nested: {near: "{{ zone }}", unused: "{{ nothing }}"}
listed: ["{{ zone }}", "{{ rack }}"]
ips: "{{ groups.all | map('extract', hostvars, 'ip') | join }}"
loop: `+strconv.Quote(template)+"\n"))).options())
}

func TestHostsShareAResultOnlyWhereItIsTheSame(t *testing.T) {
	for _, template := range []string{
		"{{ ips }}", "{{ ips }}{{ zone }}", "{{ label }}{{ ips }}", "{{ ips }}{{ size }}", "{{ ips }}{{ rack | default(0) }}",
		"{{ ips }}{{ nested.near }}", "{{ ips }}{{ listed[0] }}", "{{ ips }}{{ listed[1] | default(0) }}", "{{ ips }}{{ rack }}",
		"{{ ips }}{{ vars.ip }}", "{{ ips }}{{ vars['zo' + 'ne'] }}", "{{ ips }}{{ lookup('vars', 'ip') }}", "{{ ips }}{{ group_names }}",
		"{{ hostvars[inventory_hostname].ip }}", "{{ hostvars.a.label }}{{ label }}", "{{ groups.all | difference([inventory_hostname]) }}",
		"{{ ips }}{{ ip if zone == 'west' else rack | default('') }}", "{{ hostvars.a.nothing }}", "{{ hostvars.a.loop }}",
		"{{ omit if zone == 'west' and ips else ips }}",
	} {
		inv := loadWithLoop(t, template)
		shared := inv.Resolver(inventory.Layers{})
		for _, host := range inv.Hosts() {
			got, want := fmt.Sprint(shared.Lookup(host, "loop")), fmt.Sprint(inv.Resolver(inventory.Layers{}).Lookup(host, "loop"))
			if got != want {
				t.Errorf("%s on %s gives %s, but alone it gives %s", template, host, got, want)
			}
		}
	}
}

func TestALoopOverAllHostsRunsOnceForHostsThatAgree(t *testing.T) {
	inv := loadWithLoop(t, "{% for h in groups.all %}{{ hostvars[h].ip }}.{{ label }}{{ nested.near }},{% endfor %}")
	reads := 0
	vars := inv.Resolver(inventory.Layers{Facts: func(_ *inventory.Resolver, _, name string) (any, bool, error) {
		if name == "ip" {
			reads++
		}
		return nil, false, nil
	}})
	for _, host := range inv.Hosts() {
		_, _, err := vars.Lookup(host, "loop")
		check(t, err)
	}
	if want := 2 * len(inv.Hosts()); reads != want {
		t.Errorf("ip was read %d times, want %d: once for each host and zone", reads, want)
	}
}

func TestALoopThatLacksAFactRunsAgainOnlyWhenTheFactIsThere(t *testing.T) {
	inv := loadWithLoop(t, "{% for h in groups.all %}{{ hostvars[h].fact }}{% endfor %}")
	missing, loops := errors.New("not gathered"), 0
	gathered := false
	vars := inv.Resolver(inventory.Layers{Facts: func(_ *inventory.Resolver, host, name string) (any, bool, error) {
		if name == "fact" && host == "a" {
			loops++
		}
		if name == "fact" && host == "d" && !gathered {
			return nil, false, missing
		}
		return host, name == "fact", nil
	}})
	for _, host := range inv.Hosts() {
		if _, _, err := vars.Lookup(host, "loop"); !errors.Is(err, missing) {
			t.Errorf("%s gives %v", host, err)
		}
	}
	gathered = true
	if value, _, err := vars.Lookup("b", "loop"); value.Data != "abcd" || loops != 2 {
		t.Errorf("got %v, %v after %d loops, want abcd after 2", value.Data, err, loops)
	}
}
