package controlplane

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// swap replaces each text by the one after it, and fails if it is not there.
func swap(t *testing.T, content string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(content, pairs[i]) {
			t.Fatalf("there is no %q in\n%s", pairs[i], content)
		}
		content = strings.Replace(content, pairs[i], pairs[i+1], 1)
	}
	return content
}

func crlf(content string) string { return strings.ReplaceAll(content, "\n", "\r\n") }

func rewired(content string, change func(*wiring)) (string, error) {
	m, err := parseManifest([]byte(content))
	if err != nil {
		return "", err
	}
	w := m.wiring()
	change(&w)
	if m, err = m.wired(w); err != nil {
		return "", err
	}
	return string(m.content), nil
}

const (
	oneServer  = "--etcd-servers=https://10.0.0.1:2379"
	twoServers = "--etcd-servers=https://10.0.0.1:2379,https://[fd00::2]:2379"
	overrides  = "--etcd-servers-overrides=/events#https://10.0.0.1:2383;https://10.0.0.2:2383"
	item       = "    - "
)

func addServer(w *wiring) { w.servers = append(w.servers, "https://[fd00::2]:2379") }
func addEvents(w *wiring) { _, w.overrides, _ = strings.Cut(overrides, "=") }

func moveCertificates(dir string) func(*wiring) {
	return func(w *wiring) {
		w.ca, w.client = dir+"/ca.pem", spec.Pair{Cert: dir + "/node-n1.pem", Key: dir + "/node-n1-key.pem"}
	}
}

func TestOnlyTheWiringOfAManifestChanges(t *testing.T) {
	moved := func(dir string) []string {
		return []string{"cafile=/etc/ssl/etcd/ssl", "cafile=" + dir, "certfile=/etc/ssl/etcd/ssl",
			"certfile=" + dir, "keyfile=/etc/ssl/etcd/ssl", "keyfile=" + dir}
	}
	for _, c := range []struct {
		name string
		// shape turns the fixture into the input, and want turns that into the result.
		shape  []string
		change func(*wiring)
		want   []string
	}{
		{"nothing", nil, func(*wiring) {}, nil},
		{"a server", nil, addServer, []string{oneServer, twoServers}},
		{"double quotes", []string{oneServer, `"` + oneServer + `"`}, addServer, []string{oneServer, twoServers}},
		{"a byte order mark", []string{"apiVersion", "\ufeffapiVersion"}, addServer, []string{oneServer, twoServers}},
		{"comments", []string{item + oneServer, "    # was " + oneServer + "\n\n" + item + oneServer + "  # " + oneServer},
			addServer, []string{item + oneServer, item + twoServers}},
		{"args apart from the command", []string{"kube-apiserver\n    - --adv", "kube-apiserver\n    args:\n    - --adv"},
			addServer, []string{oneServer, twoServers}},
		{"a sidecar first", []string{"  - command:", "  - name: proxy\n    args: [--listen=:80]\n  - command:"},
			addServer, []string{oneServer, twoServers}},

		{"overrides added", nil, addEvents, []string{item + oneServer, item + overrides + "\n" + item + oneServer}},
		{"overrides take the quotes, and not the comment", []string{oneServer, "'" + oneServer + "' # mine"}, addEvents,
			[]string{item + "'", item + "'" + overrides + "'\n" + item + "'"}},
		{"empty overrides filled", []string{"--secure-port=6443", "--etcd-servers-overrides="},
			addEvents, []string{"--etcd-servers-overrides=", overrides}},
		{"overrides removed", []string{item + oneServer, item + overrides + "\n" + item + oneServer},
			func(w *wiring) { w.overrides = "" }, []string{item + overrides + "\n", ""}},

		{"certificates below a mount", nil, moveCertificates("/etc/kubernetes/ssl/etcd"), moved("/etc/kubernetes/ssl/etcd")},
		{"certificates beside a mount get a volume", nil, moveCertificates("/etc/kubernetes/ssl2"), append(moved("/etc/kubernetes/ssl2"),
			"    volumeMounts:\n",
			"    volumeMounts:\n    - mountPath: \"/etc/kubernetes/ssl2\"\n      name: etcd-certs-1\n      readOnly: true\n",
			"  volumes:\n", "  volumes:\n  - hostPath:\n      path: \"/etc/kubernetes/ssl2\"\n"+
				"      type: DirectoryOrCreate\n    name: etcd-certs-1\n")},
	} {
		before := swap(t, fixture(t, "kube-apiserver.yaml"), c.shape...)
		after := swap(t, before, c.want...)
		for ending, saved := range map[string]func(string) string{"LF": strings.Clone, "CRLF": crlf} {
			t.Run(c.name+"/"+ending, func(t *testing.T) {
				got, err := rewired(saved(before), c.change)
				if diff := cmp.Diff(saved(after), got); err != nil || diff != "" {
					t.Fatal(err, diff)
				}
			})
		}
	}
}

func TestManifestThatCannotBeEditedByLineIsRefused(t *testing.T) {
	const head = "spec:\n  containers:\n  - "
	plain := fixture(t, "kube-apiserver.yaml")
	for name, c := range map[string]struct {
		content string
		change  func(*wiring)
	}{
		"a flag added to one line": {head + "command: [kube-apiserver, '" + oneServer + "']\n", addEvents},
		"a flag removed from one line": {head + "command: ['" + oneServer + "',\n      '" + overrides + "', --v=2,\n      --profiling]\n",
			func(w *wiring) { w.overrides = "" }},
		"escapes":                    {swap(t, plain, oneServer, `"--etcd-servers=https:\x2f/10.0.0.1:2379"`), addServer},
		"no mounts to add to":        {head + "command:\n    - " + oneServer + "\n", moveCertificates("/certs")},
		"lone CRs":                   {strings.ReplaceAll(plain, "\n", "\r"), addServer},
		"a path that YAML would cut": {plain, moveCertificates("/etc/kubernetes/ssl/a #b")},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := rewired(c.content, c.change); !errors.Is(err, errUnsafeEdit) {
				t.Fatalf("got %v and\n%s", err, got)
			}
		})
	}
}

func TestManifestWithoutAnAPIServerIsRefused(t *testing.T) {
	for _, content := range []string{"", "spec: [", "spec:\n  containers:\n  - command: [sleep]\n"} {
		if _, err := parseManifest([]byte(content)); err == nil {
			t.Errorf("%q passes", content)
		}
	}
}
