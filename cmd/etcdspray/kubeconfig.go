package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) kubeconfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "kubeconfig",
		Short:   "Print the administrator's kubeconfig",
		Example: "  (umask 077; etcdspray kubeconfig -i inventory/mycluster >admin.conf)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error {
				content, err := s.Kubeconfig(ctx)
				if a.console.Clear(); err != nil {
					return err
				}
				if a.wantsJSON() {
					return ui.JSON(a.out, map[string]string{"kubeconfig": string(content)})
				}
				_, err = a.out.Write(content)
				return err
			})
		},
	}
	a.addFormatFlag(cmd)
	return cmd
}
