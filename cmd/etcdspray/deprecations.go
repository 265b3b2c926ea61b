package main

import (
	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/report"
)

func (a *app) deprecationsCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "deprecations",
		Short:   "Report what Kubespray has renamed, removed or changed",
		Example: "  etcdspray deprecations -i inventory/mycluster",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.load(cmd, offline); err != nil {
				return err
			}
			found, err := a.source.Deprecations(deprecations.Options{})
			if err != nil {
				return badInput(err)
			}
			if err := report.Findings(a.out, format, found); err != nil {
				return badInput(err)
			}
			if found.Err() != nil {
				return errReported
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", report.Formats)
	return cmd
}
