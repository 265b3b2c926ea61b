package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
)

func (a *app) memberCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "member",
		Short:   "Remove or replace one member",
		Example: "  etcdspray member replace etcd2 --yes -i inventory/mycluster",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.memberSubcommand(func(f *applyFlags, name string) { f.Remove = name }, &cobra.Command{
			Use:   "remove NAME",
			Short: "Take a member out of the cluster",
			Long: `Rewires the API servers, removes the member, and moves its data aside if its host is reachable.
NAME is the member's name, its ID or its host.`,
			Example: "  etcdspray member remove etcd3 --yes -i inventory/mycluster",
		}),
		a.memberSubcommand(func(f *applyFlags, name string) { f.Replace = name }, &cobra.Command{
			Use:   "replace NAME",
			Short: "Repair a dead, wiped or readdressed member",
			Long: `Removes the member, moves any old data aside, and lets its host join afresh.
NAME is the member's name, its ID or its host.`,
			Example: "  etcdspray member replace etcd2 --yes -i inventory/mycluster",
		}),
	)
	return cmd
}

func (a *app) memberSubcommand(setName func(*applyFlags, string), cmd *cobra.Command) *cobra.Command {
	f := &applyFlags{changeFlags: changeFlags{dangerous: true}, tagFlags: tagFlags{tags: []string{"etcd"}}}
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), noEmptyArgs)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setName(f, args[0])
		return a.apply(cmd, f)
	}
	a.addChangeFlags(cmd, &f.changeFlags)
	addArtifactsFlag(cmd, &f.bundle)
	return cmd
}

// noEmptyArgs catches a shell variable that was not set.
func noEmptyArgs(_ *cobra.Command, args []string) error {
	if slices.Contains(args, "") {
		return errors.New("an argument is empty")
	}
	return nil
}
