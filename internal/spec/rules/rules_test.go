package rules_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// ruleCase breaks one built-in rule with the inventory bad, and keeps it with the nearest one that is good.
type ruleCase struct {
	bad, good string
	// want is the finding as spectest.Lines prints it, or how it begins.
	want string
	// live makes it a transition. With consent, the bad inventory must pass too.
	live     spec.Running
	asked    string
	consent  string
	unlisted []string
}

func offlineRuleCases() []ruleCase {
	const docker = "etcd_deployment_type: docker\ncontainer_manager: docker\n"
	const events = "etcd_events_cluster_enabled: true\n"
	onB := func(vars string) string { return "-- host_vars/b.yml --\n" + vars }
	return []ruleCase{
		{
			bad: "etcd_election_timeout: 1249", good: "etcd_election_timeout: 1250",
			want: "error election-timeout all.yml:1: etcd_election_timeout must be at least five times",
		},
		{
			bad: onB("etcd_heartbeat_interval: '1001'"), good: onB("etcd_heartbeat_interval: '1000'"),
			want: "error election-timeout host_vars/b.yml:1:",
		},
		{
			bad: docker + "etcd_memory_limit: 2047M", good: docker + "etcd_memory_limit: 2G",
			want: "warning quota-above-memory-limit all.yml:3:",
		},
		{bad: docker + "etcd_memory_limit: 1G", good: docker + "etcd_memory_limit: 0", want: "warning quota-above-memory-limit all.yml:3:"},
		{
			bad: "etcd_quota_backend_bytes: 8589934593", good: "etcd_quota_backend_bytes: 8589934592",
			want: "warning quota-above-advised all.yml:1:",
		},
		{
			bad: events + "etcd_events_data_dir: /var/lib/etcd/events", good: events + "etcd_events_data_dir: /var/lib/etcd2",
			want: "error shared-data-dir all.yml:2:",
		},
		{
			bad: events + "etcd_data_dir: /var/lib/etcd-events/", good: "etcd_data_dir: /var/lib/etcd-events/",
			want: "error shared-data-dir all.yml:2:",
		},
		{bad: "etcd_metrics_port: 2380", good: "etcd_metrics_port: 2381", want: "error metrics-port-taken all.yml:1:"},
		{bad: events + "etcd_metrics_port: 2382", good: "etcd_metrics_port: 2382", want: "error metrics-port-taken all.yml:2:"},
		{
			bad: "etcd_member_name: m\n" + onB("etcd_member_name: n"), good: onB("etcd_member_name: etcd1"),
			want: "error duplicate-name all.yml:1: a and c have the same member name, m",
		},
		{
			bad: onB("access_ip: 10.0.0.1"), good: onB("access_ip: 10.0.0.9"),
			want: "error duplicate-address host_vars/b.yml:1: a and b have the same address",
		},
		{
			bad: "etcd_additional_peer_urls: [https://x:1]", good: "etcd_additional_peer_urls: ['https://{{ ip }}:1']",
			want: "error duplicate-address all.yml:1: a and b and c have",
		},
		{bad: onB(docker), good: docker, want: "error mixed-types host_vars/b.yml:1:"},
		{
			bad: "etcd_version: 3.6.14\n" + onB("etcd_version: 3.6.13"), good: "etcd_version: 3.6.14\n" + onB("etcd_version: v3.6.14"),
			want: "error mixed-versions all.yml:1:",
		},
		{
			bad: docker + "etcd_version: 3.6.14\netcd_image_tag: v3.6.13", good: docker + "etcd_version: 3.6.14\netcd_image_tag: 3.6.14-0",
			want: "error image-tag-version all.yml:4:",
		},
		{bad: "etcd_deployment_type: docker\ncontainer_manager: crio", good: docker, want: "error docker-runtime all.yml:2:"},
		{bad: "etcd_deployment_type: docker", good: docker, want: "warning docker-runtime-unset all.yml:1:"},
		{
			bad:  "-- hosts --\n\n[etcd]\na ip=10.0.0.1\nb ip=10.0.0.2",
			good: "-- hosts --\n[etcd]\na ip=10.0.0.1\n[etcd_bootstrap]\nb ip=10.0.0.2",
			want: "warning even-members hosts:2: etcd has 2 members, which tolerate no more failures than 1 would",
		},
		{
			bad: "etcd_version: 3.5.5", good: "etcd_version: 3.5.6",
			want: "warning corrupting-release all.yml:1: etcd 3.5.5 can corrupt data",
		},
		{
			bad: "etcd_version: 3.4.21", good: "etcd_version: 3.4.22",
			want: "warning corrupting-release-3.4 all.yml:1: etcd 3.4.21 can corrupt data",
		},
		{
			bad: "etcd_version: 3.5.10\nkube_version: 1.31.0", good: "etcd_version: 3.5.10\nkube_version: 1.30.9",
			want: "error etcd-too-old all.yml:1:",
		},
		{bad: "etcd_version: 3.5.23", good: "etcd_version: 3.5.24", want: "warning etcd-old all.yml:1:"},
		{
			bad:  "etcd_version: 3.7.1\netcd_deployment_type: kubeadm\nkube_version: 1.33.9",
			good: "etcd_version: 3.7.1\netcd_deployment_type: kubeadm\nkube_version: 1.34.0", want: "warning etcd-too-new all.yml:1:",
		},
		{bad: "kube_version: 1.25.9", good: "kube_version: 1.26.0", want: "warning kubernetes-too-old all.yml:1:"},
		{
			bad:  "etcd_experimental_enable_distributed_tracing: true\netcd_version: 3.4.45",
			good: "etcd_experimental_enable_distributed_tracing: true\netcd_version: 3.5.33", want: "warning tracing-version all.yml:1:",
		},
	}
}

func transitionRuleCases() []ruleCase {
	host := func(version string) spec.Running { return spectest.ThreeMembers(spec.TypeHost, version) }
	withEvents := host("3.6.14")
	withEvents.Members[spec.EventsService.Name] = map[string]spec.RunningMember{
		"a": {Type: spec.TypeHost, Settings: etcdflag.Settings{"data-dir": "/events/"}},
	}
	return []ruleCase{
		{
			live: host("3.4.45"), bad: "etcd_version: 3.6.14", good: "etcd_version: 3.5.33",
			want: "error skipped-minor all.yml:1: etcd cannot go from 3.4.45 to 3.6.14, because it moves one minor version at a time; " +
				"apply these versions in order: 3.5.33, 3.6.14",
		},
		{
			live: host("3.7.1"), asked: "downgrade", bad: "etcd_version: 3.5.33", good: "etcd_version: 3.6.14",
			want: "error skipped-minor all.yml:1:",
		},
		{
			live: host("3.5.31"), bad: "etcd_version: 3.6.14", good: "etcd_version: 3.5.32",
			want: "error upgrade-from-3.5 all.yml:1: etcd 3.5.31 is running, and an upgrade to 3.6 from below 3.5.32 can bring back " +
				"removed members; apply these versions in order: 3.5.33, 3.6.14",
		},
		{
			live: host("3.6.10"), bad: "etcd_version: 3.7.1", good: "etcd_version: 3.6.11",
			want: "error upgrade-from-3.6 all.yml:1: etcd 3.6.10 is running, and an upgrade to 3.7 needs 3.6.11",
		},
		{
			live: host("3.6.14"), consent: "downgrade", bad: "etcd_version: 3.6.13", good: "kube_version: 1.30.0",
			want: "error downgrade all.yml:1: etcd_version 3.6.13 is below the running 3.6.14",
		},
		{
			live: host("3.5.33"), asked: "downgrade", bad: "etcd_version: 3.4.45", good: "etcd_version: 3.5.32",
			want: "error downgrade-to-3.4 all.yml:1:",
		},
		{
			live: spectest.ThreeMembers(spec.TypeDocker, "3.6.14"), consent: "migrate", bad: "etcd_deployment_type: host",
			want: "error type-change all.yml:1: the cluster runs as docker, and the inventory says host",
		},
		{
			live: host("3.6.13"), asked: "migrate", bad: "etcd_version: 3.6.14\netcd_deployment_type: kubeadm",
			good: "etcd_deployment_type: kubeadm",
			want: "error type-and-version-change all.yml:1: etcd_deployment_type and etcd_version cannot change in one run; " +
				"migrate with etcd_version 3.6.13",
		},
		{
			live: host("3.6.14"), bad: "etcd_data_dir: /data", good: "etcd_data_dir: /var/lib/etcd/",
			want: "error data-dir-change all.yml:1: etcd_data_dir is /data, but the data is in /var/lib/etcd;",
		},
		{
			live: withEvents, bad: "etcd_events_data_dir: /data",
			want: "error events-data-dir-change all.yml:1: etcd_events_data_dir is /data, but the data is in /events;",
		},
		{
			live: host("3.6.14"), unlisted: []string{"etcd4", "etcd5"}, consent: "prune",
			want: "warning shrink hosts:1: the inventory does not list these members, so they stay as they are: etcd4, etcd5;",
		},
	}
}

func (c ruleCase) id() string { return strings.Fields(c.want)[1] }

// findings are those of the case's own rule. Any rule that cannot be evaluated fails the test.
func (c ruleCase) findings(t *testing.T, archive string, transition *rules.Transition) []string {
	t.Helper()
	_, found := load(t, archive).With(resolve.Observed{Running: c.live}).Validate(resolve.Checks{Transition: transition})
	return spectest.Lines(slices.DeleteFunc(found, func(f rules.Finding) bool {
		if f.Rule == "unresolved" || f.Rule == "invalid-value" {
			t.Error(rules.Describe(f))
		}
		return f.Rule != c.id()
	}))
}

func TestBuiltInRules(t *testing.T) {
	for _, c := range slices.Concat(offlineRuleCases(), transitionRuleCases()) {
		t.Run(c.id(), func(t *testing.T) {
			asked := strings.Fields(c.asked)
			got := c.findings(t, c.bad, &rules.Transition{Asked: asked, Unlisted: c.unlisted})
			if len(got) == 0 || !strings.HasPrefix(got[0], c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			spectest.Equal(t, "the good inventory", c.findings(t, c.good, &rules.Transition{Asked: asked}), nil)
			if c.consent != "" {
				spectest.Equal(t, "with consent", c.findings(t, c.bad, &rules.Transition{Asked: []string{c.consent}, Unlisted: c.unlisted}),
					nil)
			}
			if c.live.Exists() {
				spectest.Equal(t, "without a transition", c.findings(t, c.bad, nil), nil)
			}
		})
	}
}

func TestEveryBuiltInRuleHasACaseAndCompiles(t *testing.T) {
	var text bytes.Buffer
	if err := resolve.WriteSchema(&text); err != nil {
		t.Fatal(err)
	}
	var schema struct{ Properties map[string]any }
	if err := json.Unmarshal(text.Bytes(), &schema); err != nil {
		t.Fatal(err)
	}
	for _, rule := range spectest.Must(rules.Load("rules.yaml")) {
		cases := offlineRuleCases()
		if rule.IsTransition() {
			cases = transitionRuleCases()
		}
		if !slices.ContainsFunc(cases, func(c ruleCase) bool { return c.id() == rule.ID }) {
			t.Errorf("the rule %s has no case", rule.ID)
		}
		for _, name := range slices.Concat(rule.Variables, rule.Fields()) {
			if _, known := schema.Properties[name]; !known && !rules.IsOwnField(name) {
				t.Errorf("the rule %s names %s, which the table lacks", rule.ID, name)
			}
		}
	}
}

func TestTransitionsThatAreAllowed(t *testing.T) {
	halfWay := spectest.ThreeMembers(spec.TypeHost, "3.5.33")
	halfWay.Members[spec.MainService.Name]["a"] = spectest.ThreeMembers(spec.TypeHost, "3.6.14").Members[spec.MainService.Name]["a"]
	for name, c := range map[string]struct {
		vars     string
		live     spec.Running
		replaced string
	}{
		"a new cluster":          {vars: "etcd_version: 3.6.14"},
		"an upgrade":             {vars: "etcd_version: 3.6.14", live: spectest.ThreeMembers(spec.TypeHost, "3.5.32")},
		"an upgrade half done":   {vars: "etcd_version: 3.6.14", live: halfWay},
		"leaving it half done":   {live: halfWay},
		"growing":                {live: spectest.Members(spec.TypeHost, "3.5.33", "b=etcd1")},
		"moving data by replace": {vars: "etcd_data_dir: /data", live: spectest.ThreeMembers(spec.TypeHost, "3.6.14"), replaced: "a"},
	} {
		s := load(t, c.vars).With(resolve.Observed{Running: c.live})
		_, found := s.Validate(resolve.Checks{Transition: &rules.Transition{Replaced: c.replaced}})
		spectest.Equal(t, name, spectest.Lines(found), nil)
	}
}

func TestRulesWaitForFacts(t *testing.T) {
	s := load(t, "etcd_deployment_type: docker\ncontainer_manager: docker")
	spectest.Equal(t, "offline", spectest.Lines(validate(s)), nil)
	small := &spec.Facts{Machine: "x86_64", MemoryMB: 2048}
	facts := map[string]*spec.Facts{"a": small, "b": {Machine: "x86_64", MemoryMB: 4096}, "c": small}
	found := validate(s.With(resolve.Observed{Facts: facts}))
	if len(found) != 1 || found[0].Rule != "quota-above-memory-limit" {
		t.Fatalf("got %q", spectest.Lines(found))
	}
	spectest.Equal(t, "hosts", found[0].Hosts, []string{"a", "c"})
}

func TestUpgradePath(t *testing.T) {
	for versions, want := range map[[2]string]string{
		{"3.4.13", "3.7.0"}:  "3.5.33 3.6.14 3.7.0",
		{"3.5.6", "3.6.14"}:  "3.5.33 3.6.14",
		{"3.5.33", "3.6.14"}: "3.6.14",
		{"3.6.2", "3.7.1"}:   "3.6.14 3.7.1",
		{"3.7.1", "3.5.30"}:  "3.6.14 3.5.30",
		{"3.5.6", "3.5.9"}:   "3.5.9",
	} {
		var got []string
		for _, v := range rules.UpgradePath(spectest.Must(spec.ParseVersion(versions[0])), spectest.Must(spec.ParseVersion(versions[1]))) {
			got = append(got, v.String())
		}
		spectest.Equal(t, versions[0]+" to "+versions[1], strings.Join(got, " "), want)
	}
}
