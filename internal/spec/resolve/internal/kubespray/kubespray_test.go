package kubespray

import (
	"strings"
	"testing"
)

func TestEveryDefaultEqualsItself(t *testing.T) {
	for name, r := range rows() {
		value := parse(r.literal)
		if value == nil && r.literal != "" && r.literal != "null" || !equal(value, Default(name)) {
			t.Errorf("%s: cannot read %s", name, r.literal)
		}
	}
}

func TestPatternsNameVariables(t *testing.T) {
	var patterns []string
	for i := range features {
		f := &features[i]
		patterns = append(patterns, f.names, f.also)
		for _, c := range conditions()[f] {
			patterns = append(patterns, c.Variable)
		}
	}
	for _, s := range safeguards {
		patterns = append(patterns, s.names)
	}
next:
	for pattern := range strings.FieldsSeq(strings.Join(patterns, " ")) {
		for name := range rows() {
			if match(pattern, name) > 0 && Find(name) != nil {
				continue next
			}
		}
		t.Errorf("%s fits no variable", pattern)
	}
}

func TestMatters(t *testing.T) {
	for _, c := range []struct {
		name  string
		value any
		want  bool
	}{
		{"kube_api_anonymous_auth", false, true},
		{"kube_api_anonymous_auth", "yes", false},
		{"kube_profiling", false, true},
		{"kubelet_seccomp_default", false, true},
		{"ndots", "2", false},
		{"ndots", int64(0), true},
		{"authorization_modes", []any{"Node", "RBAC"}, false},
		{"authorization_modes", []any{"RBAC"}, true},
		{"authorization_modes", []any{}, true},
		{"tls_cipher_suites", []any{}, false},
		{"enable_nodelocaldns", true, true},
		{"enable_nodelocaldns", "false", false},
		{"resolvconf_mode", "host_resolvconf", true},
		{"resolvconf_mode", "none", false},
	} {
		if got := Find(c.name).Matters(c.value); got != c.want {
			t.Errorf("%s: %v: got %v", c.name, c.value, got)
		}
	}
}
