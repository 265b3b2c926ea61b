package inventory

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/address"
	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// find picks the layer that a host's variable comes from.
func (f *frame) find(host, name string, withDefaults bool) (v variable, ok bool, err error) {
	v = variable{host: host, name: name}
	if v.data, ok, err = f.playVariable(host, name); ok || err != nil {
		return v, ok, err
	}
	d := f.inv.winner(host, name)
	if d == nil || d.Scope == ScopeGroup {
		if v.data, ok = f.inv.hostVariable(host, name); ok {
			return v, true, nil
		}
	}
	if f.facts != nil && f.inv.hosts[host] != nil && (d == nil || d.Scope != ScopeExtra) {
		if v.data, ok, err = f.fact(host, name); ok || err != nil {
			return v, ok, err
		}
	}
	switch {
	case d != nil:
		v.definition, v.node = d, d.value
		f.secret = f.secret || d.encrypted
	case withDefaults && f.defaults[name] != nil:
		v.node = f.defaults[name]
	case name == "omit":
		v.data, f.omits = omitted, true
	default:
		return v, false, nil
	}
	return v, true, nil
}

// playVariable returns those of Ansible's own variables that nothing overrides.
func (f *frame) playVariable(host, name string) (any, bool, error) {
	switch name {
	case "groups":
		f.spansHosts = true
		return f.groups(), true, nil
	case "hostvars":
		f.spansHosts = true
		return allHostVars{f}, true, nil
	case "vars":
		return hostVars{frame: f, host: host, withDefaults: true}, true, nil
	case "playbook_dir":
		dir, err := os.Getwd()
		return dir, true, err
	}
	return nil, false, nil
}

func hostVariableNames() []string {
	return []string{"inventory_hostname", "inventory_hostname_short", "group_names", "inventory_file", "inventory_dir"}
}

// hostVariable returns the variables that Ansible gives each host.
func (inv *Inventory) hostVariable(name, variable string) (any, bool) {
	h := inv.hosts[name]
	switch {
	case variable == "inventory_hostname", variable == "inventory_hostname_short" && address.IsIP(name):
		return name, true
	case variable == "inventory_hostname_short":
		short, _, _ := strings.Cut(name, ".")
		return short, true
	case variable == "group_names":
		return listOf(slices.Sorted(slices.Values(namesOf(inv.groupsOf[name])))), true
	case h == nil:
		return "local", variable == "ansible_connection"
	case variable == "inventory_file":
		return h.file, true
	case variable == "inventory_dir" && filepath.IsAbs(h.file):
		return filepath.Dir(h.file), true
	case variable == "inventory_dir":
		return "None", true // sic, for a host list
	}
	return nil, false
}

// Var implements jinja.Env.
func (f *frame) Var(name string) (any, bool, error) {
	v, ok, err := f.find(f.of.host, name, true)
	v.own = true
	f.note(readingOf(v, ok), err)
	return f.use(v, ok, err)
}

// use returns what find has found, for a template to use.
func (f *frame) use(v variable, ok bool, err error) (any, bool, error) {
	if !ok || v.node == nil {
		return v.data, ok, err
	}
	data, err := f.lazily(v, v.node)
	return data, true, err
}

// lazily returns a part of v. As in Ansible, an element fails only the templates
// that use it, and one key of a mapping may refer to another.
func (f *frame) lazily(v variable, node *tree.Node) (any, error) {
	if node.Dynamic && node.Kind == tree.Map && !slices.ContainsFunc(node.Entries, hasOtherKey) {
		return lazyMap{frame: f, of: v, node: node}, nil
	}
	return node.Resolve(func(leaf *tree.Node) (any, error) {
		data, err := f.evaluate(v, leaf)
		if v.own {
			f.note(reading{name: v.name, leaf: leaf, data: data}, err)
		}
		if err != nil && leaf != node {
			return jinja.Deferred(err), nil
		}
		return data, err
	})
}

func hasOtherKey(e tree.Entry) bool {
	_, isString := e.Key.Data.(string)
	return !isString
}

// lazyMap is a mapping with templates in it.
type lazyMap struct {
	frame *frame
	of    variable
	node  *tree.Node
}

func (m lazyMap) Lookup(key string) (any, bool, error) {
	node := m.node.Get(key)
	if node == nil {
		return nil, false, nil
	}
	data, err := m.frame.lazily(m.of, node)
	return data, true, err
}

func (m lazyMap) Names() []string {
	var names []string
	for key := range m.node.Pairs() {
		names = append(names, key.Data.(string))
	}
	return names
}

// allHostVars is "hostvars".
type allHostVars struct{ frame *frame }

func (a allHostVars) Names() []string { return a.frame.inv.hostOrder }

func (a allHostVars) Lookup(host string) (any, bool, error) {
	_, ok := a.frame.inv.layers[host]
	return hostVars{frame: a.frame, host: host, withDefaults: a.frame.of.definition == nil}, ok, nil
}

// hostVars is "hostvars[host]".
type hostVars struct {
	frame        *frame
	host         string
	withDefaults bool
}

func (h hostVars) Lookup(name string) (any, bool, error) {
	return h.frame.use(h.frame.find(h.host, name, h.withDefaults))
}

// Names cannot list facts, which are asked for one by one.
func (h hostVars) Names() []string {
	names := h.frame.inv.Names(h.host)
	for _, name := range hostVariableNames() {
		if _, ok := h.frame.inv.hostVariable(h.host, name); ok {
			names = append(names, name)
		}
	}
	if h.withDefaults {
		names = slices.AppendSeq(names, maps.Keys(h.frame.defaults))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// omitted is the value of "omit". No file can spell it.
const omitted = "\x00omit\x00"

// dropOmitted returns data without its omitted elements, or false if it is omitted itself.
func dropOmitted(data any) (any, bool) {
	switch data := data.(type) {
	case string:
		if data == omitted {
			return nil, false
		}
	case []any:
		kept := []any{}
		for _, item := range data {
			if item, ok := dropOmitted(item); ok {
				kept = append(kept, item)
			}
		}
		return kept, true
	case *Map:
		kept := jinja.NewDict()
		for key, value := range data.All() {
			if value, ok := dropOmitted(value); ok {
				kept.Set(key, value)
			}
		}
		return kept, true
	}
	return data, true
}
