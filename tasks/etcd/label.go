package etcd

import (
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// labelFile holds etcdspray_cluster_label on the hosts of members.
const labelFile = spec.StateDir + "/cluster-label"

func labelOn(h *host.Host) string { return strings.TrimSpace(string(h.Files[labelFile])) }

// CheckLabel refuses hosts that carry another label than the inventory.
func (s *State) CheckLabel(want *spec.Cluster) error {
	for _, h := range s.hosts {
		if label := labelOn(h); label != "" && label != want.Label {
			return fmt.Errorf("%s belongs to the cluster labelled %s, and %s; use that cluster's inventory, "+
				"or delete %s on its hosts to change its label", h.Name, label, describeLabel(want), labelFile)
		}
	}
	return nil
}

func describeLabel(want *spec.Cluster) string {
	if want.Label == "" {
		return "this inventory sets no etcdspray_cluster_label"
	}
	return "this inventory's etcdspray_cluster_label is " + want.Label
}

func (p *planner) labelTasks(members []*spec.Member) []tasks.Task {
	var all []tasks.Task
	for _, m := range members {
		if h := p.state.main().site(m.Host.Name).host; h.Usable() && labelOn(h) != p.want.Label && p.want.Label != "" {
			file := host.File{Path: labelFile, Mode: 0o644, Content: []byte(p.want.Label + "\n")}
			all = append(all, h.WriteTask("label the host as one of "+p.want.Label, []host.File{file}))
		}
	}
	return all
}
