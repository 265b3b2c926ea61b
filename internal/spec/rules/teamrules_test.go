package rules_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

func loadRules(t *testing.T, text string) ([]*rules.Rule, error) {
	t.Helper()
	spectest.Write(t, "team.yaml", []byte(text))
	return rules.Load("team.yaml")
}

func oneRule(t *testing.T, expression string) []*rules.Rule {
	t.Helper()
	return spectest.Must(loadRules(t, fmt.Sprintf("rules:\n- {id: ours, rule: %q, message: broken}", expression)))
}

func TestWhatTeamRulesSee(t *testing.T) {
	s := load(t, `team: {zones: [x, y], size: 3}
etcd_version: v3.6.14
host: "{{ undefined }}"
example: "{{ undefined }}"
`)
	for _, expression := range []string{
		"self.etcd_snapshot_count == 100000 && self.etcd_secure_client && self.etcd_version == '3.6.14'",
		"self.etcd_experimental_watch_progress_notify_interval == duration('5s')",
		"'etcd' in self.etcd_cert_alt_names && size(self.etcd_extra_vars) == 0",
		"self.team.zones[1] == 'y' && self['team'].size == 3",
		"'team' in self && !has(self.etcd_metrics_port) && !('nothing' in self)",
		"self.host in ['a', 'b', 'c'] && self.name.startsWith('etcd') && !self.bootstrap",
		"'https://' + self.main_ip + ':2380' in self.urls && self.settings['heartbeat-interval'] == '250'",
		"'ip' in self.explicit && !('example.com' in self.explicit) && self.host != 'www.example'",
		"self.members.map(m, m.ip).join(' ') == '10.0.0.1 10.0.0.2 10.0.0.3'",
		"self.control_plane.map(c, c.host) == ['a', 'b', 'c']",
		"version('v3.10.0') > version('3.9.9') && minor('3.5.1') == 5 && isVersion('3.6.5-0') && !isVersion('3.6')",
		"upgradePath('3.5.6', '3.6.14') == ['3.5.33', '3.6.14'] && 'oldSelf' != 'asked'",
	} {
		spectest.Equal(t, expression, spectest.Lines(validate(s, oneRule(t, expression)...)), nil)
		if found := validate(s, oneRule(t, "!("+expression+")")...); len(found) == 0 || found[0].Rule != "ours" {
			t.Errorf("the opposite of %s gives %q", expression, spectest.Lines(found))
		}
	}
}

func TestTeamRuleFindings(t *testing.T) {
	s := load(t, "etcd_log_level: debug\nzone: x\nbroken: '{{ nothing }}'")
	own := spectest.Must(loadRules(t, `rules:
  - {id: quiet, severity: info, rule: self.etcd_log_level != 'debug', messageExpression: "'not ' + self.etcd_log_level"}
  - {id: placed, variables: [zone], rule: "false", message: at the zone}
  - {id: grouped, group: kube_node, rule: "false", message: at the group}
  - {id: old-etcd, etcd: "<3.6.0", rule: "false", message: out of range}
  - {id: new-kubernetes, kubernetes: ">=1.36.0 <1.37.0", severity: warning, rule: "false", message: in range}
  - {id: live, rule: "oldSelf.name == 'x'", message: needs a cluster}
  - {id: consent, rule: "'prune' in asked", message: needs a cluster}
  - {id: typo, rule: self.etcd_log_levl == 'info', message: unused}
  - {id: no-bool, rule: self.zone, message: unused}
  - {id: needs, rule: self.broken == 1, message: unused}
`))
	spectest.Equal(t, "findings", spectest.Lines(validate(s, own...)), []string{
		"info quiet all.yml:1: not debug",
		"error placed all.yml:2: at the zone",
		"error unresolved all.yml:3: broken of host a: 'nothing' is undefined",
		"warning new-kubernetes hosts:1: in range",
		"error grouped hosts:9: at the group",
		"error unresolved team.yaml:9: rule typo: no such key: etcd_log_levl",
		"error unresolved team.yaml:10: rule no-bool: the expression returns string, but must return bool",
	})
}

func TestTeamTransitionRule(t *testing.T) {
	s := load(t, "-- host_vars/b.yml --\netcd_member_name: other")
	s = s.With(resolve.Observed{Running: spectest.ThreeMembers(spec.TypeHost, "3.6.14")})
	_, found := s.Validate(resolve.Checks{Rules: oneRule(t, "self.name == oldSelf.name"), Transition: &rules.Transition{}})
	spectest.Equal(t, "findings", spectest.Lines(found), []string{"error ours hosts:1: broken"})
	spectest.Equal(t, "hosts", found[0].Hosts, []string{"b"})
}

func TestACostlyRuleIsStopped(t *testing.T) {
	s := load(t, "-- hosts --\n[etcd]\na ip=10.0.0.1")
	expression := "true"
	for i := range 9 {
		expression = fmt.Sprintf("[0,1,2,3,4,5,6,7,8,9].all(n%d, %s)", i, expression)
	}
	got := spectest.Lines(validate(s, oneRule(t, expression)...))
	if len(got) != 1 || !strings.Contains(got[0], "team.yaml:2: rule ours: operation cancelled: actual cost limit") {
		t.Errorf("got %q", got)
	}
}

func TestRuleFileErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	const first = "rules:\n- {id: a, rule: 'true', message: m}\n"
	for text, want := range map[string]string{
		"":                       "team.yaml: this is not a list of rules under the key rules: the file is empty",
		"```yaml":                "team.yaml:1: this is not a list of rules",
		"- id: a":                "team.yaml:1: this is not a list of rules under the key rules",
		first + "- {id: b":       "this is not a list of rules",
		first + "- {rul: x}":     "team.yaml:3: this is not a list of rules under the key rules: field rul not found",
		first + "-":              "team.yaml:3: rule without an id: a key is missing; give it id, rule, and either message",
		first + "---\nrules: []": "team.yaml:3: this is not a list of rules under the key rules: a second YAML document",

		first + "- {id: a, rule: 'true', message: m}":                  "team.yaml:3: rule a: the rule on line 2 has the same id",
		first + "- {id: b, rule: 'true', message: m, severity: fatal}": "team.yaml:3: rule b: severity must be error, warning or info",
		first + "- {id: b, rule: 'true', message: m, etcd: '3.5'}":     `team.yaml:3: rule b: "3.5" is not a version constraint`,
		first + "- {id: b, rule: 'self.a ==', message: m}":             "team.yaml:3: rule b: at column 10: Syntax error",
		first + "- {id: b, rule: 'slef.a', message: m}":                "team.yaml:3: rule b: at column 1: undeclared reference to 'slef'",
		first + "- {id: b, rule: '1 + 1', message: m}": "team.yaml:3: rule b: the expression returns " +
			"int, but must return bool",
		first + "- {id: b, rule: 'true', messageExpression: '1'}": "team.yaml:3: rule b: the expression returns int, " +
			"but must return string",
		first + strings.Repeat("#", rules.MaxFileSize): "team.yaml: the file is larger than 1 MiB; split the " +
			"rules into several files",
	} {
		_, err := loadRules(t, text)
		if _, located := errors.AsType[*inventory.Error](err); !located || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q: got %v, want %q", text, err, want)
		}
	}
	for path, want := range map[string]string{"absent": "absent: no such file or directory", ".": ".: is a directory"} {
		_, err := rules.Load(path)
		spectest.Equal(t, path, fmt.Sprint(err), want)
	}
}

func TestRuleFilesAsEditorsSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	const clean = "rules:\n  - id: a\n    rule: 'true'\n    message: m\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n" + clean + "---\n", utf16} {
		if own, err := loadRules(t, text); err != nil || len(own) != 1 || own[0].Message != "m" || own[0].Line() < 2 {
			t.Errorf("%q: got %v, %v", text, own, err)
		}
	}
}

func TestValidationPage(t *testing.T) {
	page := string(spectest.Must(os.ReadFile("../../../docs/validation.md")))
	for _, rule := range spectest.Must(rules.BuiltIn()) {
		if !strings.Contains(page, "`"+rule.ID+"`") {
			t.Errorf("docs/validation.md lacks the rule %s", rule.ID)
		}
	}
	example := regexp.MustCompile("(?s)```yaml\n(rules:.*?)```").FindStringSubmatch(page)[1]
	s := load(t, "etcd_backup_schedule: '@daily'\nzone: '{{ inventory_hostname }}'")
	s = s.With(resolve.Observed{Running: spectest.ThreeMembers(spec.TypeHost, "3.6.14")})
	_, found := s.Validate(resolve.Checks{Rules: spectest.Must(loadRules(t, example)), Transition: &rules.Transition{}})
	spectest.Equal(t, "the example's findings", spectest.Lines(found), nil)
}

func TestRulesTellNoSecret(t *testing.T) {
	s := load(t, "-- group_vars/all/x.vault.yml --\nsecret: hush")
	own := spectest.Must(loadRules(t, `rules:
- {id: shows, rule: self.secret == '', messageExpression: self.secret}
- {id: fails, rule: "{'a': true}[self.secret]", message: unused}
`))
	spectest.Equal(t, "findings", spectest.Lines(validate(s, own...)), []string{
		"error shows x.vault.yml:1: the inventory breaks the rule shows",
		"error unresolved team.yaml:3: rule fails: it fails on a vaulted value, so the cause is not shown",
	})
}
