package resolve

import (
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestKubespraysDefaults(t *testing.T) {
	c := build(t, load(t, ""))
	const certs = "/etc/ssl/etcd/ssl/"
	spectest.Equal(t, "settings", c.Main().Member("b").SettingsFor(spec.NewCluster(c.Main().InitialMembers())), etcdflag.Settings{
		"name": "etcd2", "data-dir": "/var/lib/etcd",
		"initial-cluster":       "etcd1=https://10.0.0.1:2380,etcd2=https://10.0.0.2:2380,etcd3=https://10.0.0.3:2380",
		"initial-cluster-state": "new", "initial-cluster-token": "k8s_etcd",
		"initial-advertise-peer-urls": "https://10.0.0.2:2380", "listen-peer-urls": "https://10.0.0.2:2380",
		"advertise-client-urls": "https://10.0.0.2:2379", "listen-client-urls": "https://10.0.0.2:2379,https://127.0.0.1:2379",
		"trusted-ca-file": certs + "ca.pem", "cert-file": certs + "member-b.pem", "key-file": certs + "member-b-key.pem",
		"peer-trusted-ca-file": certs + "ca.pem", "peer-cert-file": certs + "member-b.pem", "peer-key-file": certs + "member-b-key.pem",
		"client-cert-auth": "true", "peer-client-cert-auth": "true",
		"heartbeat-interval": "250", "election-timeout": "5000", "snapshot-count": "100000", "auto-compaction-retention": "8",
		"quota-backend-bytes": "2147483648", "max-request-bytes": "1572864", "max-snapshots": "5", "max-wals": "5",
		"metrics": "basic", "log-level": "info", "watch-progress-notify-interval": "5s", etcdflag.Gate("InitialCorruptCheck"): "true",
	})
	h := c.Hosts["b"]
	spectest.Equal(t, "client", h.Certs.Client, spec.Pair{Cert: certs + "node-b.pem", Key: certs + "node-b-key.pem"})
	spectest.Equal(t, "names", h.AltNames,
		[]string{"etcd.kube-system.svc.cluster.local", "etcd.kube-system.svc", "etcd.kube-system", "etcd"})
	spectest.Equal(t, "asked names", h.AskedNames, nil)
	spectest.Equal(t, "pki", c.PKI, spec.PKI{Managed: true, KeyBits: 2048, Validity: 36500 * 24 * time.Hour})
	spectest.Equal(t, "archive", h.Archive, spec.File{
		Name: "etcd 3.6.14 (amd64)", URL: "https://github.com/etcd-io/etcd/releases/download/v3.6.14/etcd-v3.6.14-linux-amd64.tar.gz",
		Checksum: "sha256:ffe840ff9295808e88cce2794a18a5ac87f12a5203c8314d0bf6aa119b41bac5", Variable: "etcd_binary_checksum",
	})
	spectest.Equal(t, "schedulable", [2]bool{h.Node.Schedulable, c.Hosts["w"].Node.Schedulable}, [2]bool{false, true})
}

func TestEverySettingReachesEveryType(t *testing.T) {
	for _, kind := range []string{"host", "docker", "kubeadm"} {
		m := build(t, load(t, "etcd_deployment_type: "+kind+`
etcd_snapshot_count: 42
etcd_secure_client: no
etcd_metrics_port: 9000
etcd_tls_cipher_suites: [A, B]
etcd_experimental_enable_distributed_tracing: true
etcd_max_wals: 1
etcd_extra_vars: {ETCD_MAX_WALS: 2, experimental-compaction-batch-limit: 3, GOGC: 50}
`)).Main().Members[0]
		for flag, want := range map[string]string{
			"snapshot-count": "42", "client-cert-auth": "false", "cipher-suites": "A,B", "max-wals": "2", "compaction-batch-limit": "3",
			"listen-metrics-urls":               "http://10.0.0.1:9000,http://127.0.0.1:9000",
			"distributed-tracing-instance-id":   m.Name,
			"distributed-tracing-sampling-rate": "100",
		} {
			spectest.Equal(t, kind+" "+flag, m.Settings[flag], want)
		}
		spectest.Equal(t, "environment", m.Environment, map[string]string{"GOGC": "50"})
		spectest.Equal(t, "asks", [3]bool{m.Asks("snapshot-count"), m.Asks("log-level"), m.Asks("absent")}, [3]bool{true, false, false})
	}
}

func TestEventsCluster(t *testing.T) {
	c := build(t, load(t, "etcd_events_cluster_enabled: true\netcd_metrics_port: 9000\n"+
		"etcd_extra_vars: {listen-client-http-urls: 'https://x:1'}"))
	for flag, want := range map[string]string{
		"name": "etcd1-events", "data-dir": "/var/lib/etcd-events", "initial-cluster-token": "k8s_events_etcd",
		"listen-client-urls": "https://10.0.0.1:2383,https://127.0.0.1:2383", "initial-advertise-peer-urls": "https://10.0.0.1:2382",
		"listen-metrics-urls": "", "listen-client-http-urls": "",
	} {
		spectest.Equal(t, flag, c.Etcd[1].Members[0].Settings[flag], want)
	}
	spectest.Equal(t, "endpoints", spec.URLs(c.Expected().Events),
		[]string{"https://10.0.0.1:2383", "https://10.0.0.2:2383", "https://10.0.0.3:2383"})
}

func TestWhoRunsEtcd(t *testing.T) {
	const both = "-- hosts --\n[etcd]\ne\n[kube_control_plane]\ncp\n"
	for archive, want := range map[string]string{
		both:                                     "e=etcd1",
		"etcd_deployment_type: kubeadm\n" + both: "cp=cp",
		"-- hosts --\n[kube_control_plane]\ncp":  "cp=etcd1",
		"-- hosts --\n[etcd]\ne":                 "e=etcd1",
		both + "[etcd_bootstrap]\nx\ny":          "e=etcd1 x=etcd-bootstrap y=etcd-bootstrap2",
		"-- hosts --\n[etcd_bootstrap]\nx\n[kube_control_plane]\ncp":                   "x=etcd-bootstrap",
		"etcd_deployment_type: kubeadm\nkube_override_hostname: Node.Example\n" + both: "cp=node.example",
	} {
		spectest.Equal(t, archive, memberNames(build(t, load(t, archive))), want)
	}
}

func memberNames(c *spec.Cluster) string {
	var names []string
	for _, m := range c.Main().Members {
		names = append(names, m.Host.Name+"="+m.Name)
	}
	return strings.Join(names, " ")
}

func TestEtcdVersionFollowsKubernetes(t *testing.T) {
	const apart = "-- hosts --\n[etcd]\na\n[kube_control_plane]\ncp\n-- group_vars/k8s_cluster --\n"
	for archive, want := range map[string]string{
		"kube_version: v1.21.5":                                   "3.4.45",
		"kube_version: 1.22.0":                                    "3.5.33",
		"kube_version: 1.34.9":                                    "3.5.33",
		"kube_version: 1.35.0":                                    "3.6.14",
		apart + "kube_version: 1.30.1":                            "3.5.33",
		"etcd_version: v3.7.1":                                    "3.7.1",
		"etcd_image_tag: v3.5.30":                                 "3.6.14",
		"etcd_image_tag: 3.5.30-0\netcd_deployment_type: kubeadm": "3.5.30",
	} {
		spectest.Equal(t, archive, build(t, load(t, archive)).Hosts["a"].Version.String(), want)
	}
}

func TestDownloads(t *testing.T) {
	s := load(t, `etcd_deployment_type: kubeadm
kube_version: v1.34.3
dl_k8s_io_url: http://files/k8s
gcr_image_repo: mirror:5000
kube_image_repo: "{{ gcr_image_repo }}/k8s"
etcd_digest_checksum: `+strings.Repeat("a", 64)+`
kubelet_binary_checksum: `+strings.Repeat("B", 64)+`
crictl_download_url: "http://files/crictl-v{{ crictl_version }}-{{ ansible_system | lower }}-{{ host_architecture }}.tar.gz"
https_proxy: http://proxy:3128
no_proxy: a
additional_no_proxy: b
`)
	c := build(t, s.With(Observed{Arch: "arm64"}))
	n := c.Hosts["w"].Node
	spectest.Equal(t, "kubelet", n.Files["kubelet"].URL, "http://files/k8s/release/v1.34.3/bin/linux/arm64/kubelet")
	spectest.Equal(t, "its checksum", n.Files["kubelet"].Checksum, "sha256:"+strings.Repeat("b", 64))
	spectest.Equal(t, "crictl", n.Files["crictl"].URL, "http://files/crictl-v1.34.0-linux-arm64.tar.gz")
	files, images := spec.Artifacts(c, c)
	spectest.Equal(t, "files", len(files), len(downloads))
	var names []string
	for _, image := range images {
		names = append(names, image.String())
	}
	spectest.Equal(t, "images", names, []string{
		"docker.io/library/nginx:1.30.1-alpine", "mirror:5000/k8s/coredns/coredns:v1.12.1",
		"mirror:5000/k8s/kube-apiserver:v1.34.3", "mirror:5000/k8s/kube-controller-manager:v1.34.3", "mirror:5000/k8s/kube-proxy:v1.34.3",
		"mirror:5000/k8s/kube-scheduler:v1.34.3", "mirror:5000/k8s/pause:3.10.1",
		"quay.io/coreos/etcd:v3.5.33@sha256:" + strings.Repeat("a", 64),
	})
	spectest.Equal(t, "proxy", spectest.Must(s.Downloads()).Proxy, artifact.Proxy{HTTPS: "http://proxy:3128", Skip: "a,b"})
}

func TestAnImageTagMayHoldADigest(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	vars := asKubeadm + "etcd_image_tag: v3.5.30@" + digest + "\npod_infra_image_tag: 3.10@" + digest + "\n"
	h := build(t, load(t, vars)).Hosts["a"]
	spectest.Equal(t, "image", h.Image, spec.Image{Repository: "quay.io/coreos/etcd", Tag: "v3.5.30", Digest: digest, Arch: "amd64"})
	spectest.Equal(t, "version", h.Version.String(), "3.5.30")
	spectest.Equal(t, "pause", h.Node.Pause.String(), "registry.k8s.io/pause:3.10@"+digest)
	expect(t, map[string]string{
		vars:                          "",
		vars + "etcd_version: 3.5.31": "error image-tag-version all.yml:2:",
		vars + "etcd_digest_checksum: " + strings.Repeat("b", 64): "error invalid-value all.yml:4:",
	})
}

func TestEmptyItemsAreLeftOut(t *testing.T) {
	plain := build(t, load(t, "supplementary_addresses_in_ssl_keys: [api.example]")).Kubernetes.SANs
	for _, value := range []string{"['', api.example, null]", "[[], [api.example]]", "api.example"} {
		spectest.Equal(t, value, build(t, load(t, "supplementary_addresses_in_ssl_keys: "+value)).Kubernetes.SANs, plain)
	}
	spectest.Equal(t, "addresses", build(t, load(t, "etcd_cert_alt_ips: ['', 10.0.0.9]")).Hosts["a"].AskedNames, []string{"10.0.0.9"})
}

func TestDefaultDownloadsHaveChecksums(t *testing.T) {
	s := load(t, "")
	files, _ := spec.Artifacts(build(t, s), build(t, s.With(Observed{Arch: "arm64"})))
	spectest.Equal(t, "files", len(files), 2*len(downloads))
	for _, f := range files {
		if f.Checksum == "" {
			t.Errorf("%s has no checksum", f.Name)
		}
	}
}

func TestEveryKubernetesMinorHasItsDownloads(t *testing.T) {
	for minor, pause := range map[string]string{
		"1.26": "3.9", "1.27": "3.9", "1.28": "3.9", "1.29": "3.9", "1.30": "3.9", "1.31": "3.10", "1.32": "3.10", "1.33": "3.10",
		"1.34": "3.10.1", "1.35": "3.10.1", "1.36": "3.10.2",
	} {
		s := load(t, "kube_version: v"+minor+".2")
		c := build(t, s)
		spectest.Equal(t, minor+" pause", c.Hosts["w"].Node.Pause.Tag, pause)
		files, _ := spec.Artifacts(c, build(t, s.With(Observed{Arch: "arm64"})))
		spectest.Equal(t, minor+" files", len(files), 2*len(downloads))
		for _, f := range files {
			if f.Checksum == "" {
				t.Errorf("Kubernetes %s: %s has no checksum", minor, f.Name)
			}
		}
	}
}

func TestKubernetes(t *testing.T) {
	s := load(t, `cluster_name: shop.internal
enable_dual_stack_networks: true
ip6: "fd00::{{ ip[-1] }}"
loadbalancer_apiserver: {address: 10.0.0.9}
apiserver_loadbalancer_domain_name: api.shop
kube_proxy_remove: true
kubelet_custom_flags: --v=2 --rotate-server-certificates
`)
	c := build(t, s.With(Observed{Facts: map[string]*spec.Facts{"a": {Machine: "x86_64", NodeName: "Box.lan", FQDN: "box.example.com"}}}))
	k := c.Kubernetes
	spectest.Equal(t, "domain", k.DNSDomain, "shop.internal")
	spectest.Equal(t, "services", k.ServiceSubnets, "10.233.0.0/18,fd85:ee78:d8a6:8607::1000/116")
	spectest.Equal(t, "balancer", k.LoadBalancer, "api.shop:6443")
	spectest.Equal(t, "SANs", strings.Join(k.SANs, " "),
		"localhost 127.0.0.1 ::1 10.0.0.9 api.shop a 10.0.0.1 fd00::1 box box.example.com b 10.0.0.2 fd00::2 c 10.0.0.3 fd00::3")
	spectest.Equal(t, "skipped", k.SkipInitPhases, []string{"addon/coredns", "addon/kube-proxy"})
	flags := k.ControllerManager.Flags.Flags()
	spectest.Equal(t, "masks", []string{flags["node-cidr-mask-size-ipv4"], flags["node-cidr-mask-size-ipv6"]}, []string{"24", "120"})
	spectest.Equal(t, "flags", c.Hosts["w"].Node.Kubelet.Flags,
		[]spec.Flag{{Name: "v", Value: "2"}, {Name: "rotate-server-certificates", Value: "true"}})
}

func TestWorkersGetCertificatesForPluginsThatNeedEtcd(t *testing.T) {
	for vars, want := range map[string]bool{
		"": false, "calico_datastore: etcd": true, "kube_network_plugin: cilium": true, "kube_network_plugin: kube-ovn": false,
		"kube_network_plugin: cilium\netcd_deployment_type: kubeadm": false,
	} {
		spectest.Equal(t, vars, build(t, load(t, vars)).PKI.Workers, want)
	}
}

func TestSharedSettingsHoldNothingOfOneHost(t *testing.T) {
	shared := build(t, load(t, "etcd_metrics_port: 9000\n-- hosts --\n[etcd]\na ip=10.0.0.1")).Main().SharedSettings()
	spectest.Equal(t, "snapshot-count", shared["snapshot-count"], "100000")
	for flag, value := range shared {
		if flag == "name" || strings.Contains(value, "10.0.0.1") || strings.Contains(value, "/") {
			t.Errorf("%s=%s is shared", flag, value)
		}
	}
}
