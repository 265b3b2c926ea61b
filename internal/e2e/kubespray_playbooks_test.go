//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// runKubespray runs a playbook with the roles of a checkout, on this scenario's inventory.
func (c *cluster) runKubespray(checkout string, args ...string) {
	c.Helper()
	tools, err := filepath.Abs("../../.tools")
	c.check(err)
	collections, _ := filepath.Glob(tools + "/ansible/lib/python3.*/site-packages")
	c.save()
	c.check(os.RemoveAll(c.path("facts")))
	cmd := c.lab.Command(c.Context(), tools+"/ansible-for-kubespray/bin/ansible-playbook", slices.Concat([]string{
		"-i", "inventory/hosts.ini", "-b", "--private-key", c.lab.KeyFile(),
		"--skip-tags", "bootstrap_os,system-packages", "-e", "minimal_ansible_version=2.17.0",
	}, args)...)
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Env,
		"ANSIBLE_CONFIG="+checkout+"/ansible.cfg",
		"ANSIBLE_ROLES_PATH="+checkout+"/roles",
		"ANSIBLE_LIBRARY="+checkout+"/library",
		"ANSIBLE_CACHE_PLUGIN_CONNECTION="+c.path("facts"),
		"ANSIBLE_COLLECTIONS_PATH="+strings.Join(collections, ":"),
		"ANSIBLE_SSH_EXECUTABLE="+c.lab.Tool("ssh"),
		"ANSIBLE_SSH_CONTROL_PATH_DIR="+c.path("sockets"),
		"ANSIBLE_SSH_ARGS=-o ControlMaster=auto -o ControlPersist=20s",
	)
	if r := c.capture(cmd); r.code != 0 {
		c.Fatal(r.stdout[max(0, len(r.stdout)-9000):], r.stderr)
	}
}

// runPlaybook lets Kubespray build an older Kubernetes than it has checksums for, so that there is one to upgrade.
func (c *cluster) runPlaybook(checkout, playbook string) {
	c.Helper()
	c.write("older.yml", `kube_version_min_required: 1.33.0
kubelet_checksums: &any {amd64: {1.33.4: "", 1.34.3: ""}}
kubeadm_checksums: *any
kubectl_checksums: *any
snapshot_controller_image_tag: none
scheduler_plugins_version: 0.0.0
containerd_extra_runtime_args: {restrict_oom_score_adj: true} # its template has the lab's other one
# The lab's CoreDNS is newer than the older kubeadm knows.
kubeadm_ignore_preflight_errors: [SystemVerification, Swap, NumCPU, CoreDNSUnsupportedPlugins, CoreDNSMigration, CreateJob]
crio_version: 0.0.0
crio_archive_checksum: none`)
	c.runKubespray(checkout, "-e", "@older.yml", checkout+"/"+playbook)
}

// prepareForKubespray does what its role bootstrap_os would, which needs the internet, and fits its variables to the lab.
func (c *cluster) prepareForKubespray() {
	for _, h := range c.hosts {
		c.on(h, `mkdir -p /etc/kubernetes/manifests /etc/kubernetes/ssl /usr/local/bin/kubernetes-scripts /etc/bash_completion.d \
  /usr/libexec/kubernetes/kubelet-plugins/volume/exec
sysctl -q -w net.ipv4.ip_forward=1`)
		c.put(h, "/tmp/releases/nerdctl", "#!/bin/sh")
	}
	c.write("inventory/group_vars/all/kubespray.yml", kubesprayInLab)
}

// kubesprayInLab has nerdctl, which the lab lacks, "unpacked" from crictl's archive. Kubespray's template has no place for
// containerd_extra_runtime_args with containerd 1.6, so one that the lab needs follows another value.
const kubesprayInLab = `
ping_access_ip: false
coredns_version: 1.12.1
pod_infra_version: "3.10"
resolvconf_mode: none
enable_nodelocaldns: false
enable_dns_autoscaler: false
kubelet_swap_behavior: NoSwap
containerd_limit_open_file_num: 16384
containerd_base_runtime_spec_rlimit_nofile: 16384
image_command_tool: crictl
nerdctl_download_url: "{{ crictl_download_url }}"
nerdctl_archive_checksum: "{{ crictl_binary_checksum }}"
containerd_runc_runtime:
  {name: runc, type: io.containerd.runc.v2, engine: "", root: "", base_runtime_spec: cri-base.json, options: {SystemdCgroup: "false"}}
containerd_max_container_log_line_size: "16384\n    {{ 'restrict_oom_score_adj = true' if containerd_version < '2' else '' }}"
coredns_image_repo: ` + lab.RegistryAddress + `/coredns/coredns
`
