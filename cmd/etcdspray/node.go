package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) nodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "node",
		Short:   "Remove one node",
		Example: "  etcdspray node remove worker3 --yes -i inventory/mycluster",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.removeNodeCommand())
	return cmd
}

func (a *app) removeNodeCommand() *cobra.Command {
	f := &changeFlags{dangerous: true}
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a worker or a control plane out of the cluster",
		Long: `Drains the node, removes its etcd member if it has one, moves its files aside if its host is reachable, and deletes it.
NAME is the node's name or its host. Take the host out of the inventory afterwards, or the next apply joins it again.`,
		Example: "  etcdspray node remove worker3 --yes -i inventory/mycluster",
		Args:    cobra.MatchAll(cobra.ExactArgs(1), noEmptyArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			var isListed bool
			err := a.change(cmd, f, func(ctx context.Context, s *workflow.Session) (err error) {
				isListed, err = s.RemoveNode(ctx, args[0])
				return err
			})
			if err == nil && isListed && !f.check {
				a.console.Info(args[0] + " is still in the inventory; take it out, or the next apply joins it again")
			}
			return err
		},
	}
	a.addChangeFlags(cmd, f)
	addArtifactsFlag(cmd, &f.bundle)
	return cmd
}
