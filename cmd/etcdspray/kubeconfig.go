package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) kubeconfigCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "kubeconfig",
		Short:   "Print the administrator's kubeconfig",
		Example: "  (umask 077; etcdspray kubeconfig -i inventory/mycluster >admin.conf)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error {
				content, err := s.Kubeconfig(ctx)
				if a.console.Clear(); err == nil {
					_, err = a.out.Write(content)
				}
				return err
			})
		},
	}
}
