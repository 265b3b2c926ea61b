//go:build e2e

package e2e

import (
	"github.com/etcdspray/etcdspray/internal/lab"
)

const settingsFile = `
kubernetes_audit: true
kube_oidc_auth: true
kube_oidc_url: https://127.0.0.1:1/realm
kube_oidc_client_id: kubernetes
tls_min_version: VersionTLS13
kube_apiserver_enable_admission_plugins: [NodeRestriction, PodSecurity]
kube_apiserver_admission_control_config_file: true
kube_pod_security_use_default: true
kube_apiserver_feature_gates: [APIResponseCompression=false]
apiserver_extra_volumes: [{name: extra, hostPath: /srv, mountPath: /extra}]
kubeadm_patches:
  - {target: kube-scheduler, type: strategic, patch: {metadata: {annotations: {patched: "yes"}}}}
kube_proxy_strict_arp: true
upstream_dns_servers: [` + lab.ControllerIP + `]
kube_service_addresses: 10.100.0.0/20
kube_pods_subnet: 10.101.0.0/20
flannel_backend_type: host-gw
additional_sysctl: [{name: net.ipv4.tcp_keepalive_time, value: 777}]
containerd_registries_mirrors:
  - {prefix: registry.example.test, mirrors: [{host: "https://` + lab.RegistryAddress + `", capabilities: [pull, resolve]}]}
containerd_registry_auth: [{registry: private.example.test, username: robot, password: hunter2hunter2}]
kubeconfig_localhost: true
enable_nodelocaldns: true
`

// applySettings deploys from a bundle, and judges each setting by what it does.
func applySettings(c *cluster) {
	server, worker := c.hosts[0], c.hosts[1]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts
	c.setEtcd(server)
	c.write("inventory/group_vars/all/settings.yml", settingsFile)
	c.write("inventory/host_vars/"+server.Name+".yml", "kubelet_pod_pids_limit: 4000")
	workerVars := "inventory/host_vars/" + worker.Name + ".yml"
	c.write(workerVars, "kubelet_max_pods: 50\nkube_cpu_reserved: 150m\nnode_labels: {disk: ssd}\nnode_taints: [team=a:PreferNoSchedule]")
	c.ok("artifacts pull -o bundle")
	plan := c.ok("plan --diff --artifacts bundle", "enable_nodelocaldns", "settings.yml:")
	c.lacks(plan.stdout+plan.stderr, "hunter2")
	c.ok("apply --artifacts bundle")
	for _, h := range c.hosts {
		c.equal("requests from "+h.Name, c.lab.Registry.Count(h.IP, "")+c.lab.Mirror.Count(h.IP, ""), 0)
	}
	c.isIdempotent("--artifacts bundle")
	c.lacks(c.ok("plan").stderr, "is not applied, since")
	c.podsTalk(server, server, worker)

	c.contains(c.kubectlWith("inventory/artifacts/admin.conf", "get nodes"), worker.Name)
	c.contains(c.on(server, "kubectl get nodes"), worker.Name)
	c.contains(c.on(server, "cat /var/log/kubernetes/audit/kube-apiserver-audit.log"), `"name":"client"`)
	c.contains(c.on(server, "pgrep -a -x kube-apiserver; ls -d /proc/$(pgrep -x kube-apiserver)/root/extra"),
		"--oidc-client-id=kubernetes", "--tls-min-version=VersionTLS13", "--feature-gates=APIResponseCompression=false")
	c.contains(c.tryKubectl(server, "get --raw /debug/pprof/cmdline").stderr, "NotFound")
	c.contains(c.tryKubectl(server, "run root --privileged --image "+busybox).stderr, "violates PodSecurity")
	c.equal("the patch",
		c.kubectl(server, "-n kube-system get pod kube-scheduler-"+server.Name+" -o jsonpath={..annotations.patched}"), "yes")
	c.contains(c.kubectl(server, "-n kube-system get configmap kube-proxy coredns -o yaml"),
		"strictARP: true", "server: https://127.0.0.1:6443", "forward . "+lab.ControllerIP)
	c.contains(c.kubectl(server, "exec client -- cat /etc/resolv.conf"), "nameserver 10.100.0.3")
	c.contains(c.on(worker, "ip route"), "10.101.0.0/24 via "+server.IP)

	configz := func(h *lab.Host) string { return c.kubectl(server, "get --raw /api/v1/nodes/"+h.Name+"/proxy/configz") }
	c.contains(configz(server), `"maxPods":110`, `"podPidsLimit":4000`, `"cpu":"100m"`)
	c.contains(configz(worker), `"maxPods":50`, `"podPidsLimit":-1`, `"cpu":"150m"`, `"address":"`+worker.IP)
	c.equal("the sysctl", c.on(worker, "sysctl -n net.ipv4.tcp_keepalive_time"), "777")
	c.contains(c.on(worker, "crictl pull registry.example.test/library/busybox:1; containerd config dump"), "robot")
	c.equal("the mode of the logins", c.on(worker, "stat -c %a /etc/containerd/config.toml"), "600")

	metadata := "get node " + worker.Name + " -o jsonpath={.metadata.labels.disk},{.metadata.labels.theirs},{.spec.taints[*].value}"
	c.equal("labels and taints", c.kubectl(server, metadata), "ssd,,a")
	c.kubectl(server, "label node "+worker.Name+" theirs=kept")
	c.write(workerVars, "kubelet_max_pods: 50\nkube_cpu_reserved: 150m\nnode_labels: {disk: nvme}\nnode_taints: [team-]")
	c.restartsNothing(func() { c.ok("apply") })
	c.equal("labels and taints", c.kubectl(server, metadata), "nvme,kept,")

	// A load balancer that cannot start gives way to the old one.
	c.exits(1, "apply -e loadbalancer_apiserver_healthcheck_port=22", "nginx-proxy")
	c.on(worker, "kubectl --kubeconfig /etc/kubernetes/kubelet.conf get --raw /version")
	c.ok("apply -e loadbalancer_apiserver_type=haproxy")
	c.equal("load balancers", c.on(worker, "pgrep -l -x 'nginx|haproxy' | cut -d ' ' -f 2 | uniq"), "haproxy")
}
