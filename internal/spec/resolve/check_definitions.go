package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// checkDefinitions looks at the lines themselves, whether or not this run needs their values.
func (s *Source) checkDefinitions(c *spec.Cluster, found *rules.Collector) {
	for _, def := range s.inv.Definitions() {
		v, known := variables()[def.Name]
		if !known {
			continue
		}
		hosts := s.hostsDecidedBy(def)
		if len(hosts) == 0 {
			continue
		}
		if f, ok := s.checkDefinition(c, def, v, hosts); ok {
			found.Add(f, hosts...)
		}
	}
}

func (s *Source) checkDefinition(c *spec.Cluster, def *inventory.Definition, v variable, hosts []string) (rules.Finding, bool) {
	if why, fix := whyNoEffect(c, def, v, hosts); why != "" {
		return noEffect(def, v, why, fix), true
	}
	data, isLiteral := def.Literal()
	if !isLiteral {
		return rules.Finding{}, false
	}
	_, err := v.parse(data, def.Secret, def)
	if err == nil {
		return rules.Finding{}, false
	}
	f := rules.FromError(v.name, def, err)
	isUsed := slices.ContainsFunc(hosts, func(host string) bool { return scope{s, host}.whyUnused(v) == "" })
	if !isUsed {
		f.Severity = deprecations.Warning
		f.Message += "; it is not used, since " + scope{s, hosts[0]}.whyUnused(v) + ", so fix it or remove it"
	}
	return f, true
}

func noEffect(def *inventory.Definition, v variable, why, fix string) rules.Finding {
	// Kubespray's samples name a member on every host, workers included.
	fromSample := v.name == "etcd_member_name" && why == notAMember
	severity := deprecations.Info
	if strings.HasPrefix(v.name, "etcd_") && !fromSample {
		severity = deprecations.Warning
	}
	return rules.NewFinding("no-effect", severity, v.name, def, v.name+" has no effect: "+why+"; "+fix)
}

const notAMember = "this host runs no etcd member"

// readOnAllHosts lists the etcd_ variables that other hosts than members read too.
var readOnAllHosts = []string{
	"etcd_deployment_type", "etcd_events_cluster_enabled", "etcd_kubeadm_local_endpoint", "etcd_cert_dir", "etcd_config_dir",
	"etcd_owner", "etcd_cert_group",
}

// whyNoEffect gives empty texts for a line that has an effect.
func whyNoEffect(c *spec.Cluster, def *inventory.Definition, v variable, hosts []string) (why, fix string) {
	seenByMember := slices.ContainsFunc(hosts, func(host string) bool { return c.Main().Member(host) != nil })
	switch {
	case v.ignored != "":
		return v.ignored, cmp.Or(v.instead, "remove it, unless Kubespray or a template needs it")
	case c.Type != "" && !v.appliesTo(c.Type):
		return "it does not apply to etcd_deployment_type " + string(c.Type), "remove it"
	case !strings.HasPrefix(v.name, "etcd_") || slices.Contains(readOnAllHosts, v.name):
		return "", ""
	case !seenByMember && def.Scope == inventory.ScopeHost:
		return notAMember, "remove it from this host"
	case !seenByMember:
		return "this line applies to no etcd member", "move it to group_vars/all/"
	case strings.HasPrefix(v.name, "etcd_events_") && len(c.Etcd) == 1:
		return "etcd_events_cluster_enabled is off", "turn that on, or remove this line"
	}
	return "", ""
}

// hostsDecidedBy lists the hosts on which a definition wins.
func (s *Source) hostsDecidedBy(def *inventory.Definition) []string {
	return slices.DeleteFunc(s.inv.HostsOf(def), func(host string) bool { return s.definition(host, def.Name) != def })
}
