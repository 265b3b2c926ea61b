//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestLongPods holds the scenarios with a pod network.
func TestLongPods(t *testing.T) {
	dockerHosts := append(lab.Hosts(3, lab.Docker), lab.Bare)
	runScenarios(t, lab.Options{PodNetwork: true}, 2,
		scenario{"pods-kubeadm", lab.Hosts(5, lab.Bare), joinWithoutFirstHost},
		scenario{"settings", lab.Hosts(2, lab.Bare), applySettings},
		scenario{"networks", lab.Hosts(1, lab.Bare), tryNetworks},
		scenario{"pods-host", lab.Hosts(4, lab.Bare), func(c *cluster) {
			c.vars["loadbalancer_apiserver_type"] = "haproxy"
			runPods(c, "host")
		}},
		scenario{"pods-docker", dockerHosts, func(c *cluster) { runPods(c, "docker") }},
	)
}

// runPods builds three control planes and a worker, and ends with the first switched off.
func runPods(c *cluster, kind string) {
	servers, worker := c.hosts[:3], c.hosts[3]
	first, second := servers[0], servers[1]
	c.vars["etcd_deployment_type"] = kind
	if kind == "docker" {
		for _, h := range servers {
			c.hostVars[h] = "container_manager=docker"
		}
	}
	c.vars["kube_encrypt_secret_data"] = "true"
	c.groups["kube_control_plane"], c.groups["kube_node"] = servers, c.hosts[2:4]
	c.setEtcd(servers...)
	c.ok("apply", "wait until DNS answers")
	c.areReady(first, c.hosts[:4]...)
	dnsNodes := strings.Fields(c.kubectl(first, "-n kube-system get pods -l k8s-app=kube-dns -o jsonpath={..nodeName}"))
	c.equal("the number of nodes with CoreDNS", len(slices.Compact(dnsNodes)), 2)
	c.on(worker, "for f in /etc/nginx/nginx.conf /etc/haproxy/haproxy.cfg; do [ ! -e $f ] || echo '# by hand' >>$f; done")
	c.ok("apply", "for the API servers")
	c.isIdempotent()
	c.ok("plan --detailed-exitcode", "No changes")
	c.ok("status")
	c.podsTalk(first, servers[2], worker)
	c.encryptsSecrets(first, second, servers)

	readySince := "get nodes " + second.Name + " " + servers[2].Name + " " + worker.Name +
		` -o jsonpath={..conditions[?(@.type=="Ready")].lastTransitionTime}`
	before := c.kubectl(second, readySince)
	c.check(first.Kill(c.Context()))
	off := time.Now()
	c.write("admin.conf", c.ok("kubeconfig").stdout)
	c.createWith("admin.conf", "deployment later --replicas 2 --image "+busybox+" -- sleep 1000")
	c.kubectlWith("admin.conf", "rollout status deployment/later --timeout 4m")
	// A node turns NotReady 40 s after its kubelet has last been heard of, counted by a controller manager that may be new.
	time.Sleep(time.Until(off.Add(70 * time.Second)))
	c.areReady(second, c.hosts[1:4]...)
	c.equal("since when the nodes are Ready", c.kubectl(second, readySince), before)
	c.createWith("admin.conf", "service clusterip later --tcp 8080")
	address := c.kubectl(second, "get service later -o jsonpath={.spec.clusterIP}")
	c.eventually("kube-proxy learns of a new Service", func() bool {
		return strings.Contains(c.on(worker, "iptables-save 2>/dev/null || :"), address)
	})
}

// joinWithoutFirstHost goes on to add a worker, and to take the first control plane out of the inventory.
func joinWithoutFirstHost(c *cluster) {
	first, second, worker, late := c.hosts[0], c.hosts[1], c.hosts[3], c.hosts[4]
	runPods(c, "kubeadm")
	c.groups["kube_node"] = c.hosts[2:]
	c.hostVars[first] = "ip="
	c.ok("apply --limit !"+first.Name, "the address of "+first.Name+" is not known")
	delete(c.hostVars, first)
	c.areReady(second, c.hosts[1:]...)

	c.ok("member remove --yes " + first.Name)
	c.groups["kube_control_plane"] = c.hosts[1:3]
	c.setEtcd(c.hosts[1:3]...)
	c.exits(3, "status", worker.Name+" does not reach the API servers through a local load balancer that lists them all")
	c.ok("apply")
	for _, h := range []*lab.Host{worker, late} {
		config := c.on(h, "cat /proc/$(pgrep -o -x nginx)/root/etc/nginx/nginx.conf")
		c.contains(config, second.IP)
		c.lacks(config, first.IP)
	}
	c.isIdempotent()
}

// tryNetworks has one host, on which a network fails, is another's, is the user's own, and is corrected.
func tryNetworks(c *cluster) {
	h := c.hosts[0]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts, c.hosts
	c.setEtcd(h)
	c.refusesLookups(h)
	c.ok("apply --skip-tags network,coredns")
	c.equal("workloads", c.kubectl(h, "get daemonsets,deployments -A -o name"), "daemonset.apps/kube-proxy")
	c.exits(3, "status", "the pod network flannel is not installed")

	c.write("theirs.yml", theirAddons)
	c.kubectl(h, "create -f "+c.path("theirs.yml"))
	c.equal("changes", c.changes("apply"), []change{})
	c.ok("plan -e flannel_backend_type=host-gw", "flannel_backend_type", "does not touch a pod network", "kube-system/their-network")
	c.kubectl(h, "delete -f "+c.path("theirs.yml"))

	// Calico's programs are not in the lab, so this is as far as it gets.
	c.write("calico.yml", "kube_network_plugin: calico\ncalico_mtu: 1400\ncalico_version: "+lab.CalicoVersion)
	c.exits(1, "apply --tags network -e @calico.yml", "the pod kube-system/calico-node-", "on "+h.Name)
	c.contains(c.kubectl(h, "-n kube-system get daemonset calico-node -o jsonpath={..image}"), lab.RegistryAddress+"/calico/cni:")
	c.contains(c.kubectl(h, "-n kube-system get daemonset calico-node -o jsonpath={..env}"),
		`{"name":"CALICO_IPV4POOL_CIDR","value":"10.233.64.0/18"}`, `{"name":"CALICO_IPV4POOL_VXLAN","value":"Always"}`)
	c.equal("the MTU", c.kubectl(h, "-n kube-system get configmap calico-config -o jsonpath={.data.veth_mtu}"), "1400")
	c.kubectl(h, "get ippools.crd.projectcalico.org")
	c.exits(2, "plan --tags network", "kube_network_plugin cannot change", "which is calico")
	c.kubectl(h, "-n kube-system delete daemonset/calico-node deployment/calico-kube-controllers")

	c.exits(1, "apply -e flannel_image_repo="+lab.RegistryAddress+"/absent", "the pod kube-flannel/kube-flannel-ds-", "/absent:")
	c.killAfter("apply", "install flannel")
	c.ok("apply", "wait until the nodes are Ready")
	c.areReady(h, h)
	c.podsTalk(h, h, h)
	c.isIdempotent()

	c.vars["dns_etchosts"] = `"192.0.2.7 printer.example.test"`
	c.ok("apply", "update CoreDNS")
	c.contains(c.kubectl(h, "exec client -- nslookup -type=a printer.example.test."), "192.0.2.7")

	c.ok("reset --yes")
	c.write("bridge.yml", bridgeNetwork)
	c.write("custom.yml", "kube_network_plugin: custom_cni\ncustom_cni_manifests: [bridge.yml]")
	c.ok("apply -e @custom.yml")
	c.contains(c.on(h, "cat /etc/cni/net.d/*.conflist"), "10.233.64.0/18")
	c.podsTalk(h, h, h)
	c.isIdempotent("-e @custom.yml")
}

// refusesLookups checks the lab itself: a name that is not known must fail at once, or each pull of an absent image waits.
func (c *cluster) refusesLookups(h *lab.Host) {
	c.equal("resolv.conf", c.on(h, "cat /etc/resolv.conf"), "nameserver "+lab.ControllerIP)
	// A refused lookup ends with status 2. More are made than the kernel's usual limit on ICMP errors would refuse.
	const lookups = `for i in $(seq 20); do timeout 4 getent hosts "missing$i.invalid" || echo $?; done | sort -u`
	c.equal("statuses", c.on(h, lookups), "2")
}

const theirAddons = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: their-network, namespace: kube-system}
spec:
  selector: {matchLabels: {app: theirs}}
  template:
    metadata: {labels: {app: theirs}}
    spec:
      nodeSelector: {theirs: node}
      containers: [{name: agent, image: none}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
---
apiVersion: v1
kind: Service
metadata: {name: their-dns, namespace: kube-system}
spec: {clusterIP: 10.233.0.3, ports: [{port: 53}]}
`

const bridgeNetwork = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: bridge, namespace: kube-system}
spec:
  selector: {matchLabels: {app: bridge}}
  template:
    metadata: {labels: {app: bridge}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
      containers:
      - name: install
        image: {{ docker_image_repo }}/library/busybox
        volumeMounts: [{name: cni, mountPath: /cni}]
        command: [sh, -c, 'echo "$CONFIG" >/cni/10-bridge.conflist; sleep 10000']
        env:
        - name: CONFIG
          value: >-
            {"cniVersion": "0.3.1", "name": "own", "plugins": [{"type": "bridge", "bridge": "own0", "isDefaultGateway": true,
            "ipam": {"type": "host-local", "subnet": "{{ kube_pods_subnet }}"} }]}
`
