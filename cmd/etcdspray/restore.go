package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) restoreCommand() *cobra.Command {
	f, tags, events := &changeFlags{dangerous: true}, &tagFlags{}, false
	var r workflow.Restore
	cmd := &cobra.Command{
		Use:   "restore {FILE | --from-member NAME}",
		Short: "Bring back a backup, or recover lost quorum from a survivor",
		Long: `With FILE, restores a snapshot on every reachable member, beside the old data, and then stops the API servers and swaps.
With --from-member, rebuilds the cluster from one member's own data. Either way the revision is bumped, so that
every watch starts anew, and the inventory is applied afterwards. Writes since that point are lost.`,
		Example: "  etcdspray restore before-upgrade.db --yes -i inventory/mycluster\n" +
			"  etcdspray restore --from-member etcd3 --yes -i inventory/mycluster",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if (len(args) == 0) == (r.FromMember == "") {
				return badInput(errors.New("give either a snapshot file or --from-member"))
			}
			if r.DiscardNewer && r.FromMember == "" {
				return badInput(errors.New("--discard-newer goes with --from-member"))
			}
			if r.Parts, err = tags.parts(); err != nil {
				return err
			}
			if !r.Etcd {
				return badInput(errors.New("a restore changes etcd, so its tags cannot leave etcd out"))
			}
			r.Services = []spec.Service{service(events)}
			if len(args) == 0 && !events {
				r.Services = spec.Services
			}
			if len(args) == 1 {
				if err := a.openBackup(&r, args[0]); err != nil {
					return badInput(err)
				}
			}
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error { return s.Restore(ctx, r) })
		},
	}
	a.addChangeFlags(cmd, f)
	addArtifactsFlag(cmd, f)
	tags.add(cmd)
	cmd.Flags().StringVar(&r.FromMember, "from-member", "", "the surviving member, or its host, by `name`")
	cmd.Flags().BoolVar(&events, "events", false, "restore the events cluster only")
	cmd.Flags().BoolVar(&r.DiscardNewer, "discard-newer", false, "with --from-member, give up the writes of a member that is further ahead")
	addDowngradeFlag(cmd, &r.AllowDowngrade)
	return cmd
}

func (a *app) openBackup(r *workflow.Restore, file string) (err error) {
	if r.Backup, err = backup.Verify(file); err != nil {
		return err
	}
	if of := r.Backup.Cluster; of != "" && of != r.Services[0].Name {
		return fmt.Errorf("%s is a backup of %s, and not of %s; see --events", file, of, r.Services[0].Name)
	}
	if b := r.Backup; b.HasKeys {
		r.Keys = func() (backup.Keys, error) { return a.readKeys(b) }
	}
	return nil
}
