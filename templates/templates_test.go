package templates

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/inventory"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cluster is testdata/hosts.ini with more variables, given as YAML or JSON.
func cluster(t *testing.T, vars []byte) *spec.Cluster {
	t.Helper()
	path := filepath.Join(t.TempDir(), "vars.yml")
	if err := os.WriteFile(path, vars, 0o600); err != nil {
		t.Fatal(err)
	}
	inv := must(inventory.Load(inventory.Options{Sources: []string{"testdata/hosts.ini"}, ExtraVars: []string{"@" + path}}))
	c, found := resolve.New(inv).Build("w")
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return c
}

// rendered holds every file by the name that the archives in testdata give it.
func rendered(c *spec.Cluster) map[string][]byte {
	all := map[string][]byte{}
	for _, etcd := range c.Etcd {
		m, start := etcd.Members[0], spec.NewCluster(etcd.Members)
		if c.Type == spec.TypeKubeadm {
			all[etcd.Name+".yaml"] = Manifest(m, start)
		} else {
			all[etcd.Name+".env"], all[etcd.Name+".service"] = EnvFile(m, start), Unit(m)
		}
		if c.Type == spec.TypeDocker {
			all[etcd.Name+".sh"] = DockerWrapper(m)
		}
		check := DataCheck{Member: m, Script: "/usr/local/bin/check", Container: "etcd1"}
		if c.Type == spec.TypeKubeadm {
			check.Held = "/etc/kubernetes/manifests/.held"
		}
		if etcd == c.Main() {
			all["data-check.sh"], all["data-check.conf"], all["data-check.service"], all["data-check.path"] = check.Render()
		}
		backup := etcd.BackupName()
		all[backup+".sh"], all[backup+".service"], all[backup+".timer"] = Backup(m)
	}
	a, b, w := c.Hosts["a"], c.Hosts["b"], c.Hosts["w"]
	const token = "abcdef.0123456789abcdef"
	all["discovery.yaml"] = Discovery(a.Node.APIEndpoint(), []byte("the CA"), token)
	all["etcdctl.sh"] = Etcdctl(c.Main().Members[0])
	all["init.yaml"] = KubeadmConfig(c.Kubernetes, a, a.Node.APIEndpoint())
	all["join-worker.yaml"] = JoinConfig(c.Kubernetes, w, Join{Endpoint: a.Node.APIEndpoint(), Token: token, CAHash: "sha256:00ff"})
	all["join-control-plane.yaml"] = JoinConfig(c.Kubernetes, b, Join{DiscoveryFile: "/run/discovery.yaml", ControlPlane: true})
	all["kubelet.service"] = KubeletUnit(a)
	all["kubelet.yaml"], all["kubeadm-flags.env"] = StandaloneKubelet(a, "/var/lib/kubelet/standalone.yaml")
	all["containerd.toml"], all["containerd.service"] = Containerd(a)
	all["modules.conf"], all["sysctl.conf"] = Kernel(a)
	all["limits.conf"], all["crictl.yaml"], all["kubelet-patch.yaml"] = ContainerdLimits(a), Crictl(a), KubeletPatch(c.Kubernetes, w)
	if l := c.Kubernetes.LocalLoadBalancer; l != nil {
		all[l.ConfigFile()], all["load-balancer.yaml"] = LoadBalancer(l, w.Node.LoadBalancerImage)
	}
	if e := c.Kubernetes.Encryption; e != nil {
		all["encryption.yaml"] = EncryptionConfig(e, []byte("key"))
		all["Corefile"] = Marked(render("Corefile", c.Kubernetes.DNS))
	}
	return all
}

// TestGolden reads each archive's comment as variables, and compares the files that it lists.
func TestGolden(t *testing.T) {
	var covered []string
	for _, path := range must(filepath.Glob("testdata/*.txtar")) {
		want := must(os.ReadFile(path))
		archive := txtar.Parse(want)
		all := rendered(cluster(t, archive.Comment))
		for i, f := range archive.Files {
			archive.Files[i].Data, covered = all[f.Name], append(covered, f.Name)
			if !IsOurs(all[f.Name]) {
				t.Errorf("%s: %s lacks the header", path, f.Name)
			}
			if strings.HasSuffix(f.Name, ".yaml") {
				documents(t, all[f.Name])
			}
		}
		got := txtar.Format(archive)
		if *update {
			if err := os.WriteFile(path, got, 0o644); err != nil {
				t.Fatal(err)
			}
		} else if !bytes.Equal(got, want) {
			t.Errorf("%s differs; `go test ./templates -update` rewrites it:\n%s",
				path, udiff.Unified("want", "got", string(want), string(got)))
		}
	}
	for _, kind := range []string{"docker", "kubeadm"} {
		for name := range rendered(cluster(t, []byte("etcd_deployment_type: "+kind))) {
			if !slices.Contains(covered, name) {
				t.Errorf("no archive has %s", name)
			}
		}
	}
}

// documents parses YAML, and gives each document as JSON.
func documents(t *testing.T, text []byte) [][]byte {
	t.Helper()
	var all [][]byte
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document map[string]any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatalf("%v:\n%s", err, text)
		}
		all = append(all, must(json.Marshal(document)))
	}
}
