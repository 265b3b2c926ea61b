package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) backupListCommand() *cobra.Command {
	var f storeFlags
	var onHosts bool
	cmd := &cobra.Command{
		Use:   "list [FOLDER | s3://BUCKET/PREFIX | --hosts]",
		Short: "List the snapshots in a folder, in a bucket, or on the members' hosts",
		Example: "  etcdspray backup list backups/\n  etcdspray backup list s3://backups/mycluster\n" +
			"  etcdspray backup list --hosts -i inventory/mycluster",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !onHosts:
				return a.listBackups(cmd.Context(), f, append(args, ".")[0])
			case len(args) > 0:
				return badInput(errors.New("give either a folder or --hosts"))
			}
			return a.look(cmd, a.listHostSnapshots)
		},
	}
	a.addFormatFlag(cmd)
	f.add(cmd)
	cmd.Flags().BoolVar(&onHosts, "hosts", false, "list the hosts' scheduled snapshots, and those from before upgrades")
	return cmd
}

func (a *app) listBackups(ctx context.Context, f storeFlags, folder string) error {
	store, err := f.storeOf(folder)
	if err != nil {
		return err
	}
	a.console.Busy(progress.WholeRun, "listing the backups")
	backups, err := backup.List(ctx, store, folder)
	switch a.console.Clear(); {
	case errors.Is(err, backup.ErrStorage):
		return err
	case err != nil:
		return badInput(err)
	case a.wantsJSON():
		return ui.JSON(a.out, map[string][]backup.Backup{"backups": backups})
	}
	table := ui.NewTable("FILE", "TAKEN", "SIZE", "CLUSTER", "ID", "VERSION", "KEYS")
	for _, b := range backups {
		table.Row(false, b.File, b.Created.Format(time.RFC3339), ui.Size(b.Size), b.Cluster, b.ClusterID,
			b.EtcdVersion, map[bool]string{true: "yes"}[b.HasKeys])
	}
	table.Print(a.out)
	return nil
}

func (a *app) listHostSnapshots(ctx context.Context, s *workflow.Session) error {
	all, unreachable, err := s.HostSnapshots(ctx)
	if a.console.Clear(); err != nil {
		return err
	}
	if a.wantsJSON() {
		return ui.JSON(a.out, struct {
			Backups     []workflow.HostSnapshot `json:"backups"`
			Unreachable []string                `json:"unreachable,omitempty"`
		}{append([]workflow.HostSnapshot{}, all...), unreachable})
	}
	table := ui.NewTable("FILE", "TAKEN", "SIZE", "CLUSTER", "KIND")
	for _, b := range all {
		table.Row(false, b.File, b.Created.Format(time.RFC3339), ui.Size(b.Size), b.Cluster,
			map[bool]string{true: "scheduled", false: "before a change"}[b.Scheduled])
	}
	table.Print(a.out)
	ui.List(a.out, "These hosts could not be asked:", unreachable)
	return nil
}
