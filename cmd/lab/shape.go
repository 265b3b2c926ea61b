package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// shape holds the flags that describe a lab.
type shape struct {
	hosts    int
	flavours []string
	lab.Options
}

func (s *shape) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&s.hosts, "hosts", "n", 3, "number of hosts")
	flags.StringSliceVar(&s.flavours, "flavour", []string{"bare"},
		"bare, docker, kubernetes or python, joined by +; a list is per host, and its last item repeats")
	flags.StringSliceVar(&s.Etcd, "etcd", nil,
		"etcd releases to serve, of "+strings.Join(lab.EtcdVersions(), ", ")+" (default "+lab.DefaultEtcd+")")
	flags.StringSliceVar(&s.Kubernetes, "kubernetes", nil,
		"Kubernetes releases to serve, of "+strings.Join(lab.KubernetesVersions(), ", ")+" (default "+lab.DefaultKubernetes+")")
	flags.BoolVar(&s.EtcdOnly, "etcd-only", false, "serve no Kubernetes, which shortens the first build")
}

func (s *shape) options(cmd *cobra.Command) (lab.Options, error) {
	count := s.hosts
	options := s.Options
	if !cmd.Flags().Changed("hosts") {
		count = max(count, len(s.flavours))
	}
	if count < 1 || count > lab.MaxHosts {
		return options, fmt.Errorf("--hosts is %d: use 1 to %d", count, lab.MaxHosts)
	}
	if len(s.flavours) == 0 || len(s.flavours) > count {
		return options, fmt.Errorf("--flavour has %d items for %d hosts", len(s.flavours), count)
	}
	for i := range count {
		flavour, err := lab.ParseFlavour(s.flavours[min(i, len(s.flavours)-1)])
		if err != nil {
			return options, err
		}
		options.Hosts = append(options.Hosts, flavour)
	}
	return options, nil
}
