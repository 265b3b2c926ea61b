package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) adoptCommand() *cobra.Command {
	f := &changeFlags{dangerous: true}
	cmd := &cobra.Command{
		Use:   "adopt",
		Short: "Take over a cluster that Kubespray or kubeadm built",
		Long: `Shows what differs from the inventory, and marks the control plane, the nodes, CoreDNS and flannel as etcdspray's.
It restarts nothing. From then on, apply changes their settings and joins nodes, and upgrade and node remove work there.`,
		Example: "  etcdspray adopt -i inventory/mycluster --check\n  etcdspray adopt -i inventory/mycluster --yes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error {
				f.unapplied = a.source.Unapplied()
				a.warnOfUnapplied(f.unapplied)
				return s.Adopt(ctx)
			})
		},
	}
	a.addChangeFlags(cmd, f)
	return cmd
}
