package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// labFlags holds the flags that describe a lab.
type labFlags struct {
	hosts    int
	flavours []string
	lab.Options
}

func (f *labFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&f.hosts, "hosts", "n", 3, "number of hosts")
	flags.StringSliceVar(&f.flavours, "flavour", []string{"bare"},
		"bare, docker, kubernetes or python, joined by +; or vm or hardened; a list is per host, and its last item repeats")
	flags.StringSliceVar(&f.Etcd, "etcd", nil,
		"etcd releases to serve, of "+strings.Join(lab.EtcdVersions(), ", ")+" (default "+lab.DefaultEtcd+")")
	flags.StringSliceVar(&f.Kubernetes, "kubernetes", nil,
		"Kubernetes releases to serve, of "+strings.Join(lab.KubernetesVersions(), ", ")+" (default "+lab.DefaultKubernetes+")")
	flags.BoolVar(&f.EtcdOnly, "etcd-only", false, "serve no Kubernetes, which shortens the first build")
	flags.BoolVar(&f.PodNetwork, "pod-network", false, "serve flannel, CoreDNS, busybox and a kube-proxy that can run")
}

func (f *labFlags) options(cmd *cobra.Command) (lab.Options, error) {
	count := f.hosts
	options := f.Options
	if !cmd.Flags().Changed("hosts") {
		count = max(count, len(f.flavours))
	}
	if count < 1 || count > lab.MaxHosts {
		return options, fmt.Errorf("--hosts is %d: use 1 to %d", count, lab.MaxHosts)
	}
	if len(f.flavours) == 0 || len(f.flavours) > count {
		return options, fmt.Errorf("--flavour has %d items for %d hosts", len(f.flavours), count)
	}
	for i := range count {
		flavour, err := lab.ParseFlavour(f.flavours[min(i, len(f.flavours)-1)])
		if err != nil {
			return options, err
		}
		options.Hosts = append(options.Hosts, flavour)
	}
	return options, nil
}
