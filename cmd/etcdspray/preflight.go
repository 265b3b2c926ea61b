package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/preflight"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

type preflightReport struct {
	OK       bool               `json:"ok"`
	Hosts    []string           `json:"hosts"`
	Findings preflight.Findings `json:"findings"`
}

func (a *app) preflightCommand() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Check the hosts and the network between them, and leave nothing behind",
		Long: `Checks each host's system, kernel, cgroups, ports, room and disk, and between the hosts every port that the cluster needs,
the round-trip time and the clocks. Exits with 3 if it finds an error. apply runs the quick part before it creates or joins.`,
		Example: "  etcdspray preflight -i inventory/mycluster",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error {
				found, hosts, err := s.Preflight(ctx)
				if a.console.Clear(); err != nil {
					return err
				}
				ok := len(found.Of(preflight.Error)) == 0 && (!strict || len(found) == 0)
				if err := a.printPreflight(preflightReport{ok, append([]string{}, hosts...), found}); err != nil || ok {
					return err
				}
				return errDiffers
			})
		},
	}
	a.addFormatFlag(cmd)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 3 on a warning")
	return cmd
}

func (a *app) printPreflight(r preflightReport) error {
	for i, f := range r.Findings {
		r.Findings[i].Message = a.redact(f.Message)
	}
	if a.wantsJSON() {
		return ui.JSON(a.out, r)
	}
	for _, f := range r.Findings {
		fmt.Fprintf(a.out, "%s: %s: %s  [%s]\n  fix: %s\n", f.Severity, preflight.Names(f.Hosts), f.Message, f.ID, f.Fix)
	}
	errs := len(r.Findings.Of(preflight.Error))
	_, err := fmt.Fprintf(a.out, "Checked %s: %s, %s.\n",
		ui.Count(len(r.Hosts), "host"), ui.Count(errs, "error"), ui.Count(len(r.Findings)-errs, "warning"))
	return err
}
