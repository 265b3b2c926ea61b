// Package certs plans etcd's certificate files: what belongs where, what is missing or wrong, and the rotation of the CA.
package certs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// leaf is a certificate that the cluster needs.
type leaf struct {
	commonName string
	// required are the names that it must have; a new one gets the optional ones too.
	required, optional []string
	// copies starts with that of the host which uses the certificate.
	copies []trust.Files
}

// layout is where certificates belong.
type layout struct {
	leaves []*leaf
	// cas has every CA file. Key is empty where only the certificate belongs.
	cas []trust.Files
}

func on(h *host.Host, pair spec.Pair) []trust.Files { return []trust.Files{{Host: h, Pair: pair}} }

// layOut follows Kubespray, or kubeadm, in what goes where.
func layOut(want *spec.Cluster, observed *state.Etcd, members []*spec.Member, clients spec.EtcdClients) layout {
	var l layout
	var memberHosts, apiHosts, workers []*host.Host
	for _, h := range observed.Hosts {
		wanted := want.Hosts[h.Name]
		if slices.ContainsFunc(members, func(m *spec.Member) bool { return m.Host == wanted }) {
			memberHosts = append(memberHosts, h)
		}
		switch k := want.Kubernetes; {
		case k == nil || wanted == nil:
		case slices.Contains(k.ControlPlane, wanted):
			apiHosts = append(apiHosts, h)
		case want.PKI.Workers && slices.Contains(k.Workers, h.Name):
			workers = append(workers, h)
		}
	}
	for _, h := range memberHosts {
		l.addMember(h, want, observed.On(h), memberHosts)
	}
	for _, h := range apiHosts {
		// kubeadm's ConfigMap names one control plane's files for all of them, so each has every pair.
		l.addClient(h, want.Hosts[h.Name], slices.Concat(memberHosts, apiHosts))
	}
	for _, h := range workers {
		l.addClient(h, want.Hosts[h.Name], nil)
	}
	l.dropRepeats()
	for _, h := range apiHosts {
		if inUse := clients.Files[h.Name]; inUse.CA != "" {
			l.cas = append(l.cas, on(h, spec.Pair{Cert: inUse.CA})...)
			l.leaves = append(l.leaves, &leaf{commonName: "etcd-node-" + shortName(h.Name), copies: on(h, inUse.Client)})
		}
	}
	l.dropRepeats()
	return l
}

// liveMembers lists the wanted members that exist.
func liveMembers(want *spec.Cluster, observed *state.Etcd) []*spec.Member {
	return slices.DeleteFunc(slices.Clone(want.Main().Members), func(m *spec.Member) bool {
		return !observed.Main().On(m.Host.Name).IsLive()
	})
}

func shortName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}

func (l *layout) addMember(h *host.Host, want *spec.Cluster, instances []*instance.State, peers []*host.Host) {
	wanted := want.Hosts[h.Name]
	l.cas = append(l.cas, on(h, wanted.Certs.CA)...)
	required, optional := memberNames(h, want, instances)
	if wanted.Type == spec.TypeKubeadm {
		l.leaves = append(l.leaves,
			&leaf{wanted.Node.Name, required, optional, on(h, wanted.Certs.Server)},
			&leaf{wanted.Node.Name, required, optional, on(h, wanted.Certs.Peer)},
			&leaf{commonName: "kube-etcd-healthcheck-client", copies: on(h, wanted.Certs.Admin)})
		return
	}
	l.leaves = append(l.leaves,
		&leaf{"etcd-member-" + shortName(h.Name), required, optional, spread(h, wanted.Certs.Server, peers)},
		&leaf{commonName: "etcd-admin-" + shortName(h.Name), copies: spread(h, wanted.Certs.Admin, peers)})
}

func (l *layout) addClient(h *host.Host, wanted *spec.Host, others []*host.Host) {
	l.cas = append(l.cas, on(h, spec.Pair{Cert: wanted.Certs.ClientCA})...)
	if wanted.Type == spec.TypeKubeadm {
		l.leaves = append(l.leaves, &leaf{commonName: "kube-apiserver-etcd-client", copies: on(h, wanted.Certs.Client)})
		return
	}
	l.leaves = append(l.leaves, &leaf{commonName: "etcd-node-" + shortName(h.Name), copies: spread(h, wanted.Certs.Client, others)})
}

// spread gives a pair the same file names on other hosts, in their own directories.
func spread(owner *host.Host, pair spec.Pair, others []*host.Host) []trust.Files {
	copies := on(owner, pair)
	for _, h := range others {
		move := func(file string) string { return h.Paths.EtcdCerts + "/" + path.Base(file) }
		if h != owner && h.Reachable() {
			copies = append(copies, on(h, spec.Pair{Cert: move(pair.Cert), Key: move(pair.Key)})...)
		}
	}
	return copies
}

// location is a file on a host.
type location struct{ host, path string }

// dropRepeats gives every file one leaf. An owner's claim beats a copy.
func (l *layout) dropRepeats() {
	taken := map[location]bool{}
	isRepeat := func(f trust.Files) bool {
		at := location{f.Host.Name, f.Cert}
		wasTaken := taken[at]
		taken[at] = true
		return wasTaken
	}
	l.cas = slices.DeleteFunc(l.cas, isRepeat)
	l.leaves = slices.DeleteFunc(l.leaves, func(lf *leaf) bool { return isRepeat(lf.copies[0]) })
	for _, lf := range l.leaves {
		lf.copies = append(lf.copies[:1], slices.DeleteFunc(lf.copies[1:], isRepeat)...)
	}
}

// memberNames lists the names of a member's certificate, which serves both clusters of its host.
func memberNames(h *host.Host, want *spec.Cluster, instances []*instance.State) (required, optional []string) {
	wanted := want.Hosts[h.Name]
	required = slices.Clone(wanted.AskedNames)
	for _, etcd := range want.Etcd {
		required = append(required, spec.Hostnames(etcd.Member(h.Name).Settings)...)
	}
	optional = slices.Concat([]string{h.Name, "localhost", "127.0.0.1", "::1"}, wanted.Addresses, wanted.AltNames)
	if wanted.Node != nil {
		optional = append(optional, wanted.Node.Name, cmp.Or(wanted.Node.APIAddress, "localhost"))
	}
	// The old URLs are in use until the member restarts.
	for _, s := range instances {
		optional = append(optional, spec.Hostnames(s.Settings())...)
	}
	return slices.Compact(slices.Sorted(slices.Values(required))), append(optional, h.Facts.Sources(wanted.Addresses)...)
}
