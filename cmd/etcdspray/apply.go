package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	addDowntimeFlag(cmd, &f.AllowDowntime)
	cmd.Flags().BoolVar(&f.Prune, "prune", false, "remove the members that the inventory does not list")
	cmd.Flags().BoolVar(&f.AllowDowngrade, "allow-downgrade", false, "accept an etcd_version below the running one")
}

func (a *app) applyCommand() *cobra.Command {
	f := &applyFlags{}
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Make the hosts match the inventory",
		Long: `Deploys or changes etcd, wires every API server to it, and founds or grows the control plane.
On a terminal it asks before it changes a live cluster. Any run can be stopped: the next one finishes the job.`,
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
	var grown bool
	err = a.change(cmd, &f.changeFlags, func(ctx context.Context, s *workflow.Session) (err error) {
		grown, err = s.Apply(ctx, f.Change)
		return err
	})
	if err == nil && grown && !f.check {
		a.printNextSteps()
	}
	return err
}

func (a *app) printNextSteps() {
	a.console.Info("the Kubernetes API is serving; `etcdspray kubeconfig` prints the login. As with kubeadm, the network plugin, " +
		"CoreDNS and other add-ons are your next step, and nodes stay NotReady until there is a network")
	if names := a.source.Unapplied(); len(names) > 0 {
		a.console.Warn("these inventory settings were therefore not applied: " + strings.Join(names, ", "))
	}
}

type tagFlags struct{ tags, skipTags []string }

func (f *tagFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringSliceVarP(&f.tags, "tags", "t", nil, "do only these: etcd, control-plane, node")
	cmd.Flags().StringSliceVar(&f.skipTags, "skip-tags", nil, "leave these out")
}

func (f *tagFlags) parts() (workflow.Parts, error) {
	for _, tag := range slices.Concat(f.tags, f.skipTags) {
		if !slices.Contains([]string{"all", "etcd", "control-plane", "node"}, tag) {
			return workflow.Parts{}, badInput(fmt.Errorf("there is no tag %q; the tags are etcd, control-plane and node", tag))
		}
	}
	names := func(tags []string, tag string) bool {
		return slices.Contains(tags, tag) || slices.Contains(tags, "all")
	}
	chosen := func(tag string) bool { return (len(f.tags) == 0 || names(f.tags, tag)) && !names(f.skipTags, tag) }
	return workflow.Parts{Etcd: chosen("etcd"), ControlPlane: chosen("control-plane"), Nodes: chosen("node")}, nil
}
