package main

import (
	"cmp"
	"io"

	"github.com/charmbracelet/log"
	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/settings"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/inventory"
)

// app is what the commands share. Results go to out, and logs to the console.
type app struct {
	out     io.Writer
	console *ui.Console
	// connect is nil for SSH.
	connect workflow.Connector

	verbosity int
	format    string
	// document takes the place of out for --format json.
	document document
	// label is etcdspray_cluster_label, once a session has begun.
	label string
	// started is set once the command line has been accepted.
	started bool

	// load fills these in.
	settings  *settings.Settings
	inventory *inventory.Inventory
	source    *resolve.Source
}

func (a *app) root() *cobra.Command {
	a.format, a.document.to = "text", a.out
	root := &cobra.Command{
		Use:   "etcdspray",
		Short: "Deploy and operate etcd from a Kubespray inventory",
		Long: `etcdspray reads a Kubespray inventory unchanged, deploys etcd over SSH as host, docker or
kubeadm, and keeps every kube-apiserver wired to it.

Exit codes: 0 success, 1 failure, 2 bad usage or input, 3 something differs or is degraded.`,
		Example:       "  etcdspray plan -i inventory/mycluster --diff\n  etcdspray apply -i inventory/mycluster",
		Version:       buildInfo().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if a.verbosity > 0 {
				a.console.SetLevel(log.DebugLevel)
			}
			// Cobra checks these only after this hook.
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return err
			}
			err := cmd.ValidateFlagGroups()
			if a.started = err == nil; a.wantsJSON() {
				a.out = &a.document
			}
			return err
		},
	}
	settings.AddFlags(root.PersistentFlags())
	root.PersistentFlags().CountVarP(&a.verbosity, "verbose", "v", "say more")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Deploy:", []*cobra.Command{a.preflightCommand(), a.planCommand(), a.applyCommand(), a.statusCommand(), a.kubeconfigCommand()}},
		{"Operate:", []*cobra.Command{
			a.upgradeCommand(), a.nodeCommand(), a.adoptCommand(), a.memberCommand(), a.migrateCommand(),
			a.backupCommand(), a.restoreCommand(),
			a.certsCommand(), a.defragCommand(), a.resetCommand(),
		}},
		{"Work offline:", []*cobra.Command{
			a.deprecationsCommand(), a.validateCommand(), a.inventoryCommand(), a.renderCommand(), a.artifactsCommand(), a.schemaCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.versionCommand(), a.completionCommand())
	refuseUnknownTopics(root)
	return root
}

// refuseUnknownTopics makes `help` fail for a name that is no command, where cobra's would exit with 0.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  etcdspray help member replace"
	help.Args = func(_ *cobra.Command, args []string) error {
		topic, rest, err := root.Find(args)
		return cmp.Or(err, cobra.NoArgs(topic, rest))
	}
}

func (a *app) redact(text string) string {
	if a.source == nil {
		return text
	}
	return a.source.Redact(text)
}
