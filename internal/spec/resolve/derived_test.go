package resolve

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

// etcdGroup lists hosts a, b, c... with the addresses that running gives them.
func etcdGroup(hosts ...string) string {
	var text strings.Builder
	text.WriteString("-- hosts --\n[etcd]\n")
	for _, host := range hosts {
		fmt.Fprintf(&text, "%s ip=10.0.0.%d\n", host, host[0]-'a'+1)
	}
	return text.String()
}

func TestMemberNames(t *testing.T) {
	unreachable := spectest.Members(spec.TypeHost, "3.6.14", "a=etcd1", "b=etcd2")
	delete(unreachable.Members[spec.MainService.Name], "a")
	for name, c := range map[string]struct {
		archive string
		live    spec.Running
		want    string
	}{
		"by position":                    {etcdGroup("c", "a", "b"), spec.Running{}, "c=etcd1 a=etcd2 b=etcd3"},
		"a named host uses up its place": {etcdGroup("a etcd_member_name=x", "b"), spec.Running{}, "a=x b=etcd2"},
		"a name in the inventory": {
			etcdGroup("a", "b etcd_member_name=etcd1", "c"), spec.Running{},
			"a=etcd2 b=etcd1 c=etcd3",
		},
		"a new member listed first": {
			etcdGroup("d", "a", "b", "c"), spectest.ThreeMembers(spec.TypeHost, "3.6.14"),
			"d=etcd4 a=etcd1 b=etcd2 c=etcd3",
		},
		"in an unlisted member's place": {
			etcdGroup("a", "d", "c"), spectest.ThreeMembers(spec.TypeHost, "3.6.14"),
			"a=etcd1 d=etcd4 c=etcd3",
		},
		"a host that is down": {etcdGroup("b", "a"), unreachable, "b=etcd2 a=etcd1"},
		"a second bootstrap host": {
			etcdGroup("a") + "[etcd_bootstrap]\nc ip=10.0.0.3", spectest.Members(spec.TypeHost, "3.6.14", "b=etcd-bootstrap"),
			"a=etcd1 c=etcd-bootstrap2",
		},
		"kubeadm after a migration": {
			etcdGroup("a", "b"), spectest.Members(spec.TypeKubeadm, "3.6.14", "a=etcd1"),
			"a=etcd1 b=b",
		},
	} {
		spectest.Equal(t, name, memberNames(build(t, load(t, c.archive).With(Observed{Running: c.live}))), c.want)
	}
}

func TestShufflingTheGroupRenamesNobody(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		hosts, names := strings.Split("abcdefg", ""), random.Perm(7)
		var members []string
		for i, host := range hosts[:1+random.IntN(5)] {
			members = append(members, fmt.Sprint(host, "=etcd", names[i]+1))
		}
		live := spectest.Members(spec.TypeHost, "3.6.14", members...)
		random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
		c := build(t, load(t, etcdGroup(hosts[:5]...)).With(Observed{Running: live}))
		seen := map[string]bool{}
		for _, m := range c.Main().Members {
			was := live.Members[spec.MainService.Name][m.Host.Name].Settings["name"]
			if seen[m.Name] || was != m.Name && (was != "" || live.Names[m.Name] != nil) {
				t.Fatalf("%v are running, and the names are %s", members, memberNames(c))
			}
			seen[m.Name] = true
		}
	}
}

func TestRunningValuesStandInForDefaults(t *testing.T) {
	members := map[string]map[string]spec.RunningMember{
		spec.MainService.Name: {"a": {
			Type: spec.TypeDocker, Version: spec.Version{Major: 3, Minor: 5, Patch: 12},
			Image: spec.Image{Repository: "mirror/etcd", Tag: "3.5.12-0"},
			Settings: etcdflag.Settings{
				"name": "first", "data-dir": "/data", "trusted-ca-file": "/certs/ca.pem",
				"listen-client-urls": "https://10.0.0.1:4001", "listen-peer-urls": "https://10.0.0.1:7001",
			},
		}},
		spec.EventsService.Name: {"a": {Type: spec.TypeDocker, Settings: etcdflag.Settings{"name": "ev", "data-dir": "/events"}}},
	}
	live := spec.Running{Kubernetes: spec.Version{Major: 1, Minor: 29, Patch: 4}, KubeCerts: "/etc/kubernetes/pki", Members: members}
	describe := func(c *spec.Cluster, host string) string {
		m, h := c.Main().Member(host), c.Hosts[host]
		return fmt.Sprintln(c.Type, h.Image, m.Name, m.DataDir, h.Certs.Dir, m.PeerURLs, m.ClientURLs,
			len(c.Etcd), c.Kubernetes.Version, h.Paths.KubeCerts)
	}
	c := build(t, load(t, "").With(Observed{Running: live}))
	spectest.Equal(t, "the member", describe(c, "a"),
		"docker mirror/etcd:3.5.12-0 first /data /certs [https://10.0.0.1:7001] [https://10.0.0.1:4001] 2 1.29.4 /etc/kubernetes/pki\n")
	spectest.Equal(t, "a new member", describe(c, "b"),
		"docker quay.io/coreos/etcd:v3.5.12 etcd2 /var/lib/etcd /etc/ssl/etcd/ssl [https://10.0.0.2:7001] [https://10.0.0.2:4001] 2 "+
			"1.29.4 /etc/kubernetes/pki\n")
	spectest.Equal(t, "events", c.Etcd[1].Members[0].Name+" "+c.Etcd[1].Members[0].DataDir, "ev /events")

	c = build(t, load(t, `etcd_deployment_type: docker
etcd_version: 3.5.33
etcd_member_name: "m-{{ inventory_hostname }}"
etcd_data_dir: /new
etcd_config_dir: /ssl
etcd_events_cluster_enabled: false
kube_version: 1.30.1
kube_cert_dir: /k
`).With(Observed{Running: live}))
	spectest.Equal(t, "explicit values", describe(c, "a"),
		"docker quay.io/coreos/etcd:v3.5.33 m-a /new /ssl/ssl [https://10.0.0.1:7001] [https://10.0.0.1:4001] 1 1.30.1 /k\n")
}

func twoHomedFacts() *spec.Facts {
	return &spec.Facts{
		Machine: "aarch64", NodeName: "box.lan", MemoryMB: 2048,
		OSRelease: map[string]string{"ID": "rocky", "ID_LIKE": "rhel centos", "VERSION_ID": "9.4"},
		Addresses: []spec.Address{
			address("lo", "127.0.0.1"), address("eth0", "192.0.2.1"), address("eth0", "fd00::1"), address("br-lan", "10.0.0.1"),
		},
		DefaultV4: address("eth0", "192.0.2.1"), DefaultV6: address("eth0", "fd00::1"),
	}
}

func TestAddresses(t *testing.T) {
	const v6 = "ipv4_stack: false\nipv6_stack: true\n"
	// Each result is the client listeners, then the peer URLs.
	for vars, want := range map[string]string{
		"ansible_host: 203.0.113.1":                             "https://192.0.2.1:2379,https://127.0.0.1:2379 https://192.0.2.1:2380",
		"ip: '{{ ansible_br_lan.ipv4.address }}'":               "https://10.0.0.1:2379,https://127.0.0.1:2379 https://10.0.0.1:2380",
		"ip: 10.0.0.1\naccess_ip: 203.0.113.1":                  "https://10.0.0.1:2379,https://127.0.0.1:2379 https://203.0.113.1:2380",
		"etcd_access_address: a.example.com":                    "https://192.0.2.1:2379,https://127.0.0.1:2379 https://a.example.com:2380",
		"etcd_address: 0.0.0.0":                                 "https://0.0.0.0:2379 https://192.0.2.1:2380",
		"main_ip: 10.9.9.9\nipv6_stack: true":                   "https://192.0.2.1:2379,https://127.0.0.1:2379 https://192.0.2.1:2380",
		v6:                                                      "https://[fd00::1]:2379,https://127.0.0.1:2379 https://[fd00::1]:2380",
		v6 + "ip: 10.0.0.1\nip6: 'FD00:0:0::0:2'":               "https://[fd00::2]:2379,https://127.0.0.1:2379 https://[fd00::2]:2380",
		"access_ip: 203.0.113.1\netcd_deployment_type: kubeadm": "https://192.0.2.1:2379,https://127.0.0.1:2379 https://192.0.2.1:2380",
		"etcd_additional_client_urls: ['https://10.0.0.1:2379', 'https://far:2379']\netcd_additional_peer_urls: ['https://far:2380']": "" +
			"https://192.0.2.1:2379,https://127.0.0.1:2379,https://10.0.0.1:2379 https://192.0.2.1:2380,https://far:2380",
	} {
		s := load(t, vars+"\n-- hosts --\n[etcd]\na").With(Observed{Facts: map[string]*spec.Facts{"a": twoHomedFacts()}})
		m := build(t, s).Main().Members[0]
		spectest.Equal(t, vars, m.Settings["listen-client-urls"]+" "+m.Settings["initial-advertise-peer-urls"], want)
		spectest.Equal(t, "local URL", m.LocalURL(), "https://127.0.0.1:2379")
	}
}

func TestAnUnknownAddressIsNeverLoopback(t *testing.T) {
	s := load(t, "-- hosts --\n[etcd]\na ansible_host=203.0.113.1")
	c := build(t, s)
	spectest.Equal(t, "offline", fmt.Sprint(c.Hosts["a"].Address, c.Main().Members[0].PeerURLs), "[]")
	spectest.Equal(t, "why", c.Unknown[0].Message, "a has no ip, and only the host knows it")

	_, found := s.With(Observed{Facts: map[string]*spec.Facts{"a": {Machine: "x86_64"}}}).Build()
	spectest.Equal(t, "without a route", spectest.Lines(found),
		[]string{"error invalid-value a has no default route to take its address from; set ip for it"})

	live := Observed{Facts: map[string]*spec.Facts{"a": twoHomedFacts()}, Running: spectest.Members(spec.TypeHost, "3.6.14", "a=etcd1")}
	spectest.Equal(t, "a member keeps its own", build(t, s.With(live)).Hosts["a"].Address, "10.0.0.1")
}

func TestFacts(t *testing.T) {
	offline := load(t, "")
	s := offline.With(Observed{Facts: map[string]*spec.Facts{"a": twoHomedFacts()}})
	for expression, want := range map[string]string{
		"[ansible_hostname, ansible_fqdn, ansible_architecture, image_arch]":            "[box box.lan aarch64 arm64]",
		"[ansible_distribution, ansible_os_family, ansible_distribution_major_version]": "[Rocky RedHat 9]",
		"[ansible_default_ipv4.interface, ansible_facts.eth0.ipv6[0].address]":          "[eth0 fd00::1]",
		"ansible_all_ipv4_addresses": "[192.0.2.1 10.0.0.1]",
		"etcd_memory_limit":          "512M",
	} {
		spectest.Equal(t, expression, fmt.Sprint(spectest.Must(s.Vars().Eval("a", "{{ "+expression+" }}"))), want)
	}
	if _, err := offline.Vars().Eval("a", "{{ ansible_default_ipv4.address | default('127.0.0.1') }}"); !errors.Is(err, spec.ErrNoFacts) {
		t.Errorf("offline, a fact gives %v", err)
	}
	spectest.Equal(t, "sources", twoHomedFacts().Sources([]string{"10.0.0.1"}), []string{"192.0.2.1", "fd00::1", "10.0.0.1"})
}

func TestListsThatTemplatesMayReferTo(t *testing.T) {
	s := load(t, etcdGroup("a", "b"))
	for name, want := range map[string]string{
		"etcd_access_addresses":                  "https://10.0.0.1:2379,https://10.0.0.2:2379",
		"etcd_peer_addresses":                    "etcd1=https://10.0.0.1:2380,etcd2=https://10.0.0.2:2380",
		"etcd_metrics_addresses":                 "https://10.0.0.1:2381,https://10.0.0.2:2381",
		"etcd_events_peer_addresses":             "etcd1-events=https://10.0.0.1:2382,etcd2-events=https://10.0.0.2:2382",
		"etcd_events_access_addresses_semicolon": "https://10.0.0.1:2383;https://10.0.0.2:2383",
	} {
		spectest.Equal(t, name, spectest.Must(s.Explain("a", name)).Value, any(want))
	}
	spectest.Equal(t, "the host at an address", s.HostAt("10.0.0.2")+s.HostAt("10.0.0.3"), "b")
}
