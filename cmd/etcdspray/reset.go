package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) resetCommand() *cobra.Command {
	f := &changeFlags{dangerous: true}
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Take the cluster down, and move its data aside",
		Long: `Stops etcd and a control plane that etcdspray built. Data, certificates and /etc/kubernetes are renamed
to *.aside-<time>, never deleted. Programs and backups stay.`,
		Example: "  etcdspray reset -i inventory/mycluster --yes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error { return s.Reset(ctx) })
		},
	}
	a.addChangeFlags(cmd, f)
	return cmd
}
