package etcd

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Certificate is one copy of a certificate on one host.
type Certificate struct {
	Host    string    `json:"host"`
	File    string    `json:"file"`
	Subject string    `json:"subject"`
	Expires time.Time `json:"expires"`
	CA      bool      `json:"ca"`
	// InUse is false for a file that nothing in the inventory needs, such as a departed member's.
	InUse       bool     `json:"in_use"`
	MissingSANs []string `json:"missing_sans"`
	// OtherCA marks a leaf that the cluster does not trust.
	OtherCA bool `json:"other_ca"`
}

// Certificates lists every copy in the hosts' certificate directories.
func (s *State) Certificates(want *spec.Cluster, clients Clients) []Certificate {
	members := slices.DeleteFunc(slices.Clone(want.Main().Members), func(m *spec.Member) bool { return !s.main().site(m.Host.Name).isLive() })
	l := s.layOut(want, members, clients)
	required := map[[2]string][]string{}
	for _, ca := range l.cas {
		required[[2]string{ca.host.Name, ca.files.Cert}] = nil
	}
	for _, lf := range l.leaves {
		for _, at := range lf.places {
			required[[2]string{at.host.Name, at.files.Cert}] = lf.required
		}
	}
	all := []Certificate{}
	for _, h := range s.hosts {
		wanted := want.Hosts[h.Name]
		for _, file := range slices.Sorted(maps.Keys(h.Files)) {
			names, inUse := required[[2]string{h.Name, file}]
			chain := pki.Certificates(h.Files[file])
			// What is listed as not in use may get deleted, so a file that holds a key too never is.
			isSpare := wanted != nil && path.Dir(file) == wanted.Certs.Dir && !strings.Contains(file, ".aside-") && !h.HoldsKey(file)
			if len(chain) == 0 || !inUse && !isSpare {
				continue
			}
			cert := chain[0]
			all = append(all, Certificate{
				Host: h.Name, File: file, Subject: cert.Subject.CommonName, Expires: cert.NotAfter, CA: cert.IsCA, InUse: inUse,
				MissingSANs: append([]string{}, pki.MissingNames(cert, names)...), OtherCA: !cert.IsCA && !pki.SignedBy(chain, s.trust.all()),
			})
		}
	}
	slices.SortStableFunc(all, func(a, b Certificate) int { return cmp.Compare(a.Host, b.Host) })
	return all
}

// IsRotating reports whether a rotation of the CA has begun and not ended.
func (s *State) IsRotating() bool { return s.trust.next != nil }

// Exists reports whether any host in reach is a member, or has data.
func (s *State) Exists() bool { return slices.ContainsFunc(s.clusters, (*cluster).exists) }
