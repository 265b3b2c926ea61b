package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

func service(events bool) spec.Service {
	if events {
		return spec.EventsService
	}
	return spec.MainService
}

type backupFlags struct {
	saveFlags
	events, withKeys bool
	keep             int
}

func (a *app) backupCommand() *cobra.Command {
	var f backupFlags
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Save a verified snapshot on this machine or in S3",
		Long: `Streams a snapshot from a healthy member into FILE, with metadata in FILE.json. In a folder or a bucket, it picks the name.
With --keys, FILE.keys holds the CAs and keys for a rebuild on new machines, encrypted with age or else with Ansible Vault.`,
		Example: "  etcdspray backup -i inventory/mycluster -o before-upgrade.db\n" +
			"  etcdspray backup -i inventory/mycluster -o s3://backups/mycluster --keep 48 --keys --age-recipient age1...",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("keep") && (f.keep < 1 || !f.isFolder()) {
				return badInput(errors.New("--keep takes 1 or more, and goes with a folder or a bucket in --output"))
			}
			to, err := f.target()
			if err != nil {
				return err
			}
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error { return a.backUp(ctx, s, f, to) })
		},
	}
	a.addFormatFlag(cmd)
	f.add(cmd)
	cmd.Flags().BoolVar(&f.events, "events", false, "back up the events cluster")
	cmd.Flags().BoolVar(&f.withKeys, "keys", false, "also save the CAs and keys, encrypted with age or else the first vault password")
	cmd.Flags().IntVar(&f.keep, "keep", 0, "afterwards, delete all but this `number` of the cluster's backups there (default all stay)")
	cmd.AddCommand(a.backupListCommand(), a.backupVerifyCommand(), a.backupFetchCommand(), a.backupDrillCommand())
	return cmd
}

func (a *app) backUp(ctx context.Context, s *workflow.Session, f backupFlags, to backup.Target) error {
	var encrypt backup.Cipher
	if f.withKeys {
		encrypt = func(plain []byte) ([]byte, error) {
			if to.Recipients != nil {
				return backup.EncryptKeys(plain, to.Recipients)
			}
			sealed, err := a.settings.InventoryOptions().Encrypt(plain)
			return sealed, badInput(err)
		}
	}
	to.Taken = time.Now()
	to.Name = f.name(service(f.events).Name, to)
	b, err := s.Backup(ctx, service(f.events), to, encrypt)
	if err != nil {
		return err
	}
	var pruned []string
	if f.keep > 0 {
		progress.Report(ctx, progress.Status{Text: "deleting old backups"})
		pruned, err = backup.Prune(ctx, to.Store, f.output, b, f.keep)
	}
	return errors.Join(err, a.printBackup("Saved", b, pruned...))
}

func (a *app) printBackup(verb string, b backup.Backup, pruned ...string) error {
	if a.console.Clear(); a.wantsJSON() {
		return ui.JSON(a.out, struct {
			backup.Backup
			Pruned []string `json:"pruned,omitempty"`
		}{b, pruned})
	}
	var revision string
	if b.Revision > 0 {
		revision = fmt.Sprintf("revision %d, ", b.Revision)
	}
	_, err := fmt.Fprintf(a.out, "%s %s: %s%s, sha256:%s\n", verb, b.File, revision, ui.Size(b.Size), b.SHA256)
	ui.List(a.out, "Deleted:", pruned)
	return err
}

func (a *app) backupVerifyCommand() *cobra.Command {
	var f openFlags
	var withKeys bool
	cmd := &cobra.Command{
		Use:   "verify {FILE | s3://BUCKET/KEY | HOST:PATH}",
		Short: "Check a snapshot against its hash and its metadata",
		Example: "  etcdspray backup verify before-upgrade.db\n" +
			"  etcdspray backup verify s3://backups/mycluster/etcd-20270104T030000Z-k3m2qa.db.age --keys --age-identity key.txt",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			verify := func(ctx context.Context, s *workflow.Session) error {
				b, err := a.openBackup(ctx, s, &f, args[0])
				if err != nil {
					return err
				}
				defer b.Plain.Close()
				if withKeys {
					if _, err := b.readKeys(); err != nil {
						return err
					}
				}
				return a.printBackup("Verified", b.Backup)
			}
			if isOnHost(args[0]) {
				return a.look(cmd, verify)
			}
			if withKeys {
				if err := a.loadSettings(cmd); err != nil {
					return err
				}
			}
			a.console.Busy(progress.WholeRun, "opening the backup")
			return verify(cmd.Context(), nil)
		},
	}
	a.addFormatFlag(cmd)
	f.add(cmd)
	cmd.Flags().BoolVar(&withKeys, "keys", false, "also check that its keys can be opened")
	return cmd
}

func (a *app) backupFetchCommand() *cobra.Command {
	var f saveFlags
	cmd := &cobra.Command{
		Use:     "fetch HOST:PATH",
		Short:   "Copy one of the hosts' own snapshots, and verify it",
		Example: "  etcdspray backup fetch node1:/var/backups/etcdspray/etcd/snapshot-20270104T030000Z.db -i inventory/mycluster",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, _, ok := workflow.SplitHostFile(args[0]); !ok {
				return badInput(errors.New("name the snapshot as HOST:/PATH, as `etcdspray backup list --hosts` does"))
			}
			to, err := f.target()
			if err != nil {
				return err
			}
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error { return a.fetch(ctx, s, args[0], f, to) })
		},
	}
	a.addFormatFlag(cmd)
	f.add(cmd)
	return cmd
}

func (a *app) fetch(ctx context.Context, s *workflow.Session, name string, f saveFlags, to backup.Target) error {
	from, err := s.HostFiles(ctx, name)
	if err != nil {
		return err
	}
	entry, err := from.Stat(ctx, name)
	if err != nil {
		return badBackup(fmt.Errorf("%s: %w", name, err))
	}
	hostName, _, _ := workflow.SplitHostFile(name)
	origin := backup.Origin{Cluster: workflow.ClusterOfHostFile(name), Member: hostName}
	to.Taken = entry.Modified
	to.Name = f.name(cmp.Or(origin.Cluster, spec.MainService.Name), to)
	b, err := backup.Save(ctx, to, func(w io.Writer) (backup.Origin, error) {
		content, err := from.Open(ctx, name)
		if err != nil {
			return origin, err
		}
		defer content.Close()
		_, err = io.Copy(io.MultiWriter(w, progress.Count(ctx, "fetching the snapshot", entry.Size)), content)
		return origin, err
	})
	if err != nil {
		return err
	}
	return a.printBackup("Saved", b)
}
