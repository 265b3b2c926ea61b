package certs

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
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

// List finds every copy in the hosts' certificate directories.
func List(want *spec.Cluster, observed *state.Etcd, clients spec.EtcdClients) []Certificate {
	required := layOut(want, observed, liveMembers(want, observed), clients).requiredNames()
	all := []Certificate{}
	for _, h := range observed.Hosts {
		wanted := want.Hosts[h.Name]
		for _, file := range slices.Sorted(maps.Keys(h.Files)) {
			names, inUse := required[location{h.Name, file}]
			chain := pki.Certificates(h.Files[file])
			// What is listed as not in use may get deleted, so a file that holds a key too never is.
			isSpare := wanted != nil && path.Dir(file) == wanted.Certs.Dir && !strings.Contains(file, ".aside-") && !h.HoldsKey(file)
			if len(chain) == 0 || !inUse && !isSpare {
				continue
			}
			cert := chain[0]
			all = append(all, Certificate{
				Host: h.Name, File: file, Subject: cert.Subject.CommonName, Expires: cert.NotAfter, CA: cert.IsCA, InUse: inUse,
				MissingSANs: append([]string{}, pki.MissingNames(cert, names)...),
				OtherCA:     !cert.IsCA && !pki.SignedBy(chain, observed.Trust.All()),
			})
		}
	}
	slices.SortStableFunc(all, func(a, b Certificate) int { return cmp.Compare(a.Host, b.Host) })
	return all
}

// requiredNames has an entry for every certificate in use.
func (l layout) requiredNames() map[location][]string {
	required := map[location][]string{}
	for _, ca := range l.cas {
		required[location{ca.Host.Name, ca.Cert}] = nil
	}
	for _, lf := range l.leaves {
		for _, at := range lf.copies {
			required[location{at.Host.Name, at.Cert}] = lf.required
		}
	}
	return required
}

// Paths lists where a host has etcd's certificates, in the layout of any type that it has run.
func Paths(h *host.Host, want *spec.Host) []string {
	var all []string
	for _, paths := range []spec.Paths{h.Paths, want.Paths} {
		kubeadm := paths.Certs(spec.TypeKubeadm, h.Name)
		all = append(all, paths.EtcdCerts, kubeadm.Dir, kubeadm.Client.Cert, kubeadm.Client.Key)
	}
	return slices.DeleteFunc(all, func(path string) bool { return !h.Exists(path) })
}

// MoveAsideTask takes the certificates at some Paths out of use, and deletes markers.
func MoveAsideTask(h *host.Host, stamp string, paths, markers []string) tasks.Task {
	return h.Task("etcd.remove-certificates", "move etcd's certificates aside",
		h.Run(script.MoveAside(stamp, paths...), script.Remove(markers...)))
}
