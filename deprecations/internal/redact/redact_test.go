package redact

import (
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	for line, want := range map[string]string{
		"kube_version: v1.30.1":                      "kube_version: v1.30.1",
		"weave_password: two words # note":           "weave_password: ********",
		"# weave_password: old":                      "# weave_password: ********",
		"vsphere_password = two words":               "vsphere_password = ********",
		"h ansible_become_pass='a b' ipip=true":      "h ansible_become_pass=******** ipip=true",
		`h: {"ansible_password":"a b", ipip: true}`:  `h: {"ansible_password":********, ipip: true}`,
		"url: https://me:p@ss@mirror/{{ version }}":  "url: https://me:********@mirror/{{ version }}",
		"url: https://mirror:8443/etcd?token=abc123": "url: https://mirror:8443/etcd?token=********",
		"tokens:": "tokens:",
	} {
		if got := Line(line); got != want {
			t.Errorf("Line(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestLines(t *testing.T) {
	const file = "tls_key: |\n  one\n\n  two\nname: !vault |\n  6162\ntokens:\n- three\nopen:\n  - four\n"
	const want = "tls_key: ********\n  ********\n\n  ********\nname: !vault |\n  ********\ntokens:\n********\nopen:\n  - four\n"
	if got := strings.Join(Lines(strings.Split(file, "\n")), "\n"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
