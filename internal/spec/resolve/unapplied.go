package resolve

import (
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/inventory"
)

// Unapplied lists the variables that Kubespray would act on and etcdspray does not:
// those it does not know, that nothing refers to, and that are not switched off.
func (s *Source) Unapplied() []string {
	referenced := s.referencedNames()
	var names []string
	for _, def := range s.inv.Definitions() {
		_, known := variables()[def.Name]
		// kube_network_plugin is read, but the plugin is not installed.
		isApplied := known && def.Name != "kube_network_plugin"
		if isApplied || strings.HasPrefix(def.Name, "ansible_") || strings.HasPrefix(def.Name, "etcd_") {
			continue
		}
		data, isLiteral := def.Literal()
		switch {
		case isLiteral && isOff(data):
		case !known && referenced()[def.Name]:
		case slices.Contains(names, def.Name):
		case len(s.hostsDecidedBy(def)) > 0:
			names = append(names, def.Name)
		}
	}
	slices.Sort(names)
	return names
}

// referencedNames gives, on demand, the variables that the inventory's own templates use.
func (s *Source) referencedNames() func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, def := range s.inv.Definitions() {
			for _, name := range def.References() {
				names[name] = true
			}
		}
		return names
	})
}

func isOff(data any) bool {
	switch v := data.(type) {
	case []any:
		return len(v) == 0
	case *inventory.Map:
		return v.Len() == 0
	}
	on, err := boolean.parse(data)
	return data == nil || data == "" || err == nil && on == false
}
