package host

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		t.Error(diff)
	}
}

func TestParseFacts(t *testing.T) {
	address := func(device, ip string) spec.Address {
		return spec.Address{Interface: device, IP: netip.MustParseAddr(ip)}
	}
	expect(t, parseFacts(Snapshot{
		Files:   map[string][]byte{"/etc/os-release": []byte("ID=debian\nVERSION_ID=\"13\"\n")},
		Present: map[string]bool{cgroupV2Marker: true},
		Outputs: map[string]string{
			"glibc": "glibc 2.41", "uname": "n1 6.12.0 aarch64", "fqdn": "n1.example", "memory": "3900", "cpus": "2",
			"addresses": "1: lo    inet 127.0.0.1/8 scope host lo\n2: eth0    inet 10.0.0.1/24 brd 10.0.0.255 scope global eth0\n" +
				"2: eth0    inet6 fd00::1/64 scope global\n2: eth0    inet6 fe80::1/64 scope link\n" +
				"3: tun0    inet 10.8.0.2 peer 10.8.0.1/32 scope global tun0",
			"route4": "203.0.113.1 via 10.0.0.254 dev eth0 src 10.0.0.1 uid 0\n    cache",
			"route6": "2001:db8:ffff::1 from :: via fe80::2 dev eth0 src fe80::1 metric 1024",
		},
	}), &spec.Facts{
		NodeName: "n1", Kernel: "6.12.0", Machine: "aarch64", FQDN: "n1.example", MemoryMB: 3900, CPUs: 2,
		Glibc:     spec.Version{Major: 2, Minor: 41},
		OSRelease: map[string]string{"ID": "debian", "VERSION_ID": "13"}, DefaultV4: address("eth0", "10.0.0.1"),
		Addresses: []spec.Address{
			address("lo", "127.0.0.1"), address("eth0", "10.0.0.1"), address("eth0", "fd00::1"), address("tun0", "10.8.0.2"),
		},
	})
	expect(t, parseFacts(Snapshot{}), &spec.Facts{OSRelease: map[string]string{}, CgroupV1: true})
}

func TestProcessesLeaveOutWrappersAndZombies(t *testing.T) {
	s := Snapshot{Outputs: map[string]string{"processes etcd": "" +
		"\x027\x01/usr/local/bin/etcd\x00--name\x00a b\x00\x01ETCD_A=1\x00B=x\ny\x00" +
		"\x028\x01/bin/bash\x00/usr/local/bin/etcd\x00\x01ETCD_A=2\x00" +
		"\x029\x01\x01"}}
	expect(t, s.Processes("etcd"), []Process{{"7", []string{"--name", "a b"}, []string{"ETCD_A=1", "B=x\ny"}}})
}

func TestListens(t *testing.T) {
	s := Snapshot{Outputs: map[string]string{"listeners": "0: 0100007F:094B 00000000:0000 0A 00000000:00000000\n" +
		"   1: 00000000000000000000000000000000:FFFF 00000000000000000000000000000000:0000 0A 00000000:00000000"}}
	expect(t, []bool{s.Listens(2379), s.Listens(65535), s.Listens(2380), Snapshot{}.Listens(2379)}, []bool{true, true, false, false})
}

func TestLastLinesKeepTheCauseAboveAUsageText(t *testing.T) {
	log := "starting\nflag provided but not defined: -x\n" + strings.Repeat("usage\n", 20)
	expect(t, lastLines(log+strings.Repeat("x", 600)),
		"    flag provided but not defined: -x\n    usage\n    usage\n    usage\n    usage\n    "+strings.Repeat("x", 500))
}

func TestDiffShowsChangesAndNoSecret(t *testing.T) {
	s := Snapshot{Files: map[string][]byte{"/same": []byte("a\n"), "/env": []byte("a\n"), "/key": []byte("old secret\n")}}
	expect(t, s.Diff(
		File{Path: "/same", Content: []byte("a\n")},
		File{Path: "/env", Content: []byte("b\n")},
		File{Path: "/key", Content: []byte("new secret\n"), Secret: true},
	), "--- /env\n+++ /env\n@@ -1 +1 @@\n-a\n+b\n+++ /key (not shown)\n")
}
