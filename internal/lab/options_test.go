package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// folder makes a temporary folder from file names and contents.
func folder(t *testing.T, contents map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	files := map[string]file{}
	for name, content := range contents {
		files[name] = file{content, 0o644}
	}
	if err := writeFiles(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestParseFlavour(t *testing.T) {
	for text, want := range map[string]Flavour{"bare": Bare, "python": Python, "kubernetes+docker": Docker | Kubernetes} {
		if got, err := ParseFlavour(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	_, err := ParseFlavour("docker+podman")
	wantError(t, err, `"podman"`)
}

func TestBadOptions(t *testing.T) {
	for part, options := range map[string]Options{
		"at most 89":       {Hosts: Hosts(90, Bare)},
		`"v3.6.17" is not`: {Etcd: []string{"v3.6.17"}},
		`"1.34" is not`:    {Kubernetes: []string{"1.34"}},
		"etcd-only":        {Hosts: Hosts(1, Kubernetes), EtcdOnly: true},
		"no pod network":   {PodNetwork: true, EtcdOnly: true},
	} {
		wantError(t, options.withDefaults().validate(), part)
	}
}

func TestBadSettings(t *testing.T) {
	for name, value := range map[string]string{"LAB_KUBERNETES_SOURCE": "debian", "LAB_CACHE_DIR": "cache", "LAB_STATE_DIR": "/a:b"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			_, err := readSettings()
			wantError(t, err, fmt.Sprintf("%s is %q", name, value))
		})
	}
}

func TestV1Cgroups(t *testing.T) {
	root := folder(t, map[string]string{
		"cpu,cpuacct/cgroup.procs": "", "memory/job/cgroup.procs": "", "systemd/cgroup.procs": "", "unified/cgroup.procs": "",
	})
	got := v1Cgroups(root, "5:rdma:/\n4:cpu,cpuacct:/\n3:memory:/job\n1:name=systemd:/docker/abc\n0::/\n")
	want := []string{root + "/cpu,cpuacct", root + "/memory/job", root + "/systemd", root + "/unified"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEnvHidesThisMachine(t *testing.T) {
	for _, name := range []string{"https_proxy", "NO_PROXY", "SSH_AUTH_SOCK", "XDG_CACHE_HOME", "SSL_CERT_FILE", "HOME"} {
		t.Setenv(name, "machine's own")
	}
	t.Setenv("ETCDCTL_ENDPOINTS", "kept")
	env := (&Controller{Home: "/lab"}).Env()
	if i := slices.IndexFunc(env, func(entry string) bool { return strings.HasSuffix(entry, "=machine's own") }); i >= 0 {
		t.Errorf("leaked %s", env[i])
	}
	for _, want := range []string{
		"HOME=/lab", "SSL_CERT_FILE=/lab/certs/ca.crt", "PATH=/lab/bin:" + os.Getenv("PATH"), "ETCDCTL_ENDPOINTS=kept",
	} {
		if !slices.Contains(env, want) {
			t.Errorf("no %s", want)
		}
	}
}

func TestVarsFor(t *testing.T) {
	release := func(version, variable string) store.Release {
		return store.Release{Version: version, Dir: folder(t, map[string]string{filepath.Join("checksums", variable): "sha256:" + version})}
	}
	l := &Lab{parts: &parts{
		etcd:       []store.Release{release("3.6.17", "etcd_binary_checksum"), release("3.5.36", "etcd_binary_checksum")},
		kubernetes: []store.Release{release("1.34.3", "kubelet_binary_checksum")},
		runtime:    release("1.6.20", "containerd_archive_checksum"),
	}}
	text, err := l.VarsFor("3.5.36", "")
	if err != nil {
		t.Fatal(err)
	}
	var vars map[string]any
	if err := yaml.Unmarshal([]byte(text), &vars); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]any{
		"etcd_version":                "3.5.36",
		"etcd_binary_checksum":        "sha256:3.5.36",
		"kube_version":                "1.34.3",
		"kubelet_binary_checksum":     "sha256:1.34.3",
		"containerd_archive_checksum": "sha256:1.6.20",
		"kubelet_feature_gates":       []any{"KubeletInUserNamespace=true"},
	} {
		if diff := cmp.Diff(want, vars[name]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	_, err = l.EtcdChecksum("3.7.4")
	wantError(t, err, "does not serve etcd 3.7.4")
}
