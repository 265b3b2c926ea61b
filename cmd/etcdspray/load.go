package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/settings"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// reach says whether a command goes to the hosts. Only then may a lookup run a program or write a file.
type reach bool

const (
	offline reach = false
	online  reach = true
)

// loadSettings reads the flags, the environment and ansible.cfg.
func (a *app) loadSettings(cmd *cobra.Command) (err error) {
	if a.settings, err = settings.Load(cmd.Flags()); err != nil {
		return badInput(err)
	}
	for _, warning := range a.settings.Warnings {
		a.console.WarnOnce(warning)
	}
	a.settings.Warn = a.console.WarnOnce
	if ask := a.settings.Ask; ask != nil {
		a.settings.Ask = func(ctx context.Context, question string, echo bool) (answer string, err error) {
			a.console.Quietly(func() { answer, err = ask(ctx, question, echo) })
			return answer, err
		}
	}
	return nil
}

// loadInventory reads the inventory as Ansible would.
func (a *app) loadInventory(cmd *cobra.Command, r reach) (err error) {
	if err := a.loadSettings(cmd); err != nil {
		return err
	}
	options := a.settings.InventoryOptions()
	options.AllowSideEffects = bool(r)
	if a.inventory, err = inventory.Load(options); err != nil {
		return badInput(err)
	}
	a.warnAbout(a.inventory)
	return nil
}

func (a *app) warnAbout(inv *inventory.Inventory) {
	for _, w := range inv.Warnings() {
		a.console.WarnOnce(w.String())
	}
}

// load also sets the inventory up as Kubespray would.
func (a *app) load(cmd *cobra.Command, r reach) error {
	if err := a.loadInventory(cmd, r); err != nil {
		return err
	}
	a.source = resolve.New(a.inventory)
	// The groups that Kubespray adds bring more files into use.
	a.warnAbout(a.source.Inventory())
	return badInput(a.source.Inventory().Err())
}

// loadAndWarn is load for a command that uses the variables: it warns of those that are deprecated.
func (a *app) loadAndWarn(cmd *cobra.Command, r reach) (stale rules.Findings, err error) {
	if err := a.load(cmd, r); err != nil {
		return nil, err
	}
	if stale, err = a.deprecations(deprecations.Options{}); err != nil {
		return nil, err
	}
	// An old inventory has dozens, and they must not bury what a run has to say.
	const most = 10
	warnings := stale.EtcdFirst().Of(deprecations.Warning)
	for _, f := range warnings[:min(most, len(warnings))] {
		a.console.WarnOnce(rules.Describe(f))
	}
	if len(warnings) > most {
		a.console.Warnf("and %d more; `etcdspray deprecations` lists them all", len(warnings)-most)
	}
	if r == offline {
		return stale, nil
	}
	faults, err := a.connectionFaults()
	return slices.Concat(stale, faults), err
}

func (a *app) deprecations(options deprecations.Options) (rules.Findings, error) {
	found, err := a.source.Deprecations(options)
	if err != nil {
		return nil, badInput(err)
	}
	return a.withinLimit(found)
}

func (a *app) withinLimit(found rules.Findings) (rules.Findings, error) {
	limit, err := a.limit()
	return a.source.WithinLimit(found, limit), err
}

// offlineClusters are the valid clusters that the inventory alone gives, with all their workers: one for each architecture.
func (a *app) offlineClusters(cmd *cobra.Command, arches ...string) ([]*spec.Cluster, error) {
	known := []string{"amd64", "arm64", "arm", "ppc64le", "s390x"}
	if len(arches) == 0 || slices.ContainsFunc(arches, func(arch string) bool { return !slices.Contains(known, arch) }) {
		return nil, badInput(fmt.Errorf("--arch takes %s", strings.Join(known, ", ")))
	}
	stale, err := a.loadAndWarn(cmd, offline)
	if err != nil {
		return nil, err
	}
	var clusters []*spec.Cluster
	for _, arch := range arches {
		source := a.source.With(resolve.Observed{Arch: arch})
		cluster, found := source.Validate(resolve.Checks{Stale: stale, Workers: source.Roles().Workers})
		for _, f := range found.Of(deprecations.Warning) {
			a.console.WarnOnce(rules.Describe(f))
		}
		if err := slices.Concat(stale, found).Err(); err != nil {
			return nil, err
		}
		clusters = append(clusters, cluster)
	}
	return clusters, nil
}

// limit gives the hosts that --limit matches, or nil without one.
func (a *app) limit() (map[string]bool, error) {
	if a.settings.Limit == "" {
		return nil, nil
	}
	hosts, err := a.match(a.source.Inventory())
	matched := map[string]bool{}
	for _, host := range hosts {
		matched[host] = true
	}
	return matched, err
}

func (a *app) match(inv *inventory.Inventory) ([]string, error) {
	hosts, err := inv.Match(a.settings.Limit)
	if err == nil && len(hosts) == 0 {
		err = fmt.Errorf("--limit %s matches no host", a.settings.Limit)
	}
	if err != nil {
		return nil, badInput(err)
	}
	for _, term := range inv.Unmatched(a.settings.Limit) {
		a.console.WarnOnce(term + " in --limit is no host and no group")
	}
	return hosts, nil
}

func loadRules(files []string) ([]*rules.Rule, error) {
	var all []*rules.Rule
	for _, file := range files {
		loaded, err := rules.Load(file)
		if err != nil {
			return nil, err
		}
		all = append(all, loaded...)
	}
	return all, nil
}
