package main

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// This file is added to a cobra program when it is built. Then `PROGRAM __complete --list-commands ""` prints every command
// and flag as JSON. Help text would not do: it leaves out hidden flags, and shows placeholders for types.
//
// Cobra gives every program the flags of pflag.CommandLine, and passes the running command to a flag's completion function.
// So the file needs no name from the program, and fits any of its versions.
func init() {
	const listFlag = "list-commands"
	type flags = map[string]map[string]any

	flagsOf := func(cmd *cobra.Command) flags {
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		all := flags{}
		add := func(f *pflag.Flag) {
			_, required := f.Annotations[cobra.BashCompOneRequiredFlag]
			all[f.Name] = map[string]any{
				"Shorthand":    f.Shorthand,
				"Type":         f.Value.Type(),
				"Default":      f.DefValue,
				"WithoutValue": f.NoOptDefVal,
				"Required":     required,
			}
		}
		cmd.InheritedFlags().VisitAll(add)
		cmd.LocalFlags().VisitAll(add)
		delete(all, listFlag)
		return all
	}

	commands := map[string]flags{}
	var visit func(path string, cmd *cobra.Command)
	visit = func(path string, cmd *cobra.Command) {
		commands[path] = flagsOf(cmd)
		for _, child := range cmd.Commands() {
			if child.Name() == cobra.ShellCompRequestCmd {
				continue
			}
			visit(path+" "+child.Name(), child)
			for _, alias := range child.Aliases {
				visit(path+" "+alias, child)
			}
		}
	}

	printAndExit := func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		visit(cmd.Root().Name(), cmd.Root())
		cobra.CheckErr(json.NewEncoder(os.Stdout).Encode(commands))
		os.Exit(0)
		return nil, cobra.ShellCompDirectiveDefault
	}
	pflag.String(listFlag, "", "")
	var registrar cobra.Command
	registrar.Flags().AddFlagSet(pflag.CommandLine)
	cobra.CheckErr(registrar.RegisterFlagCompletionFunc(listFlag, printAndExit))
}
