package main

import (
	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/spec/resolve"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print a JSON Schema of the variables, for editors",
		Example: "  etcdspray schema >etcdspray.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return resolve.WriteSchema(a.out) },
	}
	a.addFormatFlag(cmd)
	return cmd
}
