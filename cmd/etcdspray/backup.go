package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/backup"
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

func (a *app) backupCommand() *cobra.Command {
	var output string
	var events, withKeys bool
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Save a verified snapshot on this machine",
		Long: `Streams a snapshot from a healthy member into FILE, with metadata in FILE.json.
With --keys, FILE.keys holds the CAs and keys for a rebuild on new machines, encrypted with Ansible Vault.`,
		Example: "  etcdspray backup -i inventory/mycluster -o before-upgrade.db\n" +
			"  etcdspray backup -i inventory/mycluster --keys --vault-password-file vault.txt",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error {
				var encrypt func([]byte) ([]byte, error)
				if withKeys {
					encrypt = func(plain []byte) ([]byte, error) {
						sealed, err := a.settings.InventoryOptions().Encrypt(plain)
						return sealed, badInput(err)
					}
				}
				file := cmp.Or(output, service(events).Name+time.Now().UTC().Format("-20060102T150405Z.db"))
				b, err := s.Backup(ctx, service(events), file, encrypt)
				if a.console.Clear(); err != nil {
					return err
				}
				return a.printBackup("Saved", b)
			})
		},
	}
	a.addFormatFlag(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (default etcd-<time>.db)")
	cmd.Flags().BoolVar(&events, "events", false, "back up the events cluster")
	cmd.Flags().BoolVar(&withKeys, "keys", false, "also save the CAs and keys, encrypted with the first vault password")
	cmd.AddCommand(a.backupListCommand(), a.backupVerifyCommand())
	return cmd
}

func (a *app) printBackup(verb string, b backup.Backup) error {
	if a.wantsJSON() {
		return ui.JSON(a.out, b)
	}
	_, err := fmt.Fprintf(a.out, "%s %s: revision %d, %s, sha256:%s\n", verb, b.File, b.Revision, ui.Size(b.Size), b.SHA256)
	return err
}

func (a *app) backupListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [FOLDER]",
		Short:   "List the snapshots in a folder on this machine",
		Example: "  etcdspray backup list backups/",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			backups, err := backup.List(append(args, ".")[0])
			if err != nil {
				return badInput(err)
			}
			if a.wantsJSON() {
				return ui.JSON(a.out, map[string][]backup.Backup{"backups": backups})
			}
			table := ui.NewTable("FILE", "TAKEN", "SIZE", "CLUSTER", "ID", "VERSION", "KEYS")
			for _, b := range backups {
				table.Row(false, b.File, b.Created.Format(time.RFC3339), ui.Size(b.Size), b.Cluster, b.ClusterID,
					b.EtcdVersion, map[bool]string{true: "yes"}[b.HasKeys])
			}
			table.Print(a.out)
			return nil
		},
	}
	a.addFormatFlag(cmd)
	return cmd
}

func (a *app) backupVerifyCommand() *cobra.Command {
	var withKeys bool
	cmd := &cobra.Command{
		Use:     "verify FILE",
		Short:   "Check a snapshot against its hash and its metadata",
		Example: "  etcdspray backup verify before-upgrade.db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := backup.Verify(args[0])
			if err == nil && withKeys {
				if err = a.loadSettings(cmd); err == nil {
					_, err = a.readKeys(b)
				}
			}
			if err != nil {
				return badInput(err)
			}
			return a.printBackup("Verified", b)
		},
	}
	a.addFormatFlag(cmd)
	cmd.Flags().BoolVar(&withKeys, "keys", false, "also check that the vault password opens its keys")
	return cmd
}

func (a *app) readKeys(b backup.Backup) (backup.Keys, error) {
	if !b.HasKeys {
		return backup.Keys{}, errors.New(b.File + " was saved without --keys")
	}
	keys, err := backup.ReadKeys(b.File, a.settings.InventoryOptions().Decrypt)
	return keys, badInput(err)
}
