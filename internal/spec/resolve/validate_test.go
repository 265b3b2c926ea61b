package resolve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestFindings(t *testing.T) {
	const apart = "-- hosts --\n[etcd]\ne ip=10.0.0.1\n[kube_control_plane]\ncp ip=10.0.0.2\n[kube_node]\nw ip=10.0.0.3\n"
	for archive, want := range map[string]string{
		"": "",
		"kube_version: 1.30": "" +
			"error invalid-value all.yml:1: kube_version must be a full version such as 1.34.3, not 1.30: YAML reads it as a number, " +
			"in which 1.30 is 1.3; add the patch level",
		"etcd_version: v2.3.8": `error invalid-value all.yml:1: etcd_version must be a full version such as 3.6.14, not "v2.3.8": ` +
			`only etcd 3.4 to 3.7 is supported`,
		"etcd_deployment_type: rkt": "" +
			`error invalid-value all.yml:1: etcd_deployment_type must be one of host, docker, kubeadm, not "rkt"`,
		"etcd_data_dir:": "" +
			"error invalid-value all.yml:1: etcd_data_dir must be an absolute path without a colon, but it is empty",
		"etcd_metrics_port:":         "",
		"kube_override_hostname: ''": "",
		"etcd_tls_cipher_suites: {}": "",
		`http_proxy: "a\nb"`: "" +
			`error invalid-value all.yml:1: http_proxy must be text, not "a\nb": it contains a control character, such as a line break`,
		"etcd_cert_alt_ips: ['::1', x]": "" +
			"error invalid-value all.yml:1: etcd_cert_alt_ips must be a list, each item an IP address: item 2 is not valid",
		"etcd_blkio_weight: 5\netcd_deployment_type: docker\ncontainer_manager: docker": "" +
			`error invalid-value all.yml:1: etcd_blkio_weight must be a whole number from 10 to 1000, or 0, not "5"`,

		"etcd_kubeadm_enabled: true":             "",
		"unused: '{{ nothing }}'":                "",
		"etcd_data_dir: '{{ x }}'\nx: '{{ y }}'": "error unresolved all.yml:2: x of host a: 'y' is undefined",
		"etcd_kubeadm_enabled: perhaps": "" +
			"error unresolved all.yml:1: etcd_kubeadm_enabled is neither true nor false; write one of the two",
		"etcd_data_dir: '/{{ ansible_mounts[0] }}'": "" +
			"error unresolved all.yml:1: etcd_data_dir of host a: etcdspray does not gather the fact ansible_mounts; " +
			"write the value into the inventory",
		"ipv4_stack: false":                     "error invalid-value all.yml:1: ipv4_stack and ipv6_stack are both off; turn one on",
		"-- host_vars/w.yml --\nip: 10.0.0.400": `error invalid-value host_vars/w.yml:1: ip must be an IP address, not "10.0.0.400"`,
		"-- hosts --\n[web]\nx": "" +
			"error no-hosts the inventory has no host in the group etcd or kube_control_plane; give one with -i",

		"etcd_extra_vars: {ETCD_DATA_DIR: /x}": "" +
			"error invalid-value all.yml:1: etcd_extra_vars must not set ETCD_DATA_DIR; use etcd_data_dir",
		"kube_kubeadm_apiserver_extra_args: {etcd-servers: x}": "" +
			"error invalid-value all.yml:1: kube_kubeadm_apiserver_extra_args must not set etcd-servers, " +
			"because etcdspray sets it to match the running etcd cluster; remove it",
		"loadbalancer_apiserver: {port: 6443}": "" +
			"error invalid-value all.yml:1: loadbalancer_apiserver has no valid address or port; " +
			"give it an address, and a port from 1 to 65535",
		"kube_service_addresses: 10.233.0.0/16": "" +
			"error invalid-value all.yml:1: the pod subnet 10.233.64.0/18 overlaps the service subnet 10.233.0.0/16; change one of them",
		"etcd_deployment_type: kubeadm\n" + apart: "" +
			"warning idle-etcd-host hosts:1: some hosts of the group etcd get no member, " +
			"because etcd_deployment_type kubeadm runs etcd only on control planes; " +
			"add them to kube_control_plane, or remove them from etcd",
		"etcd_snapshot_cuont: 5": "" +
			"warning unknown-variable all.yml:1: etcd_snapshot_cuont is not a known variable, and has no effect; " +
			"did you mean etcd_snapshot_count?",
		"etcd_datadir: /x": "" +
			"warning unknown-variable all.yml:1: etcd_datadir is not a known variable, and has no effect; did you mean etcd_data_dir?",
		"etcd_owning_team: x": "" +
			"warning unknown-variable all.yml:1: etcd_owning_team is not a known variable, and has no effect; " +
			"check its spelling, or remove it",
		"etcd_disk: /x\netcd_data_dir: '{{ etcd_disk }}/etcd'": "",
		"etcd_memory_limit: 1G": "" +
			"warning no-effect all.yml:1: etcd_memory_limit has no effect: it does not apply to etcd_deployment_type host; remove it",
		"etcd_retries: 9": "" +
			"warning no-effect all.yml:1: etcd_retries has no effect: etcdspray uses timeouts, not retry counts; " +
			"remove it, unless Kubespray or a template needs it",
		"etcd_events_data_dir: /x": "" +
			"warning no-effect all.yml:1: etcd_events_data_dir has no effect: etcd_events_cluster_enabled is off; " +
			"turn that on, or remove this line",
		"download_run_once: true": "" +
			"info no-effect all.yml:1: download_run_once has no effect: downloads go through the controller's cache; " +
			"remove it, unless Kubespray or a template needs it",
		"-- host_vars/w.yml --\netcd_member_name: etcd4": "" +
			"info no-effect host_vars/w.yml:1: etcd_member_name has no effect: this host runs no etcd member; remove it from this host",
		apart + "-- group_vars/k8s_cluster --\netcd_max_wals: 1": "" +
			"warning no-effect group_vars/k8s_cluster:1: etcd_max_wals has no effect: this line applies to no etcd member; " +
			"move it to group_vars/all/",
	} {
		spectest.Equal(t, archive, strings.Join(spectest.Lines(validate(load(t, archive))), "\n"), want)
	}
}

func TestAllFindingsComeAtOnceAndInOrder(t *testing.T) {
	found := validate(load(t, "etcd_metrics: all\netcd_election_timeout: 100\netcd_max_wal: 1\nkubelet_max_pods: 0"))
	var got []string
	for _, f := range found {
		got = append(got, fmt.Sprint(f.Line, " ", f.Name, " ", f.Hosts, " ", f.Replacement))
	}
	spectest.Equal(t, "findings", got, []string{
		"1 etcd_metrics [a b c w] ", "2 etcd_election_timeout [a b c] ",
		"3 etcd_max_wal [a b c w] etcd_max_wals", "4 kubelet_max_pods [a b c w] ",
	})
	spectest.Equal(t, "lines of the error", strings.Count(found.Err().Error(), "\n")+1, 3)
	spectest.Equal(t, "warnings alone", found.Of(deprecations.Warning).Err(), nil)
}

func TestDeprecationsAreNotReportedTwice(t *testing.T) {
	s := load(t, "etcd_kubeadm_enabled: true\netcd_log_package_levels: x")
	stale := spectest.Must(s.Deprecations(deprecations.Options{}))
	c, found := s.Validate(Checks{Stale: stale})
	spectest.Equal(t, "stale", len(stale), 2)
	spectest.Equal(t, "findings", spectest.Lines(found), nil)
	spectest.Equal(t, "type", c.Type, spec.TypeKubeadm)
}

func BenchmarkValidate(b *testing.B) {
	const vars = "kube_version: v1.34.3\nbin_dir: /opt/bin\nkube_cert_dir: '{{ kube_config_dir }}/ssl'\netcd_retries: 1\n"
	for _, workers := range []int{5, 500, 5000} {
		b.Run(fmt.Sprint(workers, "-workers"), func(b *testing.B) { benchmarkValidate(b, vars, workers) })
	}
}

// BenchmarkValidateHostLoop has every node read a variable that loops over all hosts.
func BenchmarkValidateHostLoop(b *testing.B) {
	const vars = `https_proxy: http://proxy:3128
no_proxy: "{% for h in groups.all %}{{ hostvars[h].ip }},{{ h }}.{{ dns_domain }},{% endfor %}{{ kube_service_addresses }}"
additional_no_proxy: example.com
`
	for _, workers := range []int{500, 2000, 5000} {
		b.Run(fmt.Sprint(workers, "-workers"), func(b *testing.B) { benchmarkValidate(b, vars, workers) })
	}
}

func benchmarkValidate(b *testing.B, vars string, workers int) {
	var archive strings.Builder
	archive.WriteString(vars + "-- hosts --\n" + spectest.ThreeHosts)
	for i := range workers {
		fmt.Fprintf(&archive, "w%d ip=10.1.%d.%d\n", i, i/250, i%250+1)
	}
	inv := load(b, archive.String()).loaded
	b.ReportAllocs()
	for b.Loop() {
		s := New(inv)
		stale := spectest.Must(s.Deprecations(deprecations.Options{}))
		if _, found := s.Validate(Checks{Stale: stale, Workers: s.Roles().Workers}); found.Err() != nil {
			b.Fatal(found.Err())
		}
	}
}
