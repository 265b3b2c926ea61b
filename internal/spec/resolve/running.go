package resolve

import (
	"path"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// running is this host's member of a service. It is zero if there is none.
func (s scope) running(service spec.Service) spec.RunningMember {
	return s.observed.Running.Members[service.Name][s.host]
}

// ports are those of the running member or, for a new member, of its peers.
func (s scope) ports(service spec.Service) spec.Ports {
	members := s.observed.Running.Members[service.Name]
	for _, host := range append([]string{s.host}, s.roles.Core()...) {
		_, client := spec.Listener(members[host].Settings, "listen-client-urls")
		_, peer := spec.Listener(members[host].Settings, "listen-peer-urls")
		if client != 0 && peer != 0 {
			return spec.Ports{Client: client, Peer: peer}
		}
	}
	return service.Ports
}

// runningValue is the running cluster's value for a variable, or nil.
func (s scope) runningValue(name string) any {
	all := s.observed.Running
	main := s.running(spec.MainService)
	switch name {
	case "etcd_deployment_type":
		if types := all.Types(); len(types) == 1 {
			return string(types[0])
		}
		return unlessEmpty(string(main.Type))
	case "etcd_events_cluster_enabled":
		if len(all.Members[spec.EventsService.Name]) > 0 {
			return true
		}
	case "etcd_data_dir":
		return unlessEmpty(main.Settings["data-dir"])
	case "etcd_events_data_dir":
		return unlessEmpty(s.running(spec.EventsService).Settings["data-dir"])
	case "etcd_cert_dir":
		if ca := main.Settings["trusted-ca-file"]; ca != "" && main.Type != spec.TypeKubeadm && !s.isSet("etcd_config_dir") {
			return path.Dir(ca)
		}
	case "kube_cert_dir":
		if ca := main.Settings["trusted-ca-file"]; ca != "" && main.Type == spec.TypeKubeadm {
			return path.Dir(path.Dir(ca))
		}
		return unlessEmpty(all.KubeCerts)
	case "kube_override_hostname":
		return unlessEmpty(all.NodeNames[s.host])
	case "kube_version":
		if !all.Kubernetes.IsZero() {
			return all.Kubernetes.String()
		}
	}
	return nil
}

func unlessEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
