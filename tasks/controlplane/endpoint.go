package controlplane

import (
	"errors"
	"net"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/tasks"
)

// Without a load balancer of the user's, kubeadm knows the cluster by the address of one control plane. Joins use it, and so do
// the nodes of a cluster without local load balancers.

func (s *State) isReadyAt(endpoint string) bool {
	return slices.ContainsFunc(s.established(), func(s *server) bool {
		return s.ready && endpoint == s.advertised()
	})
}

// Endpoint is the address by which kubeadm knows the cluster, or "".
func (s *State) Endpoint() string { return endpointIn(s.clusterConfig) }

// PlanEndpoint has kubeadm know the cluster by the address of a ready control plane, which it also gives.
func PlanEndpoint(observed *State) (tasks.Plan, string, error) {
	api := observed.API()
	if api == nil {
		return nil, "", errors.New("no API server is ready")
	}
	via := observed.serverOn(api.Host)
	plan, err := observed.planEndpoint(via)
	return plan, via.advertised(), err
}

func (s *server) advertised() string {
	return net.JoinHostPort(s.manifest.flag("advertise-address"), s.manifest.flag("secure-port"))
}

// planEndpoint changes the kubeadm-config ConfigMap last, since that is what the next run goes by.
func (s *State) planEndpoint(via *server) (tasks.Plan, error) {
	endpoint := via.advertised()
	edit := inClusterConfig(func(root *yaml.Node) bool { return setField(root, "controlPlaneEndpoint", endpoint) })
	var files []tasks.Task
	for _, server := range s.usable() {
		more, err := server.configFileTasks(edit)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	var plan tasks.Plan
	plan.Add(files...)
	plan.Add(via.host.Task("kubeadm.endpoint", "have joins go to "+endpoint,
		via.api.EditConfigMap(kubeapi.ConfigMapPath("kube-public", "cluster-info"), "kubeconfig", func(kubeconfig []byte) ([]byte, error) {
			return kubeapi.WithServer(kubeconfig, endpoint), nil
		}),
		via.api.EditConfigMap(configMapPath, clusterConfigKey, edit)))
	return plan, nil
}
