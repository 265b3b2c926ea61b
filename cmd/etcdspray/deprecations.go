package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/report"
)

type deprecationsFlags struct {
	deprecations.Options
	strict, fix, check, diff bool
}

func (a *app) deprecationsCommand() *cobra.Command {
	var f deprecationsFlags
	cmd := &cobra.Command{
		Use:   "deprecations",
		Short: "Report, and fix, what Kubespray has renamed, removed or changed",
		Long: `Finds the variables, values and groups that Kubespray no longer reads as they are written.
Exits with 2 if etcdspray would deploy the wrong thing.

--fix rewrites only the affected bytes, and only where every host keeps the same effective
values. The comment "# etcdspray:ignore RULE", on a line or above it, silences a finding.`,
		Example: `  etcdspray deprecations -i inventory/mycluster
  etcdspray deprecations -i inventory/mycluster --fix --check --diff
  etcdspray deprecations -i inventory/mycluster --target 2.28 --strict --format sarif`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.validate(); err != nil {
				return badInput(err)
			}
			if err := a.load(cmd, offline); err != nil {
				return err
			}
			// "No findings" would pass a pipeline that has checked nothing.
			if given := a.settings.InventoryOptions(); len(given.Sources)+len(given.ExtraVars) == 0 {
				return badInput(errors.New("there is no inventory to check; give one with -i"))
			}
			if f.fix {
				return a.fixDeprecations(f)
			}
			return a.reportDeprecations(f)
		},
	}
	a.addFindingsFlags(cmd, &f.strict)
	flags := cmd.Flags()
	flags.StringVar(&f.Target, "target", "", "the Kubespray `release` to report for, such as 2.28 (default master)")
	flags.StringSliceVar(&f.Ignore, "ignore", nil, "a `rule` or variable to keep quiet about; repeatable")
	flags.BoolVar(&f.fix, "fix", false, "rewrite the files")
	flags.BoolVarP(&f.check, "check", "C", false, "with --fix, write nothing")
	flags.BoolVarP(&f.diff, "diff", "D", false, "with --fix, show how files change")
	return cmd
}

func (f deprecationsFlags) validate() error {
	if (f.check || f.diff) && !f.fix {
		return errors.New("--check and --diff go with --fix; for a preview, give all three")
	}
	for _, word := range f.Ignore {
		if !deprecations.Known(word) {
			return fmt.Errorf("--ignore %s: there is no such rule; the report shows each finding's rule in brackets", word)
		}
	}
	return nil
}

func (a *app) reportDeprecations(f deprecationsFlags) error {
	found, err := a.deprecations(f.Options)
	if err != nil {
		return err
	}
	return cmp.Or(a.printFindings(found), verdict(found, f.strict))
}

func (a *app) fixDeprecations(f deprecationsFlags) error {
	if a.settings.Limit != "" {
		return badInput(errors.New("--fix changes files that hosts share, so it cannot take --limit"))
	}
	f.EtcdVersion = a.etcdVersion()
	patch, err := deprecations.Fix(a.settings.InventoryOptions(), f.Options)
	if err != nil {
		return badInput(err)
	}
	done := report.Fix{Fixed: patch.Fixed, Paths: patch.Paths(), Written: !f.check}
	if f.diff {
		done.Diff = patch.Diff()
	}
	onDisk := patch.Left
	if f.check {
		onDisk = slices.Concat(patch.Fixed, patch.Left)
	} else if err := patch.Apply(); err != nil {
		return err
	}
	return cmp.Or(a.printFindings(patch.Left, report.AfterFix(done)), verdict(onDisk, f.strict))
}

// etcdVersion is the version that the inventory asks for; "" if it cannot be read, which validate reports.
func (a *app) etcdVersion() string {
	roles := a.source.Roles()
	hosts := slices.Concat(roles.Etcd, roles.ControlPlane)
	if len(hosts) == 0 {
		return ""
	}
	value, _, _ := a.source.Vars().Lookup(hosts[0], "etcd_version")
	version, _ := value.Data.(string)
	return version
}
