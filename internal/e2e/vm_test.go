//go:build e2e

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestVM runs on hosts with their own kernel, and with none of the settings that containers need. Only `make e2e-vm` runs it.
func TestVM(t *testing.T) {
	runScenarios(t, lab.Options{PodNetwork: true}, 1,
		scenario{"node", []lab.Flavour{lab.VM}, outliveReboots},
		scenario{"hardened", []lab.Flavour{lab.Hardened, lab.VM}, workOnHardenedHost},
	)
}

// patiently is eventually for an emulated machine.
func (c *cluster) patiently(h *lab.Host, script string) {
	c.Helper()
	for deadline := time.Now().Add(15 * time.Minute); ; time.Sleep(5 * time.Second) {
		if _, err := h.Run(c.Context(), script); err == nil || time.Now().After(deadline) {
			c.check(err)
			return
		}
	}
}

func (c *cluster) reboot(h *lab.Host) {
	boot := c.on(h, "cat /proc/sys/kernel/random/boot_id; systemd-run -q --on-active=1 systemctl reboot")
	c.patiently(h, "grep -v "+boot+" /proc/sys/kernel/random/boot_id")
}

// slowMachineVars give an emulated machine time, and are all that its inventory has beside the lab's mirrors.
const slowMachineVars = `
ansible_ssh_timeout: 120
kubeadm_init_timeout: 1200s
kube_controller_manager_leader_elect_lease_duration: 120s
kube_controller_manager_leader_elect_renew_deadline: 90s
kube_scheduler_leader_elect_lease_duration: 120s
kube_scheduler_leader_elect_renew_deadline: 90s
`

func outliveReboots(c *cluster) {
	h := c.hosts[0]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts, c.hosts
	c.setEtcd(h)
	c.write("inventory/group_vars/all/slow.yml", slowMachineVars)
	c.on(h, `fallocate -l 64M /swapfile; chmod 600 /swapfile; mkswap -q /swapfile; echo '/swapfile none swap sw 0 0' >>/etc/fstab; swapon -a
echo net.ipv4.ip_forward=0 >/etc/sysctl.conf; ln -s ../sysctl.conf /etc/sysctl.d/99-sysctl.conf
! command -v iptables`)
	c.ok("plan --skip-tags system-packages", "lacks iptables")
	c.ok("apply", "turn swap off", "install the packages with iptables, conntrack, ipset", "containerd "+lab.NewerContainerdVersion)

	pods, err := os.ReadFile("../../scripts/demo-pods.yaml")
	c.check(err)
	c.put(h, "/root/pods.yml", strings.NewReplacer("CLIENT_NODE", h.Name, "SERVER_NODE", h.Name, "IMAGE", busybox).Replace(string(pods)))
	c.patiently(h, "kubectl apply -f /root/pods.yml")
	works := func() {
		c.patiently(h, "kubectl exec client -- timeout 20 wget -qO- http://server:8080 | grep 'hello from'")
		c.contains(c.on(h, "stat -f -c %T /sys/fs/cgroup; cat /proc/$(pgrep -x kube-apiserver)/cgroup /proc/net/ip_vs"),
			"cgroup2fs", "/kubepods.slice/", "TCP  0AE90001:01BB rr")
		c.contains(c.on(h, "kubectl get nodes -o wide"), " Ready ", "containerd://"+lab.NewerContainerdVersion)
		c.contains(c.on(h, "lsmod"), "overlay", "br_netfilter", "ip_vs_wrr", "nf_conntrack")
		c.equal("sysctls", c.on(h, "sysctl -n net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables kernel.panic"), "1\n1\n10")
		c.equal("swap", c.on(h, "swapon --show"), "")
	}
	works()

	// The power goes first, while what apply has written is at its newest.
	c.on(h, "kubectl create configmap acknowledged; echo unsynced >/root/unsynced")
	c.check(h.Kill(c.Context()))
	c.check(h.Boot(c.Context()))
	c.equal("a write that was not synced", c.on(h, "cat /root/unsynced 2>/dev/null || :"), "")
	works()
	c.on(h, "kubectl get configmap acknowledged")

	c.reboot(h)
	works()
	c.isIdempotent()
}

// workOnHardenedHost has what Red Hat's systems and the newer Ubuntu have, from Debian's packages.
func workOnHardenedHost(c *cluster) {
	h, other := c.hosts[0], c.hosts[1]
	c.write("inventory/group_vars/all/slow.yml", slowMachineVars)
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.setEtcd(c.hosts...)
	c.on(h, "systemctl enable -q --now firewalld; firewall-cmd --state")
	c.on(other, `date -s '+1 minute'; tc qdisc add dev eth0 root netem delay 60ms
systemctl set-property --runtime ssh IOWriteIOPSMax='/dev/vda 20'`)
	c.on(h, "echo cpu >/root/controllers; mount --bind /root/controllers /sys/fs/cgroup/cgroup.controllers")
	c.equal("findings", c.findings(3, "-e etcd_heartbeat_interval=50 -e etcd_election_timeout=500", "--add-port=2380/tcp", "slow-disk"),
		slices.Concat(on(h, "cgroup-controller"), on(other, "clock-skew"), on(h, "firewalld"),
			on(other, "port-blocked"), on(h, "slow-link")))
	c.on(h, "umount /sys/fs/cgroup/cgroup.controllers")
	c.exits(1, "apply --tags etcd", "firewall-cmd --permanent --add-port=2380/tcp")
	c.on(h, "firewall-cmd --permanent --add-port=2380/tcp; firewall-cmd --reload")
	c.lacks(c.run("preflight").stdout, "--add-port")
	c.check(other.Kill(c.Context()))

	c.on(h, "restorecon -R -F -x /; sed -i s/^SELINUX=.*/SELINUX=enforcing/ /etc/selinux/config")
	c.reboot(h)
	c.on(h, `cd /usr/lib/cargo/bin/coreutils; for program in *; do ln -sf "$PWD/$program" "/usr/bin/$program"; done
ln -sf /usr/lib/cargo/bin/sudo /usr/bin/sudo
echo deploy:secret | chpasswd; echo 'deploy ALL=(ALL) ALL' >/etc/sudoers.d/deploy
mkdir /etc/fapolicyd/rules.d; sed -i 's/^trust = .*/trust = file/' /etc/fapolicyd/fapolicyd.conf
printf 'deny perm=execute all : dir=/usr/local/bin/\nallow perm=any all : all\n' >/etc/fapolicyd/rules.d/local.rules
systemctl enable -q --now fapolicyd`)
	c.patiently(h, "cp -L /bin/dash /usr/local/bin/untrusted; ! /usr/local/bin/untrusted -c :")
	c.contains(c.on(h, "sudo --version 2>&1; dd --version; getenforce"), "sudo-rs", "dd 0.", "Enforcing")
	delete(c.groups, "kube_control_plane")
	c.setEtcd(h)
	c.setType("kubeadm")
	c.exits(1, "apply", "a password is needed")
	c.vars["ansible_become_password"] = "secret"
	c.findings(0, "")
	c.ok("apply", "stop and disable fapolicyd", "set SELinux to permissive")
	c.equal("the host", c.on(h, "getenforce; grep ^SELINUX= /etc/selinux/config; pgrep fapolicyd || :"), "Permissive\nSELINUX=permissive")
	c.on(h, "etcdctl.sh --command-timeout 2m put word kept")
	c.ok("backup -o saved.db")
	c.ok("backup drill saved.db")
	c.ok("restore saved.db --yes")
	c.equal("the value", c.on(h, "etcdctl.sh --command-timeout 2m get --print-value-only word"), "kept")
	c.isIdempotent()
}
