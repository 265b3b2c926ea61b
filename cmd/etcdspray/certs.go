package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

func (a *app) certsCommand() *cobra.Command {
	var warnDays uint
	cmd := &cobra.Command{
		Use:   "certs",
		Short: "List or renew certificates, or rotate etcd's CA",
		Long: "Lists every copy of etcd's and Kubernetes' certificates on every host, those in kubeconfigs too.\n" +
			"Exits with 3 if one that is in use expires soon, lacks a name, or is from another CA.",
		Example: "  etcdspray certs -i inventory/mycluster --warn-days 60",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error {
				certs, err := s.Certificates(ctx)
				if a.console.Clear(); err != nil {
					return err
				}
				return a.printCertificates(certs, time.Now().Add(days(warnDays)))
			})
		},
	}
	a.addFormatFlag(cmd)
	addWarnDaysFlag(cmd, &warnDays)
	cmd.AddCommand(a.renewCommand(), a.rotateCommand())
	return cmd
}

func (a *app) printCertificates(certs []etcd.Certificate, horizon time.Time) (err error) {
	isBad := func(c etcd.Certificate) bool { return c.InUse && len(faults(c, horizon)) > 0 }
	if a.wantsJSON() {
		err = ui.JSON(a.out, map[string][]etcd.Certificate{"certificates": certs})
	} else {
		table := ui.NewTable("HOST", "FILE", "EXPIRES", "NOTE")
		for _, c := range certs {
			notes := faults(c, horizon)
			if !c.InUse {
				notes = append(notes, "not in use")
			}
			table.Row(isBad(c), c.Host, c.File, c.Expires.Format(time.DateOnly), strings.Join(notes, "; "))
		}
		table.Print(a.out)
	}
	if err == nil && slices.ContainsFunc(certs, isBad) {
		return errDiffers
	}
	return err
}

func faults(c etcd.Certificate, horizon time.Time) []string {
	var all []string
	if c.Expires.Before(time.Now()) {
		all = append(all, "expired")
	} else if c.Expires.Before(horizon) {
		all = append(all, "expires soon")
	}
	if len(c.MissingSANs) > 0 {
		all = append(all, "lacks "+strings.Join(c.MissingSANs, ", "))
	}
	if c.OtherCA {
		all = append(all, "from another CA")
	}
	return all
}

func (a *app) renewCommand() *cobra.Command {
	f, renewal := &changeFlags{}, workflow.Renewal{}
	cmd := &cobra.Command{
		Use:   "renew",
		Short: "Reissue every certificate under the same CA",
		Long: `Reissues etcd's certificates under the same CA, also after they have expired. They are loaded without a restart.
With --allow-restart it renews Kubernetes' certificates and kubeconfigs too, and restarts one control plane at a time.`,
		Example: "  etcdspray certs renew -i inventory/mycluster --allow-restart",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error { return s.RenewCertificates(ctx, renewal) })
		},
	}
	cmd.Flags().BoolVar(&renewal.AllowRestart, "allow-restart", false,
		"renew Kubernetes' certificates too, which restarts each control plane")
	addDowntimeFlag(cmd, &renewal.AllowDowntime)
	a.addChangeFlags(cmd, f)
	addArtifactsFlag(cmd, &f.bundle)
	return cmd
}

func (a *app) rotateCommand() *cobra.Command {
	f, allowDowntime := &changeFlags{}, false
	cmd := &cobra.Command{
		Use:   "rotate-ca",
		Short: "Replace the CA, with no outage",
		Long: `Trusts a new CA beside the old, reissues every certificate and key under it, and drops the old.
Members and API servers restart twice, one at a time. Run it again to finish a rotation that was cut short.`,
		Example: "  etcdspray certs rotate-ca -i inventory/mycluster",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error { return s.RotateCA(ctx, allowDowntime) })
		},
	}
	a.addChangeFlags(cmd, f)
	addArtifactsFlag(cmd, &f.bundle)
	addDowntimeFlag(cmd, &allowDowntime)
	return cmd
}
