//go:build e2e

package e2e

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// externalFromBundle builds the largest example on bare hosts that reach nothing, and then loses all of its etcd.
func externalFromBundle(c *cluster) {
	etcd, servers, worker := c.hosts[:3], c.hosts[3:6], c.hosts[6]
	c.useExample("external")
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.startLoadBalancer(lab.ControllerIP+":8443", servers...)
	c.ok("artifacts pull -o bundle")
	// From here on, whatever is not in the bundle cannot be had.
	c.vars["github_url"] = "http://" + lab.ControllerIP + ":1"
	c.vars["dl_k8s_io_url"] = "http://" + lab.ControllerIP + ":1"
	c.ok("apply --artifacts bundle", "you run: cilium install")
	for _, h := range c.hosts {
		c.equal("requests from "+h.Name, c.lab.Registry.Count(h.IP, "")+c.lab.Mirror.Count(h.IP, ""), 0)
		c.on(h, "! command -v python3")
	}
	c.hasVoters(etcd...)
	c.isWired(servers, etcd...)
	c.write("admin.conf", c.ok("kubeconfig").stdout)
	getNodes := c.lab.Command(c.Context(), c.lab.Tool("kubectl"), "--kubeconfig", c.path("admin.conf"), "get", "nodes")
	c.contains(c.capture(getNodes).stdout, worker.Name)
	c.hasNodes(servers[0], c.hosts[3:]...)
	c.isIdempotent("--artifacts bundle")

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
	c.isIdempotent("--artifacts bundle")
}

// stackedOnBareHosts also checks that kubeadm's own join and upgrade still work, and takes a dead control plane out.
func stackedOnBareHosts(c *cluster) {
	servers, worker, late := c.hosts[:3], c.hosts[3], c.hosts[4]
	first := servers[0]
	c.useExample("stacked")
	c.vars["etcd_snapshot_count"] = "7777"
	c.ok("apply")
	c.hasVoters(servers...)
	c.isWired(servers, servers...)
	c.hasNodes(first, c.hosts[:4]...)
	c.eventually("no join token is left", func() bool { return c.on(first, "kubeadm token list") == "" })
	c.isIdempotent()

	// A worker that is off is named, and holds nothing up.
	c.check(worker.Kill(c.Context()))
	c.ok("apply", worker.Name+": unreachable")

	const ignore = " --ignore-preflight-errors=all"
	key := c.on(first, "kubeadm init phase upload-certs --upload-certs --config /etc/kubernetes/kubeadm-config.yaml | tail -n 1")
	const schedulerConfig = "/etc/kubernetes/kubescheduler-config.yaml"
	c.put(late, schedulerConfig, c.on(first, "cat "+schedulerConfig))
	join := strings.Replace(c.on(first, "kubeadm token create --print-join-command"), "127.0.0.1", first.IP, 1)
	c.on(late, join+" --control-plane --certificate-key "+key+ignore)
	four := append(slices.Clone(servers), late)
	c.hasVoters(four...)
	c.runs("snapshot-count", "7777", late)
	c.exits(3, "status", "is stale")

	c.check(late.Kill(c.Context()))
	c.ok("member remove --yes " + late.Name)
	c.kubectl(first, "delete node "+late.Name+" "+worker.Name)
	c.kubectl(first, "-n kube-system delete pods --force --field-selector spec.nodeName="+late.Name)
	c.on(first, "kubeadm upgrade apply -y -f v"+lab.DefaultKubernetes+" --skip-phases=preflight,addon"+ignore)
	c.contains(c.on(first, "cat /etc/kubernetes/manifests/etcd.yaml"), "--snapshot-count=7777")
	c.hasVoters(servers...)
	c.isWired(servers, servers...)
	c.isIdempotent("--skip-tags node")
}

// rebuildOnNewMachine loses the only host of an older Kubernetes, whose kubeadm takes v1beta3, and resets its successor.
func rebuildOnNewMachine(c *cluster) {
	old, fresh := c.hosts[0], c.hosts[1]
	c.useVersions("3.5.36", "1.30.3")
	c.setType("kubeadm")
	c.vars["etcd_kubeadm_local_endpoint"] = "true"
	c.vars["kube_encrypt_secret_data"] = "true"
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.ok("apply")
	c.encryptsSecrets(old, old, c.hosts[:1])
	configuration := c.on(old, "cat /etc/kubernetes/kubeadm-config.yaml; pgrep -a -x kube-apiserver")
	c.contains(configuration, "v1beta3", "--etcd-servers=https://127.0.0.1:2379 ")
	c.isIdempotent()
	c.putObject(old, "precious")
	const keys = "cd /etc/kubernetes/pki; sha256sum ca.* sa.* etcd/ca.* secrets_encryption.yaml"
	before := c.on(old, keys)
	c.write("vault.txt", "secret")
	c.ok("backup -o all.db --keys --vault-password-file vault.txt")
	c.equal("a key in the clear", strings.Contains(c.read("all.db.keys")+c.read("all.db.json"), "PRIVATE KEY"), false)
	c.check(old.Kill(c.Context()))

	c.groups["kube_control_plane"] = c.hosts[1:]
	c.changesNothing(func() { c.exits(2, "restore all.db --yes", "--vault-password-file") })
	c.write("alone.db", c.read("all.db"))
	c.changesNothing(func() {
		c.exits(1, "restore alone.db --yes", "their key is not at hand")
		c.exits(1, "restore all.db --yes --vault-password-file vault.txt -e kube_encrypt_secret_data=false", "has encrypted Secrets")
	})
	c.ok("restore all.db --yes --vault-password-file vault.txt -e skydns_server=10.233.0.99")
	c.contains(c.on(fresh, "cat /var/lib/kubelet/config.yaml"), "- 10.233.0.3\n")
	c.hasSecret(fresh)
	c.hasObject(fresh, "precious")
	c.equal("keys", c.on(fresh, keys), before)
	c.isIdempotent("-e skydns_server=10.233.0.99")
	c.restartsNothing(func() { c.ok("apply") })

	c.on(fresh, "mv /etc/kubernetes/ssl/secrets_encryption.yaml /root/; touch /var/lib/etcdspray/kubeadm.unfinished")
	c.changesNothing(func() { c.exits(1, "apply", "their key is not at hand") })
	c.on(fresh, "mv /root/secrets_encryption.yaml /etc/kubernetes/ssl/; rm /var/lib/etcdspray/kubeadm.unfinished")

	c.ok("reset --yes")
	left := c.on(fresh, "pgrep -x 'etcd|kube.*' || ls -d /var/lib/etcd.aside-*/member/wal /etc/kubernetes.aside-*/ssl/ca.key | wc -l")
	c.equal("what is left", left, "2")
	c.ok("apply")
	c.contains(c.tryKubectl(fresh, "get configmap precious").stderr, "NotFound")
}
