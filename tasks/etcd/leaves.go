package etcd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// place is a pair of files on a host.
type place struct {
	host  *host.Host
	files spec.Pair
}

// leaf is a certificate that the cluster needs.
type leaf struct {
	commonName string
	// required are the names that it must have; a new one gets the optional ones too.
	required, optional []string
	// places starts with that of the host which uses the certificate.
	places []place
}

// layout is where certificates belong.
type layout struct {
	leaves []*leaf
	// cas has a place for every CA file. Key is empty where only the certificate belongs.
	cas []place
}

// layOut follows Kubespray, or kubeadm, in what goes where.
func (s *State) layOut(want *spec.Cluster, members []*spec.Member, clients Clients) layout {
	var l layout
	var memberHosts, apiHosts, workers []*host.Host
	for _, h := range s.hosts {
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
		l.addMember(h, want, s.sitesOn(h), memberHosts)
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
		if ca, pair := clients.Files(h.Name); ca != "" {
			l.cas = append(l.cas, place{h, spec.Pair{Cert: ca}})
			l.leaves = append(l.leaves, &leaf{commonName: "etcd-node-" + shortName(h.Name), places: []place{{h, pair}}})
		}
	}
	l.dropRepeats()
	return l
}

func shortName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}

func (l *layout) addMember(h *host.Host, want *spec.Cluster, sites []*site, peers []*host.Host) {
	wanted := want.Hosts[h.Name]
	certs := wanted.Certs
	l.cas = append(l.cas, place{h, certs.CA})
	required, optional := memberNames(h, want, sites)
	if wanted.Type == spec.TypeKubeadm {
		l.leaves = append(l.leaves,
			&leaf{wanted.Node.Name, required, optional, []place{{h, certs.Server}}},
			&leaf{wanted.Node.Name, required, optional, []place{{h, certs.Peer}}},
			&leaf{commonName: "kube-etcd-healthcheck-client", places: []place{{h, certs.Admin}}})
		return
	}
	l.leaves = append(l.leaves,
		&leaf{"etcd-member-" + shortName(h.Name), required, optional, spread(h, certs.Server, peers)},
		&leaf{commonName: "etcd-admin-" + shortName(h.Name), places: spread(h, certs.Admin, peers)})
}

func (l *layout) addClient(h *host.Host, wanted *spec.Host, holders []*host.Host) {
	l.cas = append(l.cas, place{h, spec.Pair{Cert: wanted.Certs.ClientCA}})
	client := &leaf{commonName: "etcd-node-" + shortName(h.Name), places: spread(h, wanted.Certs.Client, holders)}
	if wanted.Type == spec.TypeKubeadm {
		client = &leaf{commonName: "kube-apiserver-etcd-client", places: client.places[:1]}
	}
	l.leaves = append(l.leaves, client)
}

// spread gives a pair the same file names on other hosts, in their own directories.
func spread(owner *host.Host, files spec.Pair, holders []*host.Host) []place {
	places := []place{{owner, files}}
	for _, h := range holders {
		move := func(file string) string { return h.Paths.EtcdCerts + file[strings.LastIndex(file, "/"):] }
		if h != owner && h.Reachable() {
			places = append(places, place{h, spec.Pair{Cert: move(files.Cert), Key: move(files.Key)}})
		}
	}
	return places
}

// dropRepeats gives every file one leaf. An owner's claim beats a copy.
func (l *layout) dropRepeats() {
	taken := map[[2]string]bool{}
	isRepeat := func(p place) bool {
		key := [2]string{p.host.Name, p.files.Cert}
		defer func() { taken[key] = true }()
		return taken[key]
	}
	l.cas = slices.DeleteFunc(l.cas, isRepeat)
	l.leaves = slices.DeleteFunc(l.leaves, func(lf *leaf) bool { return isRepeat(lf.places[0]) })
	for _, lf := range l.leaves {
		lf.places = append(lf.places[:1], slices.DeleteFunc(lf.places[1:], isRepeat)...)
	}
}

// memberNames lists the names of a member's certificate, which serves both clusters of its host.
func memberNames(h *host.Host, want *spec.Cluster, sites []*site) (required, optional []string) {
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
	for _, s := range sites {
		optional = append(optional, spec.Hostnames(s.settings())...)
	}
	return slices.Compact(slices.Sorted(slices.Values(required))), append(optional, h.Facts.Sources(wanted.Addresses)...)
}
