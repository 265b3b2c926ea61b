//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestPreflight provokes the findings that need no kernel of a host's own. TestVM has the others.
func TestPreflight(t *testing.T) {
	runScenarios(t, lab.Options{}, 3,
		scenario{"ports", lab.Hosts(3, lab.Bare), findBlockedPorts},
		scenario{"systems", lab.Hosts(2, lab.Bare), findUnfitSystems},
		scenario{"containerd", lab.Hosts(1, lab.Kubernetes), findUnfitContainerd},
	)
}

// findings runs preflight, and spells each as "ID HOST,HOST". How fast the machine's own disk is does not count.
func (c *cluster) findings(code int, flags string, says ...string) []string {
	c.Helper()
	r := c.run(strings.Fields("preflight --format json " + flags)...)
	c.contains(r.stdout, says...)
	var all []string
	for _, f := range decode[struct{ Findings []finding }](c, r.stdout).Findings {
		c.equal("a remedy for "+f.ID, f.Fix != "", true)
		if f.ID != "slow-disk" {
			all = append(all, f.ID+" "+strings.Join(f.Hosts, ","))
		} else if f.Severity == "error" {
			code = 3
		}
	}
	c.equal("the exit code for "+r.stdout, r.code, code)
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

type finding struct {
	ID, Severity, Fix string
	Hosts             []string
}

func on(h *lab.Host, ids ...string) (all []string) {
	for _, id := range ids {
		all = append(all, id+" "+h.Name)
	}
	return all
}

func findBlockedPorts(c *cluster) {
	a, b, worker := c.hosts[0], c.hosts[1], c.hosts[2]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:2], c.hosts
	c.setEtcd(c.hosts...)
	c.vars["kube_network_plugin"] = "flannel"
	const traces = "ss -Hltun; ls -A /var/lib /run /tmp /var/tmp; pgrep -l 'sleep|socket|cat' || :"
	c.run("status")
	before := c.eachHost(traces)
	c.changesNothing(func() { c.equal("findings", c.findings(0, ""), []string(nil)) })
	c.equal("what is left", c.eachHost(traces), before)

	// A reset looks like a closed port, unless something listens.
	c.on(b, "iptables -A INPUT -p tcp --dport 2380 -s "+a.IP+" -j DROP")
	c.on(b, "iptables -A INPUT -p tcp --dport 6443 -j REJECT --reject-with tcp-reset")
	c.on(worker, "iptables -A INPUT -p udp --dport 8472 -s "+b.IP+" -j DROP")
	found := c.findings(3, "", "tcp/2380, for etcd's peers: there is no answer", "tcp/6443, for the API: the connection is rejected",
		"udp/8472, for the pod network: nothing arrives")
	want := []string{"port-blocked " + a.Name, "port-blocked " + a.Name + "," + worker.Name, "port-blocked " + b.Name}
	c.equal("findings", found, slices.Sorted(slices.Values(want)))
	c.on(b, "iptables -F INPUT")

	c.on(worker, "iptables -F INPUT; iptables -A INPUT -p tcp --dport 10250 -j REJECT --reject-with icmp-host-prohibited")
	c.changesNothing(func() {
		c.exits(1, "apply", worker.Name+" cannot be reached at "+worker.IP+", port tcp/10250", "No route to host")
	})
	c.on(worker, "iptables -F INPUT")

	c.on(b, "systemd-run -q --unit squatter systemd-socket-activate -l 2379 -l 10257 sleep infinity")
	c.on(worker, "systemctl stop ssh")
	c.on(a, "chmod -x /usr/bin/systemd-socket-activate")
	c.equal("findings", c.findings(3, "", "port 2379", "port 10257"),
		slices.Concat(on(b, "port-in-use"), on(a, "unchecked"), on(worker, "unreachable")))
	c.exits(3, "preflight", "error: "+b.Name+": port 2379", "fix: stop what")
}

func findUnfitSystems(c *cluster) {
	a, b := c.hosts[0], c.hosts[1]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts[1:]
	c.setEtcd(a)
	c.on(a, `mkdir /var/lib/etcd; mount -t tmpfs -o size=100m tmpfs /var/lib/etcd; mount -t tmpfs -o noexec tmpfs /usr/local/bin
echo 'MemTotal: 1000000 kB' >/root/meminfo; mount --bind /root/meminfo /proc/meminfo`)
	c.put(a, "/etc/systemd/system/ssh.service.d/small.conf", "[Service]\nCPUAffinity=0")
	c.put(b, "/etc/systemd/system/ssh.service.d/old.conf", "[Service]\nExecStart=\nExecStart=setarch --uname-2.6 /usr/sbin/sshd -D")
	c.pretendOldGlibc(b)
	c.on(b, "rm /etc/os-release; echo ID=other >/etc/os-release; echo net.ipv4.ip_forward=0 >>/etc/sysctl.conf; mount -o bind,ro /usr /usr")
	c.eachHost("systemctl daemon-reload; systemctl restart ssh")
	c.write("unfit.yml", `{kubeadm_ignore_preflight_errors: [], kubeadm_init_phases_skip: [addon/coredns], etcd_version: 3.5.21,
  kube_proxy_ipvs_modules: [ip_vs_nonesuch], containerd_version: 2.3.4}`)
	want := slices.Concat(on(a, "etcd-too-old", "little-room", "noexec", "too-few-cpus", "too-little-memory"),
		on(b, "glibc-too-old", "kernel-too-old", "read-only", "sysctl-conflict", "system-unknown"),
		[]string{"module-missing " + a.Name + "," + b.Name})
	c.equal("findings", c.findings(3, "-e @unfit.yml", "set bin_dir", "set kubelet_flexvolumes_plugins_dir"),
		slices.Sorted(slices.Values(want)))
	c.changesNothing(func() {
		c.exits(1, "apply -e @unfit.yml", "/usr/local/bin is mounted with noexec", "--skip-tags preflight")
		c.ok("plan --skip-tags preflight,system-packages")
	})

	isV1 := c.on(a, "stat -f -c %T /sys/fs/cgroup") != "cgroup2fs"
	refused := func(flags string) bool {
		return slices.Contains(c.findings(3, "-e kube_version=1.35.0 "+flags), "cgroup-v1 "+a.Name+","+b.Name)
	}
	c.equal("cgroup v1 is refused", []bool{refused(""), refused("-e kubelet_fail_cgroup_v1=false")}, []bool{isV1, false})
}

func (c *cluster) pretendOldGlibc(h *lab.Host) {
	c.put(h, "/usr/bin/getconf", "#!/bin/sh\necho glibc 2.28")
}

func findUnfitContainerd(c *cluster) {
	h := c.hosts[0]
	c.groups["kube_control_plane"] = c.hosts
	c.setEtcd(h)
	c.equal("findings", c.findings(0, ""), []string(nil))
	c.put(h, "/etc/containerd/more.toml", `version = 2
[plugins."io.containerd.grpc.v1.cri"]
cni = {bin_dir = "/usr/lib/cni"}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {SystemdCgroup = true}`)
	c.put(h, "/etc/containerd/config.toml", "version = 2\nimports = ['/etc/containerd/more.toml']")
	c.equal("findings", c.findings(3, ""), on(h, "containerd-cgroup-driver", "containerd-cni", "containerd-pause-image"))
	c.changesNothing(func() { c.exits(1, "apply", "set SystemdCgroup = false") })
	c.put(h, "/etc/containerd/config.toml", "disabled_plugins = ['cri']\nroot = '/srv/containerd'")
	c.equal("findings", c.findings(3, ""), on(h, "containerd-cri-off"))
	c.ok("plan --tags etcd -e kube_version=1.35.0")
}

// TestLongHosts builds on hosts that are unlike the lab's.
func TestLongHosts(t *testing.T) {
	runScenarios(t, lifeLab(), 1, scenario{"read-only-usr", lab.Hosts(1, lab.Bare), buildOnReadOnlyUsr})
}

// buildOnReadOnlyUsr has a host like Flatcar's, with a /tmp that runs nothing and a glibc that is too old for containerd.
func buildOnReadOnlyUsr(c *cluster) {
	h := c.hosts[0]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts, c.hosts
	c.setEtcd(h)
	c.pretendOldGlibc(h)
	c.on(h, "mkdir /usr/share/flatcar; mount -o bind,ro /usr /usr; mount -o remount,noexec /tmp; mount -t tmpfs -o noexec tmpfs /var/tmp")
	c.changesNothing(func() { c.exits(1, "apply", "set bin_dir, such as to /opt/bin") })
	containerd, err := c.lab.NewerContainerdVars()
	c.check(err)
	c.write("inventory/host_vars/"+h.Name+".yml", containerd)
	c.vars["bin_dir"], c.vars["kubelet_flexvolumes_plugins_dir"] = "/opt/bin", "/var/lib/kubelet/volumeplugins"
	c.ok("apply", "install containerd-static")
	c.equal("downloads of the static build", c.lab.Mirror.Count("", "containerd-static-"), 1)
	c.podsTalk(h, h, h)
	c.isIdempotent()
	c.ok("backup -o saved.db")
	c.ok("restore saved.db --yes")
	c.equal("findings", c.findings(0, ""), []string(nil))
}
