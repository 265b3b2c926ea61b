package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/report"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

func (a *app) validateCommand() *cobra.Command {
	var ruleFiles []string
	var strict bool
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Find what is wrong in the inventory",
		Long: `Checks types, ranges, and the rules between variables and hosts. Exits with 2 on an error.
Also lists the variables of Kubespray that are set and not applied.
plan and apply run it first, and add the rules that compare the inventory with the live cluster.`,
		Example: "  etcdspray validate -i inventory/mycluster\n" +
			"  etcdspray validate -i inventory/mycluster --rules policy.yaml --format sarif",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := a.validate(cmd, ruleFiles)
			if err != nil {
				return err
			}
			unapplied := a.source.Unapplied()
			if found, err = a.withinLimit(slices.Concat(unapplied.Warnings, found)); err != nil {
				return err
			}
			return cmp.Or(a.printFindings(found, report.Unapplied(unapplied.Settings)), verdict(found, strict))
		},
	}
	a.addFindingsFlags(cmd, &strict)
	addRulesFlag(cmd, &ruleFiles)
	return cmd
}

// validate counts the deprecations that are errors among its findings, since they too would stop apply.
func (a *app) validate(cmd *cobra.Command, ruleFiles []string) (rules.Findings, error) {
	stale, err := a.loadAndWarn(cmd, offline)
	if err != nil {
		return nil, err
	}
	own, err := loadRules(ruleFiles)
	if err != nil {
		return nil, err
	}
	_, found := a.source.Validate(resolve.Checks{Stale: stale, Rules: own, Workers: a.source.Roles().Workers})
	faults, err := a.connectionFaults()
	return slices.Concat(stale.Of(deprecations.Error), faults, found), err
}

// connectionFaults checks the connection variables of the hosts that a run may log in to.
// Other groups are free to use what Ansible alone supports.
func (a *app) connectionFaults() (rules.Findings, error) {
	limit, err := a.limit()
	if err != nil {
		return nil, err
	}
	roles := a.source.Roles()
	workers := slices.DeleteFunc(slices.Clone(roles.Workers), func(host string) bool { return limit != nil && !limit[host] })
	return a.source.CheckConnections(slices.Concat(roles.Core(), workers), a.settings.Check), nil
}

func (a *app) printFindings(found rules.Findings, options ...report.Option) error {
	return report.Findings(a.out, a.format, found, append(options, report.Verbose(a.verbosity > 0))...)
}

// verdict turns findings that have been printed into an exit code.
func verdict(found rules.Findings, strict bool) error {
	switch {
	case found.Err() != nil:
		return errReported
	case strict && len(found.Of(deprecations.Warning)) > 0:
		return errDiffers
	}
	return nil
}
