package resolve

import (
	"slices"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// Checks are the inputs of validation, in addition to the inventory.
type Checks struct {
	// Stale holds the findings of Deprecations, which are not reported twice.
	Stale rules.Findings
	Rules []*rules.Rule
	// Transition is nil when the live cluster is not known.
	Transition *rules.Transition
	// Workers are the workers to resolve in full.
	Workers []string
}

// Deprecations finds what is deprecated in the inventory.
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
	var res results
	cluster := s.build(checks.Workers, &res)
	if cluster != nil {
		s.checkDefinitions(cluster, &res.found)
		s.checkNames(checks.Rules, &res.found)
		s.checkEtcdGroup(cluster, &res.found)
		s.checkHosts(cluster, checks.Workers, &res)
		s.checkNodes(cluster, &res)
		s.checkRules(cluster, checks, &res.found)
	}
	found := s.report(res.found)
	if slices.ContainsFunc(checks.Stale.Of(deprecations.Error), func(f rules.Finding) bool { return f.Rule == "split-scope" }) {
		found = slices.DeleteFunc(found, func(f rules.Finding) bool { return f.Rule == "mixed-types" })
	}
	return cluster, found.Sorted()
}

// WithinLimit drops what concerns only hosts outside a limit, which may be nil. An error on a host that every run looks at stays.
func (s *Source) WithinLimit(found rules.Findings, limit map[string]bool) rules.Findings {
	core := s.roles.Core()
	return slices.DeleteFunc(found, func(f rules.Finding) bool {
		counts := func(host string) bool {
			return limit[host] || f.Severity == deprecations.Error && slices.Contains(core, host)
		}
		return limit != nil && len(f.Hosts) > 0 && !slices.ContainsFunc(f.Hosts, counts)
	})
}

// checkHosts finds what cannot work together on one host.
func (s *Source) checkHosts(c *spec.Cluster, workers []string, res *results) {
	for _, host := range spec.Unique(s.roles.Core(), workers) {
		r := s.reader(host, res)
		r.checkDirectories(c)
		r.checkListeners(c)
		for _, etcd := range c.Etcd {
			if m := etcd.Member(host); m != nil {
				r.checkSettings(m)
			}
		}
	}
}

// checkEtcdGroup warns of hosts in the group etcd that get no member.
func (s *Source) checkEtcdGroup(c *spec.Cluster, found *rules.Collector) {
	idle := slices.DeleteFunc(slices.Clone(s.roles.Etcd), func(host string) bool { return c.Main().Member(host) != nil })
	if len(idle) == 0 {
		return
	}
	const message = "some hosts of the group etcd get no member, " +
		"because etcd_deployment_type kubeadm runs etcd only on control planes; " +
		"add them to kube_control_plane, or remove them from etcd"
	f := rules.NewFinding("idle-etcd-host", deprecations.Warning, "etcd", nil, message)
	found.Add(rules.AtGroup(s.inv, f, "etcd"), idle...)
}
