package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/workflow"
)

// applyFlags are shared by plan, apply and migrate.
type applyFlags struct {
	changeFlags
	tagFlags
	workflow.Change
}

func (f *applyFlags) add(cmd *cobra.Command) {
	f.tagFlags.add(cmd)
	addArtifactsFlag(cmd, &f.bundle)
	addDowntimeFlag(cmd, &f.AllowDowntime)
	cmd.Flags().BoolVar(&f.Prune, "prune", false, "remove the members that the inventory does not list")
	cmd.Flags().BoolVar(&f.PruneNodes, "prune-nodes", false,
		"drain and remove the nodes that the inventory does not list, with their members")
	addDowngradeFlag(cmd, &f.AllowDowngrade)
}

func (a *app) applyCommand() *cobra.Command {
	f := &applyFlags{}
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Make the hosts match the inventory",
		Long: `Deploys or changes etcd, wires every API server to it, and creates or grows the cluster, with its pod network and DNS.
Changed settings of Kubernetes are rolled out; its version is left to upgrade.
On a terminal it shows the plan, and asks before it changes a live cluster.
Any run can be stopped: the next one finishes the job.`,
		Example: "  etcdspray apply -i inventory/mycluster\n  etcdspray apply -i inventory/mycluster --tags etcd --prune",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.apply(cmd, f) },
	}
	a.addChangeFlags(cmd, &f.changeFlags)
	f.add(cmd)
	return cmd
}

func (a *app) apply(cmd *cobra.Command, f *applyFlags) (err error) {
	if f.Parts, err = f.parts(); err != nil {
		return err
	}
	f.SkipsPreflight, f.SkipsPackages = slices.Contains(f.skipTags, preflightTag), slices.Contains(f.skipTags, packagesTag)
	var next []string
	err = a.change(cmd, &f.changeFlags, func(ctx context.Context, s *workflow.Session) (err error) {
		if f.Remove == "" && f.Replace == "" {
			f.unapplied = a.source.Unapplied()
			f.narrowed = f.Parts != workflow.AllParts()
		}
		a.warnOfUnapplied(f.unapplied)
		next, err = s.Apply(ctx, f.Change)
		return err
	})
	if err == nil && !f.check {
		for _, line := range next {
			a.console.Info(line)
		}
	}
	return err
}
