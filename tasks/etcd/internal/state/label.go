package state

import (
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// LabelFile holds etcdspray_cluster_label on the hosts of members.
const LabelFile = spec.StateDir + "/cluster-label"

// LabelOn is "" for a host without a label.
func LabelOn(h *host.Host) string { return strings.TrimSpace(string(h.Files[LabelFile])) }

// CheckLabel refuses hosts that carry another label than the inventory.
func (e *Etcd) CheckLabel(want *spec.Cluster) error {
	for _, h := range e.Hosts {
		if label := LabelOn(h); label != "" && label != want.Label {
			return fmt.Errorf("%s belongs to the cluster labelled %s, and %s; use that cluster's inventory, "+
				"or delete %s on its hosts to change its label", h.Name, label, DescribeLabel(want), LabelFile)
		}
	}
	return nil
}

// DescribeLabel is for an error about another label.
func DescribeLabel(want *spec.Cluster) string {
	if want.Label == "" {
		return "this inventory sets no etcdspray_cluster_label"
	}
	return "this inventory's etcdspray_cluster_label is " + want.Label
}
