package controlplane

import (
	"context"
	"net"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/tasks"
)

// Without a load balancer of the user's, kubeadm knows the cluster by the address of one control plane. Only joins use it.

func (s *State) isReadyAt(endpoint string) bool {
	return slices.ContainsFunc(s.established(), func(s *server) bool {
		return s.ready && endpoint == net.JoinHostPort(s.manifest.flag("advertise-address"), s.manifest.flag("secure-port"))
	})
}

var (
	serverLine   = regexp.MustCompile(`(?m)^( *server: ).*$`)
	endpointLine = regexp.MustCompile(`(?m)^(controlPlaneEndpoint: ).*$`)
)

// takeEndpointTask changes kubeadm-config last, since that is what the next run goes by.
func (s *server) takeEndpointTask(endpoint string) tasks.Task {
	return s.host.Task("kubeadm.endpoint", "have joins go to "+endpoint,
		s.replaceInConfigMap(kubeapi.ConfigMapPath("kube-public", "cluster-info"), "kubeconfig", serverLine, "https://"+endpoint),
		s.replaceInConfigMap(configMapPath, clusterConfigKey, endpointLine, strconv.Quote(endpoint)))
}

func (s *server) replaceInConfigMap(path, key string, line *regexp.Regexp, value string) tasks.Action {
	replace := func(ctx context.Context) error {
		m, err := kubeapi.Get[kubeapi.ConfigMap](ctx, s.api, path)
		if err != nil {
			return err
		}
		m.Data = map[string]string{key: line.ReplaceAllString(m.Data[key], "${1}"+value)}
		return kubeapi.Patch(ctx, s.api, path, m)
	}
	return func(ctx context.Context) error { return tasks.Until(ctx, time.Minute, replace) }
}
