package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) upgradeCommand() *cobra.Command {
	f, allowDowntime := &changeFlags{}, false
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Move Kubernetes to kube_version, and containerd to containerd_version",
		Long: `Checks versions and health, fetches everything, and takes a snapshot. Then it upgrades the control planes one by one,
and drains and upgrades the nodes in batches of serial. It moves by a patch or one minor, and leaves etcd as it is.
A host that fails is rolled back. Run it again to finish an upgrade that was cut short.`,
		Example: "  etcdspray upgrade -i inventory/mycluster --check --diff\n  etcdspray upgrade -i inventory/mycluster -e serial=1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error {
				f.unapplied = a.source.Unapplied()
				a.warnOfUnapplied(f.unapplied)
				return s.Upgrade(ctx, allowDowntime)
			})
		},
	}
	a.addChangeFlags(cmd, f)
	addArtifactsFlag(cmd, &f.bundle)
	addDowntimeFlag(cmd, &allowDowntime)
	return cmd
}
