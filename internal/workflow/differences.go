package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Difference is one setting of Kubernetes that some hosts do not have as the inventory says.
type Difference struct {
	Hosts []string `json:"hosts"`
	// Variables is empty for a setting that has been taken out of the inventory.
	Variables []string `json:"variables"`
	Setting   string   `json:"setting"`
	// Fix is the command that applies it, or says why none does.
	Fix string `json:"fix"`

	why, remedy string
}

func (r *round) differences() []spec.Difference {
	all := slices.Concat(r.addonChange.Differences, r.settings.differences)
	if r.want.Kubernetes != nil && (r.ControlPlane || r.Nodes) && !r.isTargeted() {
		all = append(all, r.want.Kubernetes.Kept...)
	}
	return all
}

const whyForeign = "another tool built this cluster, and `etcdspray adopt` has not taken it over"

// group joins the hosts that differ alike. What no plan applies counts only if the inventory asks for it.
func (r *round) group(differences []spec.Difference) []Difference {
	var all []Difference
	index := map[string]int{}
	for _, d := range differences {
		set := slices.DeleteFunc(spec.Unique(d.Variables), func(name string) bool { return !r.source.IsSet(d.Host, name) })
		if r.controlPlane.IsForeign() && !r.adopts {
			d.Why, d.Remedy = whyForeign, ""
		}
		if len(set) == 0 && (d.Why != "" || d.Remedy != "" || r.adopts) {
			continue
		}
		key := strings.Join(append([]string{d.What, d.Why}, set...), "\n")
		if _, seen := index[key]; !seen {
			index[key] = len(all)
			fix := cmp.Or(d.Remedy, map[string]string{"": "etcdspray apply", spec.WhyUpgrade: "etcdspray upgrade"}[d.Why], d.Why)
			all = append(all, Difference{Variables: append([]string{}, set...), Setting: d.What, Fix: fix, why: d.Why, remedy: d.Remedy})
		}
		if hosts := &all[index[key]].Hosts; len(*hosts) == 0 || (*hosts)[len(*hosts)-1] != d.Host {
			*hosts = append(*hosts, d.Host)
		}
	}
	return all
}

// IsProblem is false for what stays as it is whatever command is run.
func (d Difference) IsProblem() bool { return d.why == "" || d.why == spec.WhyUpgrade }

func (d Difference) hostList() string {
	const shown = 10
	if more := len(d.Hosts) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(d.Hosts[:shown], ", "), more)
	}
	return strings.Join(d.Hosts, ", ")
}

func (d Difference) String() string {
	return fmt.Sprintf("on %s, %s differs from %s", d.hostList(), cmp.Or(strings.Join(d.Variables, " or "), "the inventory"), d.Setting)
}

// describeUnapplied names each variable of Kubernetes that the inventory sets, and that the cluster does not get.
func (r *round) describeUnapplied() []string {
	var messages []string
	for _, d := range r.group(r.differences()) {
		if d.why != "" || d.remedy != "" {
			messages = append(messages, fmt.Sprintf("%s is not applied, since %s; what differs on %s is %s",
				strings.Join(d.Variables, " or "), cmp.Or(d.why, "it cannot change on a running cluster"), d.hostList(), d.Setting))
		}
	}
	return messages
}
