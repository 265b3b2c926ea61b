package workflow

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

const fixStrayManifest = "move it out of that folder"

// strayManifests names the files that the kubelet may run in the place of ours, such as a copy that someone kept.
func (s *Session) strayManifests() []string {
	var strays []string
	for _, h := range s.hosts {
		for _, name := range []string{spec.MainService.Name, spec.EventsService.Name, "kube-apiserver"} {
			for _, file := range (host.Pod{Host: h, Name: name}).Duplicates() {
				if h.InScope {
					strays = append(strays, fmt.Sprintf("%s: %s defines the pod %s too, and the kubelet may run it whatever its name", h.Name, file, name))
				}
			}
		}
	}
	return strays
}

// unappliedSettings names each variable of Kubernetes that the inventory sets, and that the running cluster does not have.
func (s *Session) unappliedSettings(v *view) []string {
	type setting struct{ variables, what string }
	var order []setting
	hosts := map[setting][]string{}
	for _, d := range v.controlPlane.Differences(v.want, s.hosts) {
		set := slices.DeleteFunc(d.Variables, func(name string) bool { return len(s.Source.Inventory().DefinitionsOf(d.Host, name)) == 0 })
		key := setting{strings.Join(set, " or "), d.What}
		if len(set) > 0 && hosts[key] == nil {
			order = append(order, key)
		}
		hosts[key] = append(hosts[key], d.Host)
	}
	messages := make([]string, len(order))
	for i, key := range order {
		messages[i] = fmt.Sprintf("%s is not applied, since etcdspray does not change Kubernetes' settings on a running node; what differs on %s is %s",
			key.variables, strings.Join(slices.Compact(hosts[key]), ", "), key.what)
	}
	return messages
}

// distinctWorkers picks a worker for each set of kubelet settings that no control plane has.
// One that is like a host which is looked at anyway would tell nothing new, and need not be contacted.
func (s *Session) distinctWorkers(workers []string) []string {
	offline, found := s.Source.Build(workers...)
	if found.Err() != nil {
		return nil
	}
	var picked []string
	known := slices.Clone(s.Source.Roles().ControlPlane)
	for _, name := range workers {
		n := offline.Hosts[name].Node
		if !slices.ContainsFunc(known, func(other string) bool {
			o := offline.Hosts[other].Node
			return reflect.DeepEqual(n.Kubelet, o.Kubelet) && reflect.DeepEqual(n.Containerd, o.Containerd)
		}) {
			picked, known = append(picked, name), append(known, name)
		}
	}
	return picked
}
