package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) restoreCommand() *cobra.Command {
	f, tags, events := &changeFlags{dangerous: true}, &tagFlags{}, false
	var r workflow.Restore
	var from openFlags
	cmd := &cobra.Command{
		Use:   "restore {FILE | s3://BUCKET/KEY | HOST:PATH | --from-member NAME}",
		Short: "Bring back a backup, or recover lost quorum from a survivor",
		Long: `Restores a snapshot on every reachable member, beside the old data, and then stops the API servers and swaps.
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
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error {
				if len(args) == 0 {
					return s.Restore(ctx, r)
				}
				return a.restoreBackup(ctx, s, r, &from, args[0])
			})
		},
	}
	a.addChangeFlags(cmd, f)
	addArtifactsFlag(cmd, &f.bundle)
	tags.add(cmd)
	from.add(cmd)
	cmd.Flags().StringVar(&r.FromMember, "from-member", "", "the surviving member, or its host, by `name`")
	cmd.Flags().BoolVar(&events, "events", false, "restore the events cluster only")
	cmd.Flags().BoolVar(&r.DiscardNewer, "discard-newer", false, "with --from-member, give up the writes of a member that is further ahead")
	addDowngradeFlag(cmd, &r.AllowDowngrade)
	return cmd
}

func (a *app) restoreBackup(ctx context.Context, s *workflow.Session, r workflow.Restore, from *openFlags, name string) error {
	b, err := a.openBackup(ctx, s, from, name)
	if err != nil {
		return err
	}
	defer b.Plain.Close()
	if b.Cluster != "" && b.Cluster != r.Services[0].Name {
		return badBackup(fmt.Errorf("%s is a backup of %s, and not of %s; see --events", name, b.Cluster, r.Services[0].Name))
	}
	if r.Backup = b.Backup; b.HasKeys {
		r.Keys = b.readKeys
	}
	return s.Restore(ctx, r)
}
