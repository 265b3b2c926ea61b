package redact

import "testing"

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
		"  6162636465666768":                         "  ********",
		"tokens:":                                    "tokens:",
	} {
		if got := Line(line); got != want {
			t.Errorf("Line(%q) = %q, want %q", line, got, want)
		}
	}
}
