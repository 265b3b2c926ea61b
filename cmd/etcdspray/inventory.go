package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) inventoryCommand() *cobra.Command {
	var list, graph, vars bool
	var host string
	cmd := &cobra.Command{
		Use:     "inventory {--list | --host HOST | --graph [GROUP]}",
		Short:   "Print the inventory as ansible-inventory does",
		Example: "  etcdspray inventory -i inventory/mycluster --graph\n  etcdspray inventory -i inventory/mycluster --host node1",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && !graph {
				return badInput(errors.New("only --graph takes a group"))
			}
			if graph && a.wantsJSON() {
				return badInput(errors.New("--graph has no JSON form; --list has the groups and their children"))
			}
			if err := a.loadInventory(cmd, offline); err != nil {
				return err
			}
			switch {
			case list && a.settings.Limit != "":
				hosts, err := a.match(a.inventory)
				if err != nil {
					return err
				}
				return badInput(a.inventory.WriteList(a.out, hosts...))
			case list:
				return badInput(a.inventory.WriteList(a.out))
			case graph:
				return badInput(a.inventory.WriteGraph(a.out, append(args, "all")[0], vars))
			}
			return badInput(a.inventory.WriteHost(a.out, host))
		},
	}
	a.addFormatFlag(cmd)
	cmd.Flags().BoolVar(&list, "list", false, "print all groups and hosts as JSON")
	cmd.Flags().StringVar(&host, "host", "", "print one `host`'s variables as JSON")
	cmd.Flags().BoolVar(&graph, "graph", false, "print the groups as a tree")
	cmd.Flags().BoolVar(&vars, "vars", false, "add the variables to the tree")
	cmd.MarkFlagsOneRequired("list", "host", "graph")
	cmd.MarkFlagsMutuallyExclusive("list", "host", "graph")
	cmd.AddCommand(a.explainCommand())
	return cmd
}
