package main

import (
	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func buildCommand() *cobra.Command {
	var (
		f   labFlags
		all bool
	)
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Install and build what a lab needs, without starting it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := f.options(cmd)
			if err != nil {
				return err
			}
			if all {
				options.Hosts = append(options.Hosts, lab.Docker, lab.Kubernetes, lab.Docker|lab.Kubernetes, lab.Python)
				options.Etcd = append(options.Etcd, lab.EtcdVersions()...)
				options.Kubernetes = append(options.Kubernetes, lab.KubernetesVersions()...)
				options.PodNetwork, options.NewerContainerd = true, true
			}
			return lab.Build(cmd.Context(), options)
		},
	}
	f.addFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "build every known release, the pod network and the usual flavours too")
	return cmd
}
