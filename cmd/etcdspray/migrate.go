package main

import "github.com/spf13/cobra"

func (a *app) migrateCommand() *cobra.Command {
	f := &applyFlags{tagFlags: tagFlags{tags: []string{"etcd"}}}
	f.Migrate = true
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Move a live cluster to the inventory's etcd_deployment_type",
		Long: `Takes a snapshot, then moves one member at a time between host, docker and kubeadm, keeping the cluster ID and every key.
It goes on from a cluster that is part one type and part another.`,
		Example: "  etcdspray migrate -i inventory/mycluster --check\n  etcdspray migrate -i inventory/mycluster",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.apply(cmd, f) },
	}
	a.addChangeFlags(cmd, &f.changeFlags)
	addArtifactsFlag(cmd, &f.bundle)
	addDowntimeFlag(cmd, &f.AllowDowntime)
	cmd.Flags().BoolVar(&f.Prune, "prune", false, "remove the members on hosts that the new type does not use")
	return cmd
}
