package deprecations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

const (
	kubeadmEnabledVar = "etcd_kubeadm_enabled"
	typeVar           = "etcd_deployment_type"

	kubeadmType = "kubeadm"
	dockerType  = "docker"
	defaultType = "host"
)

// Mapped returns the value that a deprecated variable gives to the current
// variable name on a host, with the old variable's Definition. It is made to be
// called from [inventory.Layers.Facts]; inv is the Kubespray view, and vars its resolver.
//
// etcd_kubeadm_enabled, when true, overrides the inventory's etcd_deployment_type.
// Any other old name counts only where the new one is not set.
func Mapped(inv *inventory.Inventory, vars *inventory.Resolver, host, name string) (inventory.Value, bool, error) {
	if name == typeVar {
		return mappedType(inv, vars, host)
	}
	for _, old := range slices.Backward(rules.Load().Renamed[name]) {
		if winner(inv, host, old.Name) != nil && winner(inv, host, name) == nil && inGroup(vars, host, old.Rule.Only) {
			return mappedRename(inv, vars, host, old, name)
		}
	}
	return inventory.Value{}, false, nil
}

func mappedRename(
	inv *inventory.Inventory, vars *inventory.Resolver, host string, old rules.Predecessor, name string,
) (inventory.Value, bool, error) {
	value, ok, err := oldValue(inv, vars, host, old.Name, name)
	if !ok {
		return inventory.Value{}, false, err
	}
	if old.Rule.Booleans != nil {
		on, err := boolean(value)
		if err != nil {
			return inventory.Value{}, false, err
		}
		value.Data = old.Rule.Booleans[on]
	}
	return value, true, nil
}

// inGroup reports whether a host is in a group; every host is in "".
func inGroup(vars *inventory.Resolver, host, group string) bool {
	return group == "" || slices.Contains(groupsOf(vars, host), group)
}

func groupsOf(vars *inventory.Resolver, host string) []string {
	value, _, _ := vars.Lookup(host, "group_names") // Ansible's own, so it cannot fail
	list, _ := value.Data.([]any)
	names := make([]string, len(list))
	for i, name := range list {
		names[i] = fmt.Sprint(name)
	}
	return names
}

func mappedType(inv *inventory.Inventory, vars *inventory.Resolver, host string) (inventory.Value, bool, error) {
	value, ok, err := oldValue(inv, vars, host, kubeadmEnabledVar, typeVar)
	if !ok {
		return inventory.Value{}, false, err
	}
	if on, err := boolean(value); !on {
		return inventory.Value{}, false, err
	}
	value.Data = kubeadmType
	return value, true, nil
}

// oldValue looks up a deprecated variable. One that is derived from its
// successor, for the sake of older roles, has nothing to give to it.
func oldValue(inv *inventory.Inventory, vars *inventory.Resolver, host, old, successor string) (inventory.Value, bool, error) {
	d := winner(inv, host, old)
	if d == nil {
		return inventory.Value{}, false, nil
	}
	needs := closure(old, func(name string) []*inventory.Definition {
		if d := winner(inv, host, name); d != nil {
			return []*inventory.Definition{d}
		}
		return nil
	})
	if slices.Contains(needs, successor) {
		return inventory.Value{}, false, nil
	}
	value, ok, err := vars.Lookup(host, old)
	value.Definition = d
	return value, ok && err == nil, err
}

// winner is the definition that counts on a host, or nil.
func winner(inv *inventory.Inventory, host, name string) *inventory.Definition {
	if defs := inv.DefinitionsOf(host, name); len(defs) > 0 {
		return defs[len(defs)-1]
	}
	return nil
}

// closure lists a variable and all that its templates use, however indirectly.
func closure(name string, definitions func(string) []*inventory.Definition) []string {
	names, seen := []string{name}, map[string]bool{name: true}
	for i := 0; i < len(names); i++ {
		for _, d := range definitions(names[i]) {
			for _, used := range d.References() {
				if !seen[used] {
					seen[used] = true
					names = append(names, used)
				}
			}
		}
	}
	return names
}

func boolean(value inventory.Value) (bool, error) {
	on, ok := truth(value.Data)
	if !ok {
		d := value.Definition
		return false, &inventory.Error{Pos: d.Pos, Err: fmt.Errorf("%s is neither true nor false; write one of the two", d.Name)}
	}
	return on, nil
}

// truth reads a value as its author meant it: the string "false" is false.
func truth(value any) (on, ok bool) {
	if value == nil {
		return false, true
	}
	switch strings.ToLower(strings.TrimSpace(fmt.Sprint(value))) {
	case "true", "yes", "on", "y", "t", "1":
		return true, true
	case "false", "no", "off", "n", "f", "0", "":
		return false, true
	}
	return false, false
}

// mappingResolver evaluates the Kubespray view with the old variables mapped.
func mappingResolver(view *inventory.Inventory, defaults map[string]any) *inventory.Resolver {
	return view.Resolver(inventory.Layers{
		Defaults: defaults,
		Facts: func(vars *inventory.Resolver, host, name string) (any, bool, error) {
			value, ok, err := Mapped(view, vars, host, name)
			return value.Data, ok, err
		},
	})
}
