package controlplane

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/internal/tasktest"
)

// running is the control planes a and b with Kubernetes 1.33.4, and a run with some variables.
type running struct {
	*testing.T
	*State
	want    *spec.Cluster
	request Request
}

const apiServerManifest = `kind: Pod
spec:
  containers:
  - image: registry.k8s.io/kube-apiserver:v1.33.4
    command: [kube-apiserver, --etcd-servers=x, --tls-cert-file=/etc/kubernetes/ssl/apiserver.crt,
      --enable-admission-plugins=NodeRestriction, %s]
`

func newRunning(t *testing.T, vars string, flags ...string) *running {
	const version = "kube_version: 1.33.4\n"
	made := tasktest.Want(t, version)
	if !strings.Contains(vars, "kube_version") {
		vars = version + vars
	}
	r := &running{T: t, State: &State{}, want: tasktest.Want(t, vars)}
	isSet := func(_, name string) bool { return strings.Contains(vars, name+":") }
	r.request = Request{IsSet: isSet, Store: artifact.NewStore(artifact.Options{})}
	for _, name := range []string{"a", "b"} {
		h, _ := tasktest.Host(made, name)
		s := &server{host: h, pod: podOn(h, host.APIServer), ready: true, api: kubeapi.New(h, "", nil)}
		var err error
		s.config, err = Config(made, made.Hosts[name])
		tasktest.Check(t, err)
		h.Files[h.Paths.KubeadmConfig()], r.clusterConfig = s.config, s.config
		h.Files[s.pod.Manifest()] = fmt.Appendf(nil, apiServerManifest, strings.Join(flags, ", "))
		s.manifest, err = parseManifest(h.Files[s.pod.Manifest()])
		tasktest.Check(t, err)
		r.servers = append(r.servers, s)
	}
	return r
}

func (r *running) plans(ids string, says ...string) {
	r.Helper()
	change, err := PlanSettings(r.want, r.State, r.request)
	tasktest.Check(r.T, err)
	if got := tasktest.IDs(change.Plan); got != ids {
		r.Errorf("the plan is\n%s, want\n%s", got, ids)
	}
	said := []string{fmt.Sprint(change.Differences)}
	for _, task := range change.Plan.Tasks() {
		said = append(said, task.Diff)
	}
	tasktest.Contains(r.T, strings.Join(said, ""), says...)
}

const (
	rolls   = "a:control-plane.configure b:control-plane.configure"
	configs = "a:kubeadm.config-file b:kubeadm.config-file | a:kubeadm.configmap"
)

func TestOnlyWhatIsSetRestarts(t *testing.T) {
	newRunning(t, "", "--event-ttl=9h").plans("")
	newRunning(t, "event_ttl_duration: 60m", "--event-ttl=1h").plans("")
	newRunning(t, "event_ttl_duration: 1h", "--event-ttl=9h").plans(rolls, "- --event-ttl: 9h")
	newRunning(t, "event_ttl_duration: 2h").plans(rolls+" | "+configs, "+ --event-ttl: 2h0m0s")
	// kubeadm passes this flag by itself, so no restart could take it away.
	newRunning(t, "kube_apiserver_enable_admission_plugins: []").plans("")
}

func TestWhatIsTakenOutGoesBack(t *testing.T) {
	r := newRunning(t, "", "--event-ttl=9h")
	r.servers[1].host.Files[managed.RecordFile] = []byte(`{"kube-apiserver": [["--event-ttl"]]}`)
	r.plans("b:control-plane.configure", "+ --event-ttl: 1h0m0s")
}

// A run that is killed has changed a manifest, and not yet kubeadm's configuration.
func TestAFlagOfAKilledRunIsNotTakenForOneAddedByHand(t *testing.T) {
	r := newRunning(t, "kubernetes_audit: false", "--bogus=x", "--audit-log-maxage=3")
	r.servers[0].host.Files[managed.RecordFile] = []byte(`{"kube-apiserver/left-out": [["--audit-log-maxage"]]}`)
	r.plans("")
	r.servers[1].host.Files[managed.RecordFile] = []byte(`{"kube-apiserver": [["--bogus"], ["--audit-log-maxage"]]}`)
	r.plans("b:control-plane.configure", "- --bogus: x", "- --audit-log-maxage: 3")
}

func TestAServerThatIsDownGoesFirst(t *testing.T) {
	r := newRunning(t, "event_ttl_duration: 1h")
	r.servers[1].ready = false
	r.plans("b:control-plane.configure a:control-plane.configure")
}

func TestEncryptionReadsEverywhereBeforeItWrites(t *testing.T) {
	const (
		on     = "kube_encrypt_secret_data: true"
		flag   = "--encryption-provider-config=/etc/kubernetes/ssl/secrets_encryption.yaml"
		writes = "a:encryption.write | b:encryption.write | "
		ends   = "a:encryption.rewrite | a:encryption.finish b:encryption.finish"
	)
	withProviders := func(r *running, providers string) *running {
		for _, s := range r.servers {
			s.host.Outputs["encryption"] = "kind: EncryptionConfiguration\n" +
				"resources: [{resources: [secrets], providers: [" + providers + "]}]"
		}
		return r
	}
	newRunning(t, on).plans("a:encryption.create-key | a:encryption.key b:encryption.key | " +
		rolls + " | " + configs + " | " + writes + ends)
	withProviders(newRunning(t, on, flag), "{identity: {}}, {secretbox: {}}").plans(configs + " | " + writes + ends)

	r := withProviders(newRunning(t, on, flag), "{secretbox: {}}, {identity: {}}")
	r.plans(configs)
	r.servers[1].host.Present[rewriteMarker] = true
	r.plans(configs + " | " + ends)

	withProviders(newRunning(t, "kube_encrypt_secret_data: false", flag), "{secretbox: {}}").plans("", "set it to true")

	r = newRunning(t, on)
	r.servers[1].host.Err = os.ErrDeadlineExceeded
	_, err := PlanSettings(r.want, r.State, r.request)
	tasktest.Contains(t, fmt.Sprint(err), "include b in the run")
}

func TestSkew(t *testing.T) {
	var old kubeapi.Node
	old.Status.NodeInfo.KubeletVersion = "v1.30.2"
	for target, says := range map[string]string{
		"1.33.4": "<nil>",
		"1.33.9": "<nil>",
		"1.33.1": "no downgrade",
		"1.34.0": "too new for the kubelet 1.30.2 on w",
		"1.36.1": "upgrade to the newest 1.34, then to the newest 1.35, then to 1.36.1",
	} {
		r := newRunning(t, "kube_version: "+target)
		tasktest.Contains(t, fmt.Sprint(r.CheckSkew(r.want.Kubernetes.Version, kubeapi.Nodes{"w": old})), says)
	}
}

func TestOnlyAnUpgradeChangesTheVersion(t *testing.T) {
	r := newRunning(t, "kube_version: 1.34.3")
	r.plans("", spec.WhyUpgrade)
	r.request.Upgrade = true
	r.plans("a:control-plane.upgrade b:control-plane.upgrade | a:kubeadm.config-file b:kubeadm.config-file | a:kubeadm.upgrade")
	r.servers[1].host.InScope = false
	r.plans("a:control-plane.upgrade | a:kubeadm.config-file", "--limit leaves it out")
}
