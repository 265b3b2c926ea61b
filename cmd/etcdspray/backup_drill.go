package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

type drillFlags struct {
	openFlags
	dir, bundle string
}

func (a *app) backupDrillCommand() *cobra.Command {
	var f drillFlags
	cmd := &cobra.Command{
		Use:   "drill {FILE | s3://BUCKET/KEY | HOST:PATH}",
		Short: "Prove that a backup restores, beside the live cluster",
		Long: `Restores the snapshot into a scratch directory on one member's host, starts a lone etcd there that no client or peer
can reach, reports what it holds, and deletes it again. --limit chooses the host.`,
		Example: "  etcdspray backup drill before-upgrade.db -i inventory/mycluster",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.dir != "" && !path.IsAbs(f.dir) {
				return badInput(errors.New("--scratch-dir takes an absolute path on the host"))
			}
			stale, err := a.loadAndWarn(cmd, online)
			if err != nil {
				return err
			}
			progress := ui.NewProgress(a.console)
			config := workflow.Config{Checks: resolve.Checks{Stale: stale}, Notify: progress.Notify}
			if config.Store, err = a.store(f.bundle); err != nil {
				return err
			}
			defer config.Store.Close()
			err = a.session(cmd, config, func(ctx context.Context, s *workflow.Session) error { return a.drill(ctx, s, f, args[0]) })
			if progress.HasFailed() {
				return withCode(codeTask, err)
			}
			return err
		},
	}
	a.addFormatFlag(cmd)
	f.add(cmd)
	addArtifactsFlag(cmd, &f.bundle)
	cmd.Flags().StringVar(&f.dir, "scratch-dir", "", "the `directory` on the host in which to work (default etcd_backup_prefix)")
	return cmd
}

func (a *app) drill(ctx context.Context, s *workflow.Session, f drillFlags, name string) error {
	began := time.Now()
	b, err := a.openBackup(ctx, s, &f.openFlags, name)
	if err != nil {
		return err
	}
	defer b.Plain.Close()
	read := time.Since(began)
	from := etcd.Backup{Backup: b.Backup, Service: service(b.Cluster == spec.EventsService.Name)}
	r, err := s.Drill(ctx, etcd.Drill{Backup: from, Dir: f.dir})
	if a.console.Clear(); err != nil {
		return err
	}
	seconds := func(d time.Duration) float64 { return d.Round(10 * time.Millisecond).Seconds() }
	r.Seconds["read"], r.Seconds["total"] = seconds(read), seconds(time.Since(began))
	if a.wantsJSON() {
		return ui.JSON(a.out, r)
	}
	table := ui.NewTable("KIND", "KEYS")
	for _, kind := range slices.Sorted(maps.Keys(r.Kinds)) {
		table.Row(false, strings.Trim(strconv.Quote(kind), `"`), fmt.Sprint(r.Kinds[kind]))
	}
	table.Print(a.out)
	fmt.Fprintf(a.out, "\n%s restores: etcd %s started from it on %s, at revision %d with %s.\n",
		name, r.EtcdVersion, r.Host, r.Revision, ui.Count(r.Keys, "key"))
	if !r.IsServed {
		fmt.Fprintln(a.out, "etcd's own authentication is on in it, so the keys were counted in the file alone.")
	}
	_, err = fmt.Fprintf(a.out, "It took %.1f s: %.1f s to read, %.1f s to upload, %.1f s to restore and %.1f s to start.\n",
		r.Seconds["total"], r.Seconds["read"], r.Seconds["upload"], r.Seconds["restore"], r.Seconds["start"])
	return err
}
