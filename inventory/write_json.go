package inventory

import (
	"io"
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/inventory/internal/pyjson"
	"github.com/etcdspray/etcdspray/inventory/internal/source"
)

const (
	metaKey   = "_meta"
	flushSize = 64 << 10
)

// WriteList writes what ansible-inventory --list prints. As there, templates are
// not evaluated, a !vault stays encrypted, and encrypted files show in the clear.
// Given hosts, as from Match, it leaves the others out.
func (inv *Inventory) WriteList(w io.Writer, hosts ...string) error {
	l := &listWriter{inv: inv, w: w, Encoder: pyjson.Encoder{MarkUnsafe: true}, shared: map[*Definition][]byte{}, only: map[string]bool{}}
	for _, host := range hosts {
		l.only[host] = true
	}
	keys := append(slices.Collect(maps.Keys(inv.groups)), metaKey)
	slices.Sort(keys)
	l.Open('{')
	for _, key := range slices.Compact(keys) {
		if key != metaKey {
			l.group(inv.groups[key])
		} else if err := l.meta(); err != nil {
			return err
		}
	}
	l.Close('}')
	_, err := w.Write(append(l.Out, '\n'))
	return err
}

// WriteHost writes what ansible-inventory --host prints. host may be a pattern
// that selects one host.
func (inv *Inventory) WriteHost(w io.Writer, host string) error {
	if _, ok := inv.layers[host]; !ok {
		hosts, _ := inv.Match(host)
		if len(hosts) != 1 {
			return errorAt(Position{}, "%q matches %d hosts of the inventory; name exactly one", host, len(hosts))
		}
		host = hosts[0]
	}
	var e pyjson.Encoder
	e.Open('{')
	for _, d := range shown(winnersOf(inv.layers[host])) {
		e.Key(d.Name)
		e.Node(d.value)
	}
	e.Close('}')
	_, err := w.Write(append(e.Out, '\n'))
	return err
}

type listWriter struct {
	pyjson.Encoder
	inv    *Inventory
	w      io.Writer
	only   map[string]bool        // empty means every host
	shared map[*Definition][]byte // a group's variable is encoded once for all its hosts

	// The last host's group layers and what wins in them, which the next host mostly shares.
	groupLayers  []*varSet
	groupWinners []*Definition
}

func (l *listWriter) leavesOut(host string) bool { return len(l.only) > 0 && !l.only[host] }

func (l *listWriter) group(g *group) {
	hosts := slices.DeleteFunc(slices.Clone(g.hosts), l.leavesOut)
	if g.name == source.All {
		hosts = nil
	}
	if len(g.children)+len(hosts) == 0 {
		return
	}
	l.Key(g.name)
	l.Open('{')
	if len(g.children) > 0 {
		l.Key("children")
		l.Strings(g.children)
	}
	if len(hosts) > 0 {
		l.Key("hosts")
		l.Strings(hosts)
	}
	l.Close('}')
}

func (l *listWriter) meta() error {
	l.Key(metaKey)
	l.Open('{')
	l.Key("hostvars")
	l.Open('{')
	for _, host := range slices.DeleteFunc(slices.Sorted(maps.Keys(l.inv.hosts)), l.leavesOut) {
		l.host(host)
		if len(l.Out) >= flushSize {
			if _, err := l.w.Write(l.Out); err != nil {
				return err
			}
			l.Out = l.Out[:0]
		}
	}
	l.Close('}')
	l.Key("profile")
	l.String("inventory_legacy")
	l.Close('}')
	return nil
}

func (l *listWriter) host(name string) {
	definitions := shown(l.winners(l.inv.layers[name]))
	if len(definitions) == 0 {
		return
	}
	l.Key(name)
	l.Open('{')
	for _, d := range definitions {
		l.Key(d.Name)
		if encoded, ok := l.shared[d]; ok {
			l.Out = append(l.Out, encoded...)
			continue
		}
		start := len(l.Out)
		l.Node(d.value)
		if d.Scope != ScopeHost {
			l.shared[d] = slices.Clone(l.Out[start:])
		}
	}
	l.Close('}')
}

// winners merges only the host's own layers if its groups are those of the last host.
func (l *listWriter) winners(layers []*varSet) []*Definition {
	n := 0
	for n < len(layers) && layers[n].definitions[0].Scope == ScopeGroup {
		n++
	}
	if !slices.Equal(layers[:n], l.groupLayers) {
		l.groupLayers, l.groupWinners = layers[:n], winnersOf(layers[:n])
	}
	own := winnersOf(layers[n:])
	return override(make([]*Definition, 0, len(l.groupWinners)+len(own)), l.groupWinners, own)
}

// shown drops the definitions that ansible-inventory does not print.
func shown(winners []*Definition) []*Definition {
	return slices.DeleteFunc(winners, func(d *Definition) bool { return isInternal(d.Name) })
}

func isInternal(name string) bool {
	switch name {
	case "ansible_async_path", "ansible_collection_name", "ansible_config_file", "ansible_dependent_role_names",
		"ansible_diff_mode", "ansible_facts", "ansible_forks", "ansible_inventory_sources", "ansible_limit",
		"ansible_play_batch", "ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_role_names",
		"ansible_playbook_python", "ansible_role_name", "ansible_role_names", "ansible_run_tags",
		"ansible_skip_tags", "ansible_verbosity", "ansible_version", "group_names", "groups", "hostvars",
		"inventory_dir", "inventory_file", "inventory_hostname", "inventory_hostname_short", "play_hosts",
		"playbook_dir", "role_name", "role_names", "role_path", "role_uuid":
		return true
	}
	return false
}
