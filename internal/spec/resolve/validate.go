package resolve

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// Checks are the inputs of validation, beside the inventory.
type Checks struct {
	// Stale holds the findings of Deprecations, which are not reported twice.
	Stale rules.Findings
	Rules []*rules.Rule
	// Transition is nil when the live cluster is not known.
	Transition *rules.Transition
	// Workers are the workers to resolve in full.
	Workers []string
}

// Deprecations finds what is stale in the inventory.
func (s *Source) Deprecations(opts deprecations.Options) (rules.Findings, error) {
	opts.Vars = s.vars
	if first := s.roles.first(); first != "" {
		// Validate reports a version that cannot be read.
		opts.EtcdVersion, _ = scope{s, first}.firstText("etcd_version")
	}
	return deprecations.Check(s.loaded, opts)
}

// Validate builds the cluster and finds all that is wrong with it.
// The cluster may be used only if no finding is an error.
func (s *Source) Validate(checks Checks) (*spec.Cluster, rules.Findings) {
	var n notes
	cluster := s.build(checks.Workers, &n)
	if cluster != nil {
		s.checkDefinitions(cluster, &n.found)
		s.checkNames(checks.Rules, &n.found)
		s.checkEtcdGroup(cluster, &n.found)
		s.checkHosts(cluster, checks.Workers, &n)
		s.checkNodes(cluster, &n)
		rules.Check(rules.Input{
			Cluster: cluster, Running: s.observed.Running, Transition: checks.Transition,
			Inventory: s.inv, Variables: ruleVariables{s}, Hosts: s.roles.Core(), ControlPlane: s.roles.ControlPlane,
		}, checks.Rules, &n.found)
	}
	found := s.report(n.found)
	if slices.ContainsFunc(checks.Stale.Of(deprecations.Error), func(f rules.Finding) bool { return f.Rule == "split-scope" }) {
		found = slices.DeleteFunc(found, func(f rules.Finding) bool { return f.Rule == "mixed-types" })
	}
	return cluster, found.Sorted()
}

// ruleVariables lets rules read variables.
type ruleVariables struct{ source *Source }

func (v ruleVariables) Definition(host, name string) *inventory.Definition {
	return v.source.definition(host, name)
}

func (v ruleVariables) Value(host, name string) (inventory.Value, error) {
	data, err := scope{v.source, host}.get(name)
	if data == nil {
		return inventory.Value{}, err
	}
	resolved, _, _ := v.source.vars.Lookup(host, name)
	return inventory.Value{Data: data, Secret: resolved.Secret}, err
}

type connectionCheck func(inv *inventory.Inventory, vars *inventory.Resolver, host string) []*inventory.Error

// CheckConnections turns what check finds in the hosts' connection variables into findings.
func (s *Source) CheckConnections(hosts []string, check connectionCheck) rules.Findings {
	var found rules.Collector
	for _, host := range hosts {
		for _, fault := range check(s.inv, s.vars, host) {
			f := rules.FromError(leadingName.FindString(fault.Err.Error()), nil, fault)
			f.Rule = "connection"
			found.Add(f, host)
		}
	}
	return s.report(found).Sorted()
}

var leadingName = regexp.MustCompile(`^ansible_\w+`)

// checkHosts finds what cannot work together on one host.
func (s *Source) checkHosts(c *spec.Cluster, workers []string, n *notes) {
	for _, host := range spec.Unique(s.roles.Core(), workers) {
		r := s.reader(host, n)
		r.checkDirectories(c)
		r.checkListeners(c)
		for _, etcd := range c.Etcd {
			if m := etcd.Member(host); m != nil {
				r.checkSettings(m)
			}
		}
	}
}

// checkEtcdGroup tells of hosts in the group etcd that get no member.
func (s *Source) checkEtcdGroup(c *spec.Cluster, found *rules.Collector) {
	idle := slices.DeleteFunc(slices.Clone(s.roles.Etcd), func(host string) bool { return c.Main().Member(host) != nil })
	if len(idle) > 0 {
		found.Add(rules.AtGroup(s.inv, rules.NewFinding("idle-etcd-host", deprecations.Warning, "etcd", nil,
			"with etcd_deployment_type kubeadm the hosts of kube_control_plane run etcd, and other hosts of the group etcd do not"), "etcd"), idle...)
	}
}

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
	if why := whyNoEffect(c, def, v, hosts); why != "" {
		severity := deprecations.Info
		// Kubespray's samples name a member on every host, workers included.
		if strings.HasPrefix(v.name, "etcd_") && (v.name != "etcd_member_name" || why != notAMember) {
			severity = deprecations.Warning
		}
		return rules.NewFinding("no-effect", severity, v.name, def, v.name+" has no effect: "+why), true
	}
	if data, isLiteral := def.Literal(); isLiteral {
		if _, err := v.parse(data, def.Secret, def); err != nil {
			f := rules.FromError(v.name, def, err)
			if !slices.ContainsFunc(hosts, func(host string) bool { return scope{s, host}.whyUnused(v) == "" }) {
				f.Severity, f.Message = deprecations.Warning, f.Message+"; it is not used, since "+scope{s, hosts[0]}.whyUnused(v)
			}
			return f, true
		}
	}
	return rules.Finding{}, false
}

const notAMember = "this host runs no etcd member"

// readOffMembers lists the etcd_ variables that other hosts than members read too.
var readOffMembers = []string{
	"etcd_deployment_type", "etcd_events_cluster_enabled", "etcd_kubeadm_local_endpoint", "etcd_cert_dir", "etcd_config_dir",
	"etcd_owner", "etcd_cert_group",
}

func whyNoEffect(c *spec.Cluster, def *inventory.Definition, v variable, hosts []string) string {
	seenByMember := slices.ContainsFunc(hosts, func(host string) bool { return c.Main().Member(host) != nil })
	switch {
	case v.ignored != "":
		return v.ignored
	case c.Type != "" && !v.appliesTo(c.Type):
		return "it does not apply to etcd_deployment_type " + string(c.Type)
	case !strings.HasPrefix(v.name, "etcd_") || slices.Contains(readOffMembers, v.name):
		return ""
	case !seenByMember && def.Scope == inventory.ScopeHost:
		return notAMember
	case !seenByMember:
		return "this line decides it for no etcd member; move it to group_vars/all/"
	case strings.HasPrefix(v.name, "etcd_events_") && len(c.Etcd) == 1:
		return "etcd_events_cluster_enabled is off"
	}
	return ""
}

// hostsDecidedBy lists the hosts on which a definition wins.
func (s *Source) hostsDecidedBy(def *inventory.Definition) []string {
	return slices.DeleteFunc(s.inv.HostsOf(def), func(host string) bool { return s.definition(host, def.Name) != def })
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

// Unapplied lists the variables that Kubespray would act on and etcdspray does not:
// those it does not know, that nothing refers to, and that are not switched off.
func (s *Source) Unapplied() []string {
	referenced := s.referencedNames()
	var names []string
	for _, def := range s.inv.Definitions() {
		_, known := variables()[def.Name]
		if known && def.Name != "kube_network_plugin" || strings.HasPrefix(def.Name, "ansible_") || strings.HasPrefix(def.Name, "etcd_") {
			continue
		}
		if data, isLiteral := def.Literal(); isLiteral && isOff(data) || !known && referenced()[def.Name] || slices.Contains(names, def.Name) {
			continue
		}
		if len(s.hostsDecidedBy(def)) > 0 {
			names = append(names, def.Name)
		}
	}
	slices.Sort(names)
	return names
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
