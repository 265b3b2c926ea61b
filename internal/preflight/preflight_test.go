package preflight

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

func newNode(name string) *Host {
	n := &spec.Node{
		Version: spec.Version{Major: 1, Minor: 34}, IPs: []string{name}, APIAddress: name, APIPort: 6443,
		Kubelet: spec.Kubelet{CgroupDriver: "systemd"}, Pause: spec.Image{Repository: "registry.k8s.io/pause", Tag: "3.10"},
	}
	return &Host{
		Host: &host.Host{Name: name, Snapshot: host.NewSnapshot()}, Want: &spec.Host{Node: n}, IsNode: true,
		Ports: []spec.Port{{Owner: "the kubelet", Number: 10250}},
	}
}

func expect(t *testing.T, found Findings, want string) {
	t.Helper()
	var got []string
	for _, f := range found.Merged() {
		got = append(got, fmt.Sprint(f.Severity, " ", f.ID, " ", Names(f.Hosts)))
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("found %q, want %q", found, want)
	}
}

func TestConnectionsGrowInStepWithTheWorkers(t *testing.T) {
	network := &spec.Network{Plugin: spec.Flannel, Flannel: spec.FlannelOptions{Backend: "vxlan", Port: 8472}}
	count := func(workers int) int {
		var hosts []*Host
		for i := range 3 + workers {
			hosts = append(hosts, newNode(fmt.Sprint("n", i)))
			hosts[i].IsControlPlane = i < 3
		}
		return len(connections(&spec.Cluster{Kubernetes: &spec.Kubernetes{Network: network}}, hosts))
	}
	// To three API servers, from three to its kubelet, and from two neighbours.
	if each := (count(500) - count(50)) / 450; each != 8 {
		t.Errorf("a worker adds %d connections, want 8", each)
	}
}

func TestASlowAnswerIsNoClockSkew(t *testing.T) {
	const s = time.Second
	expect(t, judgeClocks([]clock{{"a", 0, s / 10}, {"b", -s / 10, 5 * s}, {"c", -3 * s, 0}}), "")
	expect(t, judgeClocks([]clock{{"a", 0, 0}, {"b", 2 * s, 3 * s}, {"c", 0, 0}}), "error clock-skew b")
	expect(t, judgeClocks([]clock{{"a", -9 * s, -8 * s}, {"b", 0, 0}}), "error clock-skew a")
	expect(t, judgeClocks([]clock{{"a", time.Hour, time.Hour}, {"b", time.Hour, time.Hour}}), "")
	expect(t, judgeClocks([]clock{{"a", -2 * time.Hour, -2 * time.Hour}}), "error clock-skew a")
}

func TestRoundTripsAreHeldAgainstTheSettings(t *testing.T) {
	member := &spec.Member{Settings: etcdflag.Settings{"heartbeat-interval": "250", "election-timeout": "5000"}}
	c := connection{newNode("a"), target{on: newNode("b")}, member}
	for sockets, want := range map[string]string{
		"rtt:900/3 minrtt:900\nrtt:3/1 minrtt:0.04": "", "minrtt:300.5": "warning slow-link a", "minrtt:501": "error slow-link a",
		"": "warning unchecked a",
	} {
		expect(t, c.judgeRoundTrip(sockets), want)
	}
}

func TestADiskIsJudgedByItsSlowWrites(t *testing.T) {
	for slow, want := range map[int]string{1: "", 5: "warning slow-disk a", 150: "error slow-disk a"} {
		c := &check{Host: newNode("a")}
		c.judgeFsync(&spec.Member{}, strings.Repeat("2300 bytes (2.3 kB, 2.2 KiB) copied, 0.0213 s, 1 kB/s\n", slow)+
			strings.Repeat("2300 bytes copied, 8.1e-05 s, 28 MB/s\n", 200-slow), nil)
		expect(t, c.found, want)
	}
}

func TestContainerd2HasItsSettingsElsewhere(t *testing.T) {
	const config = `version = 3
[plugins.'io.containerd.cri.v1.images'.pinned_images]
sandbox = 'registry.k8s.io/pause:3.10.1'
[plugins.'io.containerd.cri.v1.runtime'.cni]
bin_dir = ''
bin_dirs = ['/opt/cni/bin']
conf_dir = '/etc/cni/net.d'
`
	for dump, want := range map[string]string{
		config: "",
		strings.Replace(config, "/opt/cni/bin", "/usr/lib/cni", 1):       "warning containerd-cni a",
		"disabled_plugins = ['io.containerd.cri.v1.runtime']\n" + config: "error containerd-cri-off a",
		"": "warning unchecked a",
	} {
		c := &check{Host: newNode("a"), cluster: &spec.Cluster{Kubernetes: &spec.Kubernetes{}}}
		c.KeepsContainerd, c.Outputs["containerd config"] = true, dump
		c.checkContainerd()
		expect(t, c.found, want)
	}
}
