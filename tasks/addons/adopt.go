package addons

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// foreignFlannel lists the DaemonSets of a flannel that somebody else has installed. Kubespray has one for each architecture.
func (s *State) foreignFlannel() []kubeapi.Workload {
	return slices.DeleteFunc(slices.Clone(s.daemonSets), func(d kubeapi.Workload) bool {
		containers := d.Spec.Template.Spec.Containers
		isFlannel := len(containers) > 0 && path.Base(artifact.ParseImage(containers[0].Image).Repository) == spec.Flannel
		return !isFlannel || d.Metadata.IsOurs() && s.network.variables != nil
	})
}

// PlanAdoption makes another's CoreDNS and flannel ours, as they are. What they do not have of the inventory is a change for apply,
// which then puts our own objects in their place.
func PlanAdoption(k *spec.Kubernetes, observed *State, api *kubeapi.Client, isSet managed.IsSet) managed.Result {
	a := &adoption{State: observed, api: api, isSet: func(variable string) bool { return isSet(k.ControlPlane[0].Name, variable) }}
	if all := observed.foreignFlannel(); len(all) > 0 && k.Network != nil && k.Network.Plugin == spec.Flannel {
		a.planFlannel(k.Network, all)
	} else if foreign := observed.foreignNetwork(); foreign != "" && k.Network != nil {
		a.Notef("the pod network stays with whoever has installed %s", foreign)
	}
	if k.DNS != nil && observed.foreignDNS(k.DNS) != "" {
		a.planDNS(k.DNS)
	}
	return a.Result
}

type adoption struct {
	*State
	managed.Result
	api   *kubeapi.Client
	isSet func(variable string) bool
}

// take writes the record first, so that an object which is ours always has one.
func (a *adoption) take(id, title, name string, has, wanted map[string]string, stubs ...[]byte) {
	i := &installation{api: a.api, name: name, variables: has}
	mark := kubeapi.Retry(func(ctx context.Context) error { return a.api.Apply(ctx, bytes.Join(stubs, []byte("---\n"))) })
	a.Plan.Add(a.api.Host.Task(id, "mark "+title+" as etcdspray's", i.apply, finish(a.api, name), mark))
	changed := record{variables: has}.changed(wanted)
	a.Differences = append(a.Differences, spec.Difference{Host: a.api.Host.Name, What: title, Variables: changed})
	a.Notef("the first change to %s replaces its objects with etcdspray's own, and drops what has been added to them", title)
}

func (a *adoption) planFlannel(n *spec.Network, daemonSets []kubeapi.Workload) {
	var config flannelConfig
	_ = json.Unmarshal([]byte(a.flannelConfig), &config)
	c := daemonSets[0].Spec.Template.Spec.Containers[0]
	image, flags := artifact.ParseImage(c.Image), host.Process{Args: slices.Concat(c.Command, c.Args)}
	has := maps.Clone(n.Variables)
	for variable, value := range map[string]string{
		"flannel_backend_type": config.Backend.Type, "flannel_vxlan_direct_routing": strconv.FormatBool(config.Backend.DirectRouting),
		"flannel_vxlan_vni":  strconv.Itoa(cmp.Or(config.Backend.VNI, 1)),
		"flannel_vxlan_port": strconv.Itoa(cmp.Or(config.Backend.Port, 8472)),
		"flannel_interface":  flags.Flag("iface"), "flannel_interface_regexp": flags.Flag("iface-regex"),
	} {
		if has[variable] != value {
			a.Notef("flannel stays with whoever has installed it, since it has %q for %s; set that, and adopt again", value, variable)
			return
		}
	}
	if a.isSet("flannel_version") || a.isSet("flannel_image_tag") {
		has["flannel_image_tag"], has["flannel_version"] = image.Tag, strings.TrimPrefix(image.Tag, "v")
	}
	if image.Tag == n.Variables["flannel_image_tag"] {
		has["flannel_version"] = n.Variables["flannel_version"]
	}
	var stubs [][]byte
	for _, d := range daemonSets {
		stubs = append(stubs, stub("apps/v1", "DaemonSet", d.Metadata))
	}
	a.take("network.adopt", spec.Flannel, networkRecord, has, n.Variables, stubs...)
}

func (a *adoption) planDNS(d *spec.DNS) {
	i := slices.IndexFunc(a.deployments, func(w kubeapi.Workload) bool { return w.Metadata.Name == "coredns" })
	j := slices.IndexFunc(a.services, func(s kubeapi.Service) bool { return s.Spec.ClusterIP == d.Address && isDNS(s.Metadata) })
	if i < 0 || j < 0 || a.corefile.Metadata.Name == "" {
		a.Notef("the cluster's DNS stays with whoever has installed %s", a.foreignDNS(d))
		return
	}
	// Nothing tells whether a Corefile means what a variable says, so all that the inventory sets counts as a change, but the image.
	has := maps.Clone(d.Variables)
	image := artifact.ParseImage(a.deployments[i].Spec.Template.Spec.Containers[0].Image)
	maps.DeleteFunc(has, func(name, _ string) bool {
		isInImage := image.Name() == d.Image.Name() && (name == "coredns_version" || strings.HasPrefix(name, "coredns_image"))
		return a.isSet(name) && !saysOnlyThatDNSRuns(name) && !isInImage
	})
	a.take("dns.adopt", "CoreDNS", dnsRecord, has, d.Variables, stub("v1", "ConfigMap", a.corefile.Metadata),
		stub("v1", "Service", a.services[j].Metadata), stub("apps/v1", "Deployment", a.deployments[i].Metadata))
}
