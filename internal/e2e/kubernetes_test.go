//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestTypes deploys the three examples that `make demo` uses, and adopts a cluster of kubeadm's.
func TestTypes(t *testing.T) {
	var scenarios []scenario
	for _, kind := range types {
		scenarios = append(scenarios, scenario{kind, lab.Hosts(3, flavourFor(kind)|lab.Kubernetes), func(c *cluster) { deployExample(c, kind) }})
	}
	runScenarios(t, lab.Options{}, 2, append(scenarios, scenario{"adopt-kubeadm", lab.Hosts(1, lab.Kubernetes), adoptKubeadm})...)
}

func deployExample(c *cluster, kind string) {
	a, b, last := c.hosts[0], c.hosts[1], c.hosts[2]
	c.useExample(kind)
	c.untouched(func() { c.exits(3, "plan --diff --detailed-exitcode", "found the control plane", "50000") })
	r := c.ok("apply", "PLAY RECAP", "your next step")
	c.equal("warnings of the old variable", strings.Count(r.stderr, "WARN inventory/group_vars/all/etcd.yml:"), 1)
	c.hasVoters(c.hosts...)
	c.runs("snapshot-count", "50000", c.hosts...)
	c.isWired(c.hosts, c.hosts...)
	for _, h := range c.hosts {
		c.contains(c.on(h, "cat /proc/$(pgrep -x etcd)/cgroup"), map[string]string{"host": "etcd.service", "docker": "docker", "kubeadm": "kubepods"}[kind])
		c.contains(c.on(h, "etcdctl.sh endpoint health 2>&1"), "is healthy")
	}
	c.putObject(a, "proof")
	c.hasObject(b, "proof")
	c.settled()
	c.ok("plan --detailed-exitcode", "No changes")
	status := decode[struct {
		Healthy bool
		Members []struct{ Type string }
	}](c, c.ok("status --format json").stdout)
	c.equal("status", fmt.Sprint(status), fmt.Sprintf("{true [{%[1]s} {%[1]s} {%[1]s}]}", kind))

	c.stopMember(a)
	c.hasObject(last, "proof")
	c.hasObject(a, "proof")
	c.exits(3, "status")
}

// TestLongKubernetes holds the other scenarios with API servers.
func TestLongKubernetes(t *testing.T) {
	runScenarios(t, lab.Options{Etcd: lab.EtcdVersions(), Kubernetes: lab.KubernetesVersions()}, 2,
		scenario{"external", lab.Hosts(7, lab.Bare), externalFromBundle},
		scenario{"stacked", slices.Concat(lab.Hosts(4, lab.Bare), lab.Hosts(1, lab.Kubernetes)), stackedOnBareHosts},
		scenario{"bootstrap", slices.Concat(lab.Hosts(1, lab.Bare), lab.Hosts(2, lab.Kubernetes), lab.Hosts(3, lab.Bare)), handOverFromBootstrap},
		scenario{"live-changes", slices.Concat(lab.Hosts(1, lab.Kubernetes), lab.Hosts(4, lab.Bare)), changeUnderAPIServer},
		scenario{"rebuild", lab.Hosts(2, lab.Bare), rebuildOnNewMachine},
	)
}

// externalFromBundle builds the largest example on bare hosts that reach nothing, and then loses all of its etcd.
func externalFromBundle(c *cluster) {
	etcd, servers, worker := c.hosts[:3], c.hosts[3:6], c.hosts[6]
	c.useExample("external")
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.balance(lab.ControllerIP+":8443", servers...)
	c.ok("artifacts pull -o bundle")
	// From here on, whatever is not in the bundle cannot be had.
	c.vars["github_url"], c.vars["dl_k8s_io_url"] = "http://"+lab.ControllerIP+":1", "http://"+lab.ControllerIP+":1"
	c.ok("apply --artifacts bundle", "not applied: kube_network_plugin")
	for _, h := range c.hosts {
		c.equal("requests from "+h.Name, c.lab.Registry.Count(h.IP, "")+c.lab.Mirror.Count(h.IP, ""), 0)
		c.on(h, "! command -v python3")
	}
	c.hasVoters(etcd...)
	c.isWired(servers, etcd...)
	c.write("admin.conf", c.ok("kubeconfig").stdout)
	c.contains(c.capture(c.lab.Command(c.Context(), c.lab.Tool("kubectl"), "--kubeconfig", c.path("admin.conf"), "get", "nodes")).stdout, worker.Name)
	c.hasNodes(servers[0], c.hosts[3:]...)
	c.settled("--artifacts bundle")

	events := func(port int) string {
		return c.etcdctl(port, etcd, "get", "--prefix", "/registry/events/", "--keys-only")
	}
	c.eventually("events land in their own cluster", func() bool { return events(eventsPort) != "" })
	c.equal("events in the main cluster", events(mainPort), "")
	certs := worker.Root + "/etc/ssl/etcd/ssl/"
	c.etcdctl(mainPort, etcd, "--cert", certs+"node-"+worker.Name+".pem", "--key", certs+"node-"+worker.Name+"-key.pem", "get", "x")
	c.on(worker, "! test -e /etc/ssl/etcd/ssl/ca-key.pem")

	c.expire(etcd[0], worker)
	c.exits(3, "certs --limit "+worker.Name, "expired")
	c.ok("certs renew --limit " + worker.Name)
	c.ok("certs")

	c.putObject(servers[0], "precious")
	c.write("vault.txt", "secret")
	c.ok("backup -o all.db --keys --vault-password-file vault.txt")
	c.putObject(servers[0], "unsaved")
	seen := c.kubectl(servers[0], "get configmap unsaved -o jsonpath={.metadata.resourceVersion}")
	ca := c.ca(etcd[0])
	for _, h := range etcd {
		c.check(h.Wipe(c.Context()))
	}
	c.exits(1, "apply --artifacts bundle", "etcdspray restore")
	c.ok("restore all.db --yes --artifacts bundle --vault-password-file vault.txt")
	c.hasVoters(etcd...)
	c.equal("the CA", c.ca(etcd[0]), ca)
	c.isWired(servers, etcd...)
	c.hasObject(servers[1], "precious")
	c.contains(c.tryKubectl(servers[1], "get configmap unsaved").stderr, "NotFound")
	c.watchMustRelist(servers[2], seen)
	c.settled("--artifacts bundle")
}

// watchMustRelist resumes a watch where an informer would, after its connection broke.
func (c *cluster) watchMustRelist(h *lab.Host, resourceVersion string) {
	c.Helper()
	event := c.kubectl(h, "get --raw /api/v1/namespaces/default/configmaps?watch=1&timeoutSeconds=5&resourceVersion="+resourceVersion)
	first, _ := bufio.NewReader(strings.NewReader(event)).ReadString('\n')
	c.contains(first, `"code":410`)
}

// stackedOnBareHosts also checks that kubeadm's own join and upgrade still work, and takes a dead control plane out.
func stackedOnBareHosts(c *cluster) {
	servers, worker, late := c.hosts[:3], c.hosts[3], c.hosts[4]
	founder := servers[0]
	c.useExample("stacked")
	c.vars["etcd_snapshot_count"] = "7777"
	c.ok("apply")
	c.hasVoters(servers...)
	c.isWired(servers, servers...)
	c.hasNodes(founder, c.hosts[:4]...)
	c.settled()

	// A worker that the cluster has needs nothing, so it may as well be off.
	c.check(worker.Kill(c.Context()))
	c.equal("the recap", strings.Contains(c.ok("apply").stdout, worker.Name), false)

	const ignore = " --ignore-preflight-errors=all"
	key := c.on(founder, "kubeadm init phase upload-certs --upload-certs --config /etc/kubernetes/kubeadm-config.yaml | tail -n 1")
	c.on(late, c.on(founder, "kubeadm token create --print-join-command")+" --control-plane --certificate-key "+key+ignore)
	four := append(slices.Clone(servers), late)
	c.hasVoters(four...)
	c.runs("snapshot-count", "7777", late)
	c.exits(3, "status", "is stale")

	c.check(late.Kill(c.Context()))
	c.ok("member remove --yes " + late.Name)
	c.kubectl(founder, "delete node "+late.Name+" "+worker.Name)
	c.kubectl(founder, "-n kube-system delete pods --force --field-selector spec.nodeName="+late.Name)
	c.on(founder, "kubeadm upgrade apply -y -f v"+lab.DefaultKubernetes+" --skip-phases=preflight,addon"+ignore)
	c.contains(c.on(founder, "cat /etc/kubernetes/manifests/etcd.yaml"), "--snapshot-count=7777")
	c.hasVoters(servers...)
	c.isWired(servers, servers...)
	c.settled("--skip-tags node")
}

// handOverFromBootstrap goes on to the API servers' own guards.
func handOverFromBootstrap(c *cluster) {
	temporary, servers, permanent := c.hosts[0], c.hosts[1:3], c.hosts[3:]
	c.useExample("bootstrap")
	c.ok("apply")
	c.hasVoters(temporary)
	c.isWired(servers, temporary)
	c.putObject(servers[0], "early")
	c.settled()

	before := c.read("inventory/hosts.ini")
	c.write("inventory/hosts.ini", strings.ReplaceAll(before, "#n", "n"))
	c.apiAnswers(servers, func() {
		// With an API server left out, the others gain the new members, and the bootstrap member stays.
		c.ok("apply --limit !"+servers[1].Name, "keeps a stale list")
		c.hasVoters(append([]*lab.Host{temporary}, permanent...)...)
		c.contains(c.on(servers[0], "pgrep -a -x kube-apiserver"), strings.Join(urls(mainPort, append([]*lab.Host{temporary}, permanent...)...), ","))
		c.exits(3, "status", "on "+servers[1].Name+" is stale")
		c.ok("apply")
	})
	c.hasVoters(permanent...)
	c.isWired(servers, permanent...)
	c.hasObject(servers[1], "early")
	c.equal("the bootstrap host", c.on(temporary, "pgrep -x etcd || ls -d /var/lib/etcd.aside-*/member/wal | wc -l"), "1")
	c.settled()

	after := c.read("inventory/hosts.ini")
	c.write("inventory/hosts.ini", "[etcd_bootstrap]\n"+temporary.Name+" ansible_user=deploy ansible_host="+temporary.IP+"\n")
	c.untouched(func() { c.exits(1, "apply", "founds no second one") })
	c.write("inventory/hosts.ini", after)
	guardAPIServers(c, servers, permanent)
}

func guardAPIServers(c *cluster, servers, members []*lab.Host) {
	const manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	// An endpoint that a server cannot reach is not wired.
	c.vars["etcd_events_cluster_enabled"] = "true"
	before := c.eachHost("cat " + manifest)
	c.on(servers[0], "iptables -A OUTPUT -p tcp --dport 2383 -j REJECT")
	c.exits(1, "apply", "does not answer from this host")
	c.equal("manifests", c.eachHost("cat "+manifest), before)

	// One that only the API server's process cannot reach passes the probe, and is rolled back.
	c.on(servers[0], "iptables -F OUTPUT; iptables -A OUTPUT -p tcp --dport 2383 -m owner --uid-owner root -j REJECT")
	c.apiAnswers(servers, func() { c.exits(1, "apply", "was rolled back") })
	c.equal("manifests", c.eachHost("cat "+manifest), before)
	c.kubectl(servers[0], "get --raw /readyz")
	c.on(servers[0], "iptables -F OUTPUT")

	// A member can go while no API server runs.
	delete(c.vars, "etcd_events_cluster_enabled")
	for _, h := range servers {
		c.on(h, "systemctl stop kubelet; kill -9 $(pgrep -x kube-apiserver)")
	}
	c.ok("member remove --yes "+members[0].Name, "ConfigMap cannot be read")
	c.hasVoters(members[1:]...)
	c.equal("the manifest", etcdURL.FindAllString(c.on(servers[1], "grep etcd-servers= "+manifest), -1), urls(mainPort, members[1:]...))
}

// adoptKubeadm starts from plain kubeadm, and ends with etcd under systemd and a new CA.
func adoptKubeadm(c *cluster) {
	h := c.hosts[0]
	c.put(h, "/root/kubeadm.yaml", `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v`+lab.DefaultKubernetes+`
imageRepository: `+lab.RegistryAddress+`
apiServer:
  extraArgs: [{name: shutdown-watch-termination-grace-period, value: 1s}]
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
failSwapOn: false
featureGates: {KubeletInUserNamespace: true}
evictionHard: {nodefs.available: 0%, imagefs.available: 0%}
imageGCHighThresholdPercent: 100`)
	c.on(h, "kubeadm init --config /root/kubeadm.yaml --ignore-preflight-errors=all --skip-phases=addon")
	c.putObject(h, "adopted")
	id := c.members(mainPort, h).Header.ClusterID

	// The inventory says nothing but where the host and the downloads are.
	sum, err := c.lab.EtcdChecksum(lab.DefaultEtcd)
	c.check(err)
	c.write("inventory/group_vars/all/lab.yml", "github_url: "+lab.MirrorURL+"\netcd_binary_checksum: "+sum+"\n")
	c.groups["kube_control_plane"] = c.hosts
	const kept = "find /etc/kubernetes -type f | sort | xargs sha256sum; " + processesScript
	configMap := func() string { return c.kubectl(h, "-n kube-system get configmap kubeadm-config -o yaml") }
	before, config := c.on(h, kept), configMap()
	c.vars["etcd_download_url"] = fmt.Sprintf("%s/etcd-io/etcd/releases/download/v%s/etcd-v%[2]s-linux-amd64.tar.gz", lab.MirrorURL, lab.DefaultEtcd)
	c.ok("apply")
	c.equal("files and processes", c.on(h, kept), before)
	c.equal("the ConfigMap", configMap(), config)
	c.ok("status", "https://127.0.0.1:2379")

	c.vars["etcd_snapshot_count"] = "2468"
	c.ok("apply --allow-downtime")
	c.runs("snapshot-count", "2468", h)
	c.contains(configMap(), "2468")

	c.setType("host")
	c.ok("migrate --allow-downtime")
	c.contains(c.on(h, "cat /proc/$(pgrep -x etcd)/cgroup; pgrep -a -x kube-apiserver"), "etcd.service", "--etcd-cafile=/etc/ssl/etcd/ssl/ca.pem", "--etcd-servers=https://"+h.IP)
	c.contains(configMap(), "external:")
	c.hasObject(h, "adopted")
	c.ok("certs rotate-ca --allow-downtime", "restart the API server")
	c.putObject(h, "rotated")

	c.setType("kubeadm")
	c.vars["quay_image_repo"] = lab.RegistryAddress
	c.ok("migrate --allow-downtime")
	c.hasObject(h, "rotated")
	c.contains(configMap(), "local:")
	c.equal("cluster ID", c.members(mainPort, h).Header.ClusterID, id)
	c.settled()
}

// changeUnderAPIServer upgrades, replaces a dead host by a new one, and moves etcd onto the control plane and off again.
func changeUnderAPIServer(c *cluster) {
	server, members, spare := c.hosts[:1], c.hosts[1:4], c.hosts[4]
	c.useVersions("3.5.36", "")
	c.groups["kube_control_plane"] = server
	c.setEtcd(members...)
	c.ok("apply")
	c.putObject(server[0], "proof")
	change := func(args string, voters ...*lab.Host) {
		c.underWrites(args, voters, func() { c.ok(args) })
		c.isWired(server, voters...)
		c.hasObject(server[0], "proof")
		c.settled()
	}
	c.useVersions(lab.DefaultEtcd, "")
	change("apply", members...)

	c.check(members[0].Kill(c.Context()))
	members = []*lab.Host{members[1], members[2], spare}
	c.setEtcd(members...)
	change("member replace etcd1 --yes", members...)

	c.setType("kubeadm")
	change("migrate --prune", server...)
	c.setType("host")
	change("migrate --prune", members...)
}

// rebuildOnNewMachine loses the only host of an older Kubernetes, whose kubeadm takes v1beta3, and resets its successor.
func rebuildOnNewMachine(c *cluster) {
	old, fresh := c.hosts[0], c.hosts[1]
	c.useVersions("3.5.36", "1.30.3")
	c.setType("kubeadm")
	c.vars["etcd_kubeadm_local_endpoint"] = "true"
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.ok("apply")
	c.contains(c.on(old, "cat /etc/kubernetes/kubeadm-config.yaml; pgrep -a -x kube-apiserver"), "v1beta3", "--etcd-servers=https://127.0.0.1:2379 ")
	c.settled()
	c.putObject(old, "precious")
	const keys = "cd /etc/kubernetes/pki; sha256sum ca.* sa.* etcd/ca.*"
	before := c.on(old, keys)
	c.write("vault.txt", "secret")
	c.ok("backup -o all.db --keys --vault-password-file vault.txt")
	c.equal("a key in the clear", strings.Contains(c.read("all.db.keys")+c.read("all.db.json"), "PRIVATE KEY"), false)
	c.check(old.Kill(c.Context()))

	c.groups["kube_control_plane"] = c.hosts[1:]
	c.untouched(func() { c.exits(2, "restore all.db --yes", "--vault-password-file") })
	c.ok("restore all.db --yes --vault-password-file vault.txt")
	c.hasObject(fresh, "precious")
	c.equal("keys", c.on(fresh, keys), before)
	c.settled()

	c.ok("reset --yes")
	c.equal("what is left", c.on(fresh, "pgrep -x 'etcd|kube.*' || ls -d /var/lib/etcd.aside-*/member/wal /etc/kubernetes.aside-*/ssl/ca.key | wc -l"), "2")
	c.ok("apply")
	c.contains(c.tryKubectl(fresh, "get configmap precious").stderr, "NotFound")
}
