package preflight

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
)

const (
	controllersFile = "/sys/fs/cgroup/cgroup.controllers"
	sysctlConf      = "/etc/sysctl.conf"
	// These are the least that kubeadm accepts of a control plane.
	leastCPUs, leastMemoryMB = 2, 1700
)

func askSystem(h *Host, q *host.Query) {
	q.Files = append(q.Files, controllersFile, sysctlConf)
	q.Scripts["firewalld"] = script.ServiceInUse("firewalld")
	if h.IsNode {
		q.Scripts["missing modules"] = script.MissingModules(h.Want.Node.Modules...)
	}
}

func (h *Host) hasFirewalld() bool { return h.Outputs["firewalld"] != "" }

func (c *check) checkSystem() {
	if release := c.Facts.OSRelease; !host.IsKnownSystem(release) {
		c.add(Warning, "system-unknown", "etcdspray does not know "+cmp.Or(release["PRETTY_NAME"], release["ID"], "this system"),
			"try it on a spare host first, and install iptables yourself")
	}
	if c.Want.Node != nil {
		c.checkCgroups()
		c.checkGlibc()
	}
	if c.IsNode {
		c.checkKernel()
		c.checkForwarding()
	}
	if c.IsControlPlane && c.Facts.CPUs > 0 && c.Facts.CPUs < leastCPUs {
		c.addUnlessIgnored("NumCPU", "too-few-cpus", "a control plane needs two processors, and there is one", "add one")
	}
	if c.IsControlPlane && c.Facts.MemoryMB < leastMemoryMB {
		c.addUnlessIgnored("Mem", "too-little-memory",
			fmt.Sprintf("a control plane needs %d MiB of memory, and there are %d", leastMemoryMB, c.Facts.MemoryMB), "add memory")
	}
}

// CgroupV1Fix is the remedy for a kubelet that refuses its host's cgroups.
const CgroupV1Fix = "boot with systemd.unified_cgroup_hierarchy=1, or set kubelet_fail_cgroup_v1: false"

func (c *check) checkCgroups() {
	n := c.Want.Node
	if c.Facts.CgroupV1 {
		if n.RefusesCgroupV1() {
			c.add(Error, "cgroup-v1", fmt.Sprintf("the kubelet %s does not start with cgroup v1", n.Version), CgroupV1Fix)
		}
		return
	}
	have := strings.Fields(string(c.Files[controllersFile]))
	missing := slices.DeleteFunc([]string{"cpu", "cpuset", "memory", "pids"}, func(name string) bool { return slices.Contains(have, name) })
	if len(missing) > 0 {
		c.addUnlessIgnored("SystemVerification", "cgroup-controller",
			"the kubelet needs the cgroup controllers "+strings.Join(missing, ", "),
			"take cgroup_disable out of the kernel's command line, or put cgroup_enable in")
	}
}

// checkGlibc matters where the inventory has kept etcdspray from choosing the static build.
func (c *check) checkGlibc() {
	runtime := c.Want.Node.Containerd
	needed := spec.GlibcFor(runtime.Version)
	installs := c.GetsKubelet && c.Want.Node.Runtime == "containerd" && !c.KeepsContainerd
	if installs && !runtime.IsStatic && c.Facts.Glibc.Compare(needed) < 0 {
		c.add(Warning, "glibc-too-old",
			fmt.Sprintf("containerd %s is built for glibc %d.%d, which is not there", runtime.Version, needed.Major, needed.Minor),
			"set containerd_static_binary: true, with the URL and the checksum of that build if you have a mirror")
	}
}

func (c *check) checkKernel() {
	var kernel spec.Version
	_, _ = fmt.Sscanf(c.Facts.Kernel, "%d.%d", &kernel.Major, &kernel.Minor)
	n := c.Want.Node
	switch {
	case slices.Contains(n.Modules, "nf_tables") && !kernel.AtLeast(5, 13, 0):
		c.add(Error, "kernel-too-old", "kube-proxy's mode nftables needs Linux 5.13, and this is "+c.Facts.Kernel,
			"install a newer kernel, or set another kube_proxy_mode")
	case n.Version.AtLeast(1, 32, 0) && !kernel.AtLeast(4, 19, 0):
		c.addUnlessIgnored("SystemVerification", "kernel-too-old",
			fmt.Sprintf("kubeadm %s does not accept Linux %s", n.Version, c.Facts.Kernel), "install a newer kernel")
	}
	if missing := strings.Fields(c.Outputs["missing modules"]); len(missing) > 0 {
		fix := "install the running kernel's modules, or boot the kernel whose modules are installed"
		if strings.HasPrefix(missing[0], "ip_vs") {
			fix += ", or set kube_proxy_mode: iptables"
		}
		c.add(Error, "module-missing", "the kernel cannot load "+strings.Join(missing, ", "), fix)
	}
}

var forwardingOff = regexp.MustCompile(`(?m)^[ \t]*net[./]ipv4[./]ip_forward[ \t]*=[ \t]*0`)

func (c *check) checkForwarding() {
	if forwardingOff.Match(c.Files[sysctlConf]) {
		c.add(Warning, "sysctl-conflict", sysctlConf+" turns net.ipv4.ip_forward off, so `sysctl -p` would cut the pods off",
			"delete that line")
	}
	if c.hasFirewalld() {
		k := c.cluster.Kubernetes
		c.add(Warning, "firewalld", "firewalld is on, and rejects the pods' traffic unless it trusts their addresses",
			"run `firewall-cmd --permanent --zone=trusted --add-source=SUBNET` for each of "+k.PodSubnets+" and "+k.ServiceSubnets+
				", and `firewall-cmd --reload`; or disable it")
	}
}

// checkPortsAreFree passes over a kubelet's health check, which the one that has run for etcd alone may hold.
func (c *check) checkPortsAreFree() {
	for _, port := range c.Ports {
		if !c.Listens(port.Number) {
			continue
		}
		message := fmt.Sprintf("port %d, which %s needs, is taken", port.Number, port.Owner)
		const fix = "stop what `ss -ltnp` shows on it"
		switch {
		case port.IsEtcd && c.GetsMember && c.Processes("etcd") == nil:
			c.add(Error, "port-in-use", message, fix)
		case !port.IsEtcd && c.JoinsCluster && (!c.RunsPods() || !strings.Contains(port.Owner, "health check of the kubelet")):
			c.addUnlessIgnored(fmt.Sprint("Port-", port.Number), "port-in-use", message, fix)
		}
	}
}

// CheckEtcdVersion holds an etcd against kubeadm's own table, for a control plane that is to be created.
func CheckEtcdVersion(cluster *spec.Cluster, h *Host, etcd spec.Version) Findings {
	c := &check{Host: h, cluster: cluster}
	kubernetes := cluster.Kubernetes.Version
	oldest := spec.OldestEtcdFor(kubernetes)
	message := fmt.Sprintf("kubeadm %s needs etcd %s or later, and this is %s", kubernetes, oldest, etcd)
	switch {
	case etcd.Compare(oldest) >= 0:
	case cluster.Type == spec.TypeKubeadm:
		// kubeadm checks only an external etcd.
		c.add(Warning, "etcd-too-old", message, "set etcd_version")
	default:
		c.addUnlessIgnored("ExternalEtcdVersion", "etcd-too-old", message, "set etcd_version")
	}
	return c.found
}
