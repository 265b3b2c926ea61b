package main

import "github.com/spf13/cobra"

func (a *app) planCommand() *cobra.Command {
	f := &applyFlags{changeFlags: changeFlags{check: true}}
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would change",
		Long:  "Looks at the hosts and lists the changes in order. It changes nothing, and answers as long as one host is up.",
		Example: "  etcdspray plan -i inventory/mycluster --diff\n" +
			"  etcdspray plan -i inventory/mycluster --detailed-exitcode --format json",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.apply(cmd, f) },
	}
	a.addPlanFlags(cmd, &f.changeFlags)
	f.add(cmd)
	cmd.Flags().BoolVar(&f.detailedExitCode, "detailed-exitcode", false, "exit with 3 if there are changes, or if the plan is partial")
	return cmd
}
