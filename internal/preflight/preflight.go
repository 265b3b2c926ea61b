// Package preflight finds what would keep a cluster from running on some hosts. It leaves nothing behind on them.
package preflight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Host is one to check, and what is yet to come on it.
type Host struct {
	*host.Host
	Want *spec.Host
	// Members are those that the inventory puts on it, and Ports all that the cluster opens there.
	Members []*spec.Member
	Ports   []spec.Port

	IsControlPlane, IsNode                bool
	GetsMember, GetsKubelet, JoinsCluster bool
	// KeepsContainerd holds where the kubelet will use a containerd that somebody else has configured.
	KeepsContainerd bool
}

// IsNew reports whether anything is to be created on the host.
func (h *Host) IsNew() bool { return h.GetsMember || h.GetsKubelet || h.JoinsCluster }

// WithoutKubelet is the host as a run sees it that only gives it a member.
func (h Host) WithoutKubelet() *Host {
	h.Want = new(*h.Want)
	h.Want.Node, h.IsNode, h.IsControlPlane, h.KeepsContainerd = nil, false, false, false
	return &h
}

// Severity is error or warning.
type Severity string

// An Error keeps the cluster from running as it should, and a Warning may.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one thing that is wrong on some hosts, or between them.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Hosts    []string `json:"hosts"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s; %s", Names(f.Hosts), f.Message, f.Fix) }

// Names lists the first few hosts.
func Names(hosts []string) string {
	const shown = 10
	if len(hosts) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(hosts[:shown], ", "), len(hosts)-shown)
	}
	return strings.Join(hosts, ", ")
}

// Findings are in the order in which they were found.
type Findings []Finding

// Merged has each finding once, with all hosts that share it, and the errors first.
func (all Findings) Merged() Findings {
	merged, places := Findings{}, map[[3]string]int{}
	for _, f := range slices.Concat(all.Of(Error), all.Of(Warning)) {
		key := [3]string{f.ID, f.Message, f.Fix}
		if i, seen := places[key]; seen {
			merged[i].Hosts = spec.Unique(merged[i].Hosts, f.Hosts)
		} else {
			places[key], merged = len(merged), append(merged, f)
		}
	}
	return merged
}

// Of keeps those of one severity.
func (all Findings) Of(severity Severity) Findings {
	return slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return f.Severity != severity })
}

// check gathers the findings of one host.
type check struct {
	*Host
	cluster *spec.Cluster
	found   Findings
}

func (c *check) add(severity Severity, id, message, fix string) {
	c.found = append(c.found, Finding{id, severity, []string{c.Name}, message, fix})
}

// addUnlessIgnored is for what kubeadm refuses, unless the inventory has it pass over that check.
func (c *check) addUnlessIgnored(kubeadmCheck, id, message, fix string) {
	if !c.Want.Node.Ignores(kubeadmCheck) {
		c.add(Error, id, message, fix+", or add "+kubeadmCheck+" to kubeadm_ignore_preflight_errors")
	}
}

// Query asks a host for what [Check] needs.
func Query(h *Host) host.Query {
	q := host.Query{Scripts: host.Scripts{}, Probes: host.PortQuery().Probes}
	askPlaces(h, &q)
	askSystem(h, &q)
	askContainerd(h, &q)
	return q
}

// Check judges a host by its answer to [Query].
func Check(cluster *spec.Cluster, h *Host) Findings {
	c := &check{Host: h, cluster: cluster}
	c.checkSystem()
	c.checkPlaces()
	c.checkPortsAreFree()
	c.checkContainerd()
	return c.found
}
