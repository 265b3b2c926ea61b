package deprecations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory"
)

// checkKubeadmEnabled reports one definition of etcd_kubeadm_enabled. enabled lists the hosts on which it wins and is true.
func (c *checker) checkKubeadmEnabled(d *inventory.Definition, enabled, all []hostType) {
	found := c.at(d, c.rules.ByID[kubeadmEnabledRule], isDeprecated(kubeadmEnabledVar))
	found.Severity = Warning // v2.28 refuses it at any value
	found.remedy = (*fixer).removeKubeadmEnabled
	found.action = useOrRemove(currentTypeSetting(all))
	value, literal := d.Literal()
	isTrue, valid := truth(value)
	switch {
	case d.Secret:
		found.action = useOrRemove(typeVar)
		found.addReason("If it is true, it overrides the inventory's %s.", typeVar)
	case len(enabled) > 0:
		found.action = useOrRemove(found.Replacement)
		found.addReason("It is true (%s), so etcdspray uses the type kubeadm%s.", d.Pos, overriddenTypes(enabled))
	case !valid:
		found.addReason("Its value is neither true nor false.")
	case literal && !isTrue:
		found.addReason("It is false, so it has no effect.")
		found.Replacement = typeVar
		if text, _ := value.(string); text != "" {
			found.addReason("Kubespray v2.19-v2.27 read this %s as true, because it is a string and not a boolean."+
				" If one of them deployed this cluster, check whether etcd runs as a static pod.", text)
		}
	}
	c.reportDeprecated(found)
}

// currentTypeSetting is the line that keeps the type that the members of etcd have.
// It is the variable's name alone if they disagree, or if the type is unknown or vaulted.
func currentTypeSetting(types []hostType) string {
	current := ""
	for _, t := range types {
		if !t.member {
			continue
		}
		if t.secret || t.value == "" || current != "" && t.value != current {
			return typeVar
		}
		current = t.value
	}
	if current == "" {
		return typeVar
	}
	return typeVar + ": " + current
}

// overriddenTypes names the definitions of the type that etcd_kubeadm_enabled overrides.
func overriddenTypes(types []hostType) string {
	const most = 3
	var overridden []string
	for _, t := range types {
		if t.typeDefinition == nil || t.from != t.kubeadmEnabled || says(t.typeDefinition, kubeadmType) || len(overridden) == most {
			continue
		}
		setting := strings.TrimSuffix(typeVar+": "+t.typeDefinition.Text, ": ")
		described := fmt.Sprintf("%s at %s", setting, t.typeDefinition.Pos)
		if !slices.Contains(overridden, described) {
			overridden = append(overridden, described)
		}
	}
	if overridden == nil {
		return ""
	}
	return ", which wins over " + strings.Join(overridden, " and ")
}
