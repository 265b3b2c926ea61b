package resolve

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// A node's name is a DNS subdomain. It is also the value of a label, which has at most 63 characters.
var nodeNamePattern = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

const maxNodeName = 63

// checkNodes covers every host with a kubelet, also the workers that this run does not resolve in full.
func (s *Source) checkNodes(c *spec.Cluster, res *results) {
	hosts := slices.DeleteFunc(s.roles.Core(), func(host string) bool { return c.Hosts[host].Node == nil })
	if c.Kubernetes != nil {
		hosts = spec.Unique(hosts, s.roles.Workers)
	}
	named := map[string]string{}
	for _, host := range hosts {
		r := s.reader(host, res)
		name := r.checkNodeName()
		if c.Kubernetes == nil || !r.inKubernetes() {
			continue
		}
		r.checkRepeatedFlags(c.Kubernetes.Version)
		// The rule duplicate-name reports these.
		isKubeadmMember := c.Type == spec.TypeKubeadm && c.Main().Member(host) != nil
		if first, taken := named[name]; taken && !isKubeadmMember {
			r.rejectNodeName(fmt.Sprintf("%s already has the node name %q; give each host its own kube_override_hostname", first, name))
		} else if name != "" {
			named[name] = host
		}
	}
}

// checkNodeName returns the node's name, or "" if it is wrong or only the host can tell it.
func (r reader) checkNodeName() string {
	asked, err := r.firstText("kube_override_hostname")
	switch {
	case err != nil && !r.isSet("kube_override_hostname"):
		asked = r.host
	case err != nil, asked == "" && r.observed.Facts[r.host] == nil:
		return ""
	}
	name := strings.ToLower(asked)
	if name == "" {
		name = r.nodeName()
	}
	if len(name) > maxNodeName || !nodeNamePattern.MatchString(name) {
		r.rejectNodeName(fmt.Sprintf("Kubernetes refuses the node name %q; set kube_override_hostname to at most %d letters, digits, "+
			"dashes and dots, with a letter or digit at each end", name, maxNodeName))
		return ""
	}
	return name
}

func (r reader) rejectNodeName(message string) {
	const name = "kube_override_hostname"
	f := rules.NewFinding("node-name", deprecations.Error, name, r.definition(r.host, name), message)
	if f.File == "" {
		at := r.inv.HostPosition(r.host)
		f.File, f.Line = at.File, at.Line
	}
	r.found.Add(f, r.host)
}

// checkRepeatedFlags refuses what kubeadm's configuration cannot hold before Kubernetes 1.31.
func (r reader) checkRepeatedFlags(version spec.Version) {
	if version.IsZero() || version.AtLeast(1, 31, 0) {
		return
	}
	flags := spec.JoinLists(r.kubeletFlags())
	for i, flag := range flags {
		if slices.ContainsFunc(flags[:i], func(earlier spec.Flag) bool { return earlier.Name == flag.Name }) {
			r.reject("kubelet_custom_flags", fmt.Sprintf("kubelet_custom_flags gives --%s two values, "+
				"and before Kubernetes 1.31 kubeadm can pass only one; remove one of them", flag.Name))
		}
	}
}
