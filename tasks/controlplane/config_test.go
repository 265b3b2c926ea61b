package controlplane

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/inventory"
	"github.com/etcdspray/etcdspray/templates"
)

const (
	stacked  = "etcd_deployment_type=kubeadm"
	bothURLs = "https://10.0.0.1:2379,https://10.0.0.2:2379"
)

// editFor is the edit of another tool's configuration, for two control planes that are also the members.
func editFor(t *testing.T, vars ...string) configEdit {
	t.Helper()
	file := filepath.Join(t.TempDir(), "hosts")
	hosts := "[kube_control_plane]\nn1 ip=10.0.0.1\nn2 ip=10.0.0.2\n[etcd:children]\nkube_control_plane\n"
	if err := os.WriteFile(file, []byte(hosts), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(inventory.Options{Sources: []string{file}, ExtraVars: vars})
	if err != nil {
		t.Fatal(err)
	}
	want, found := resolve.New(inv).Build()
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return configEdit{want: want, storage: want.Expected(), certs: want.Hosts["n1"].Certs, foreign: true}
}

// applied also checks that a second edit changes nothing.
func applied(t *testing.T, edit configEdit, file string) string {
	t.Helper()
	once, err := edit.apply([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	twice, err := edit.apply(once)
	if diff := cmp.Diff(string(once), string(twice)); err != nil || diff != "" {
		t.Fatal("a second edit: ", err, diff)
	}
	return string(once)
}

// clusterConfig is read as strictly as kubeadm does: A is the form of extraArgs.
type clusterConfig[A any] struct {
	Etcd struct {
		Local *struct {
			ImageTag  string `yaml:"imageTag"`
			DataDir   string `yaml:"dataDir"`
			ExtraArgs A      `yaml:"extraArgs"`
		}
		External *struct {
			Endpoints []string
			CertFile  string `yaml:"certFile"`
		}
	}
	APIServer struct {
		ExtraArgs A `yaml:"extraArgs"`
	} `yaml:"apiServer"`
}

// meaning flattens what a file's ClusterConfiguration says of etcd. A value that is no string fails the test.
func meaning(t *testing.T, file string) map[string]string {
	t.Helper()
	for doc := range strings.SplitSeq(file, "---") {
		switch {
		case !strings.Contains(doc, "kind: ClusterConfiguration"):
		case strings.Contains(doc, "v1beta3"):
			return flatten(t, doc, func(args map[string]any) map[string]any { return args })
		default:
			return flatten(t, doc, func(list []map[string]any) map[string]any {
				args := map[string]any{}
				for _, arg := range list {
					args[arg["name"].(string)] = arg["value"]
				}
				return args
			})
		}
	}
	t.Fatalf("there is no ClusterConfiguration in\n%s", file)
	return nil
}

func flatten[A any](t *testing.T, doc string, asMap func(A) map[string]any) map[string]string {
	t.Helper()
	var config clusterConfig[A]
	if err := yaml.Unmarshal([]byte(doc), &config); err != nil {
		t.Fatal(err)
	}
	flat := map[string]string{}
	add := func(prefix string, args A) {
		for name, value := range asMap(args) {
			text, isString := value.(string)
			if flat[prefix+name] = text; !isString {
				t.Errorf("%s is no string", name)
			}
		}
	}
	add("api --", config.APIServer.ExtraArgs)
	if local := config.Etcd.Local; local != nil {
		flat["imageTag"], flat["dataDir"] = local.ImageTag, local.DataDir
		add("etcd --", local.ExtraArgs)
	}
	if external := config.Etcd.External; external != nil {
		flat["endpoints"], flat["certFile"] = strings.Join(external.Endpoints, ","), external.CertFile
	}
	return flat
}

// expect takes an empty value for one that must be absent.
func expect(t *testing.T, file string, want map[string]string) {
	t.Helper()
	got := meaning(t, file)
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s is %q, and not %q, in\n%s", name, got[name], value, file)
		}
	}
}

func localOnly(edit configEdit) configEdit {
	edit.localOnly = true
	return edit
}

func TestRightConfigurationKeepsEveryByte(t *testing.T) {
	const head = "apiVersion: kubeadm.k8s.io/v1beta4\nkind:   ClusterConfiguration\n"
	noVoters := editFor(t)
	noVoters.storage = spec.Storage{}
	for name, c := range map[string]struct {
		edit configEdit
		file string
	}{
		"Kubespray's external": {editFor(t), fixture(t, "external.yaml")},
		"CRLF":                 {editFor(t), crlf(fixture(t, "external.yaml"))},
		"Kubespray's stacked":  {localOnly(editFor(t, stacked)), fixture(t, "stacked.yaml")},
		"with the inventory's values": {
			localOnly(editFor(t, stacked, "etcd_version=3.5.33 etcd_snapshot_count=10000 etcd_metrics=basic")), fixture(t, "stacked.yaml"),
		},
		"kubeadm's own":           {localOnly(editFor(t, stacked)), head + "etcd:\n  local:\n    dataDir: /var/lib/etcd\n"},
		"silent on etcd":          {localOnly(editFor(t, stacked)), head},
		"no voter is known":       {noVoters, fixture(t, "stacked.yaml")},
		"no ClusterConfiguration": {editFor(t), "---\nkind: JoinConfiguration\n"},
		"no file":                 {editFor(t), ""},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.file, applied(t, c.edit, c.file)); diff != "" {
				t.Fatal(diff)
			}
		})
	}
}

func TestEditLeavesTheOtherDocumentsAndComments(t *testing.T) {
	edit := editFor(t)
	edit.storage.Main = endpoints("https://[fd00::1]:2379")
	before := fixture(t, "external.yaml")
	after := applied(t, edit, before)
	expect(t, after, map[string]string{"endpoints": "https://[fd00::1]:2379", "api --etcd-compaction-interval": "5m0s"})
	was, is := strings.Split(before, "---"), strings.Split(after, "---")
	if len(is) != 3 || is[0] != was[0] || is[2] != was[2] || !strings.Contains(is[1], "# The team's own note.\n") {
		t.Errorf("got\n%s", after)
	}
	if diff := cmp.Diff(crlf(after), applied(t, edit, crlf(before))); diff != "" {
		t.Error("with CRLF: ", diff)
	}
}

func TestConfigurationFollowsTheInventory(t *testing.T) {
	// Each fixture is in one version of the format, and this gives it the other.
	external := map[string]string{"v1beta4": fixture(t, "external.yaml")}
	external["v1beta3"] = swap(t, external["v1beta4"], "v1beta4\nkind: Cluster", "v1beta3\nkind: Cluster",
		"  - name: etcd-compaction-interval\n    value:", "    etcd-compaction-interval:")
	for version, file := range external {
		t.Run(version, func(t *testing.T) {
			file = applied(t, editFor(t, "etcd_events_cluster_enabled=true"), file)
			expect(t, file, map[string]string{"api --etcd-servers-overrides": "/events#https://10.0.0.1:2383;https://10.0.0.2:2383"})

			file = applied(t, editFor(t, stacked, "etcd_version=3.5.33 etcd_snapshot_count=7"), file)
			expect(t, file, map[string]string{
				"endpoints": "", "api --etcd-servers": bothURLs, "api --etcd-servers-overrides": "",
				"imageTag": "v3.5.33", "dataDir": "/var/lib/etcd",
				"etcd --snapshot-count": "7", "etcd --election-timeout": "5000", "etcd --name": "",
				"etcd --listen-peer-urls": "", "etcd --cert-file": "",
			})

			file = applied(t, localOnly(editFor(t, stacked, "etcd_version=3.6.14")), file)
			expect(t, file, map[string]string{"api --etcd-servers": "", "imageTag": "v3.6.14", "etcd --snapshot-count": "7"})

			expect(t, applied(t, editFor(t), file), map[string]string{
				"endpoints": bothURLs, "certFile": "/etc/ssl/etcd/ssl/node-n1.pem", "dataDir": "",
				"api --etcd-servers": "", "api --etcd-compaction-interval": "5m0s",
			})
		})
	}
}

func TestAnotherToolsSettingsStayUnlessTheInventorySetsThem(t *testing.T) {
	file := swap(t, fixture(t, "stacked.yaml"), "metrics: basic", "experimental-compaction-batch-limit: \"500\"")
	expect(t, applied(t, localOnly(editFor(t, stacked, "etcd_version=3.6.14 etcd_election_timeout=2500")), file), map[string]string{
		"etcd --election-timeout": "2500", "etcd --quota-backend-bytes": "8589934592", "etcd --max-wals": "", "api --profiling": "False",
		"etcd --experimental-compaction-batch-limit": "", "etcd --compaction-batch-limit": "500",
	})
}

func TestClientCertificateOfAHostThatIsGone(t *testing.T) {
	file := swap(t, fixture(t, "external.yaml"), "node-n1.pem", "node-gone.pem")
	edit := editFor(t)
	expect(t, applied(t, edit, file), map[string]string{"certFile": "/etc/ssl/etcd/ssl/node-gone.pem"})
	edit.foreign = false
	expect(t, applied(t, edit, file), map[string]string{"certFile": "/etc/ssl/etcd/ssl/node-n1.pem"})
}

func TestOurOwnConfigurationIsRightAndStaysOurs(t *testing.T) {
	for _, vars := range []string{
		"kube_version=1.30.4", "kube_version=1.34.1", "kube_version=1.30.4 " + stacked, "kube_version=1.34.1 " + stacked,
	} {
		t.Run(vars, func(t *testing.T) {
			edit := editFor(t, vars, "etcd_version=3.5.33")
			edit.foreign = false
			file, err := Config(edit.want, edit.want.Hosts["n1"])
			if err != nil {
				t.Fatal(err)
			}
			if got := meaning(t, string(file)); got["endpoints"]+got["api --etcd-servers"] != bothURLs {
				t.Errorf("it does not list every member:\n%s", file)
			}
			if diff := cmp.Diff(string(file), applied(t, edit, string(file))); diff != "" {
				t.Error(diff)
			}
			edit.storage.Main = edit.storage.Main[:1]
			if edited := applied(t, edit, string(file)); edited == string(file) || !templates.IsOurs([]byte(edited)) {
				t.Errorf("with one member it is\n%s", edited)
			}
		})
	}
}

func TestBrokenConfigurationIsAnError(t *testing.T) {
	if _, err := editFor(t).apply([]byte("kind: ClusterConfiguration\netcd: [\n")); err == nil {
		t.Fatal("it passes")
	}
}
