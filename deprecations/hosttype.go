package deprecations

import (
	"fmt"

	"github.com/etcdspray/etcdspray/inventory"
)

// A hostType is the deployment type as one host sees it.
type hostType struct {
	host   string
	member bool // of the group etcd
	// value is "" if it cannot be told; from is where it comes from, nil for the default.
	value  string
	from   *inventory.Definition
	secret bool
	// typeDefinition is the winning definition of the type, and kubeadmEnabled that of etcd_kubeadm_enabled if it is true.
	typeDefinition, kubeadmEnabled *inventory.Definition
}

func (t hostType) kubeadm() bool { return t.value == kubeadmType }

func (t hostType) String() string {
	switch {
	case t.from == nil:
		return fmt.Sprintf("%s sees %s (the default)", t.host, t.value)
	case t.secret:
		return fmt.Sprintf("%s sees a vaulted value (%s)", t.host, t.from.Pos)
	}
	return fmt.Sprintf("%s sees %s (%s)", t.host, t.value, t.from.Pos)
}

// clusterHosts lists the hosts that care about the type, and says which are members of etcd.
func clusterHosts(view *inventory.Inventory) (hosts []string, member map[string]bool) {
	member = map[string]bool{}
	for _, group := range []string{etcdGroup, "k8s_cluster"} {
		for _, host := range view.Group(group) {
			if _, seen := member[host]; !seen {
				member[host] = group == etcdGroup
				hosts = append(hosts, host)
			}
		}
	}
	return hosts, member
}

func (c *checker) hostTypes() []hostType {
	hosts, member := clusterHosts(c.view)
	types := make([]hostType, len(hosts))
	for i, host := range hosts {
		types[i] = c.typeOf(host)
		types[i].member = member[host]
	}
	return types
}

func (c *checker) typeOf(host string) hostType {
	t := hostType{host: host, typeDefinition: winner(c.view, host, typeVar)}
	value, on, err := mappedType(c.view, c.Vars, host)
	t.kubeadmEnabled = value.Definition
	switch {
	case err != nil:
		return t
	case on && (t.typeDefinition == nil || t.typeDefinition.Scope != inventory.ScopeExtra):
		t.from = t.kubeadmEnabled
	case t.typeDefinition == nil:
		value.Data = defaultType
	default:
		t.from = t.typeDefinition
		value, _, _ = c.Vars.Lookup(host, typeVar) // whoever deploys the type reports the error
	}
	t.value, _ = value.Data.(string)
	t.secret = value.Secret
	return t
}
