package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/inventory"
)

type explainFlags struct {
	host              string
	live, showSecrets bool
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain VARIABLE",
		Short: "Show the value that apply would use, and every definition of it",
		Long: `Shows the value that apply would use, and every definition of it. It works offline: a value that depends
on a host's facts, or a default that a running cluster overrules, takes --live, which logs in to the hosts.`,
		Example: "  etcdspray inventory explain etcd_deployment_type -i inventory/mycluster --host node1",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.live {
				return a.look(cmd, func(ctx context.Context, s *workflow.Session) error {
					return a.explain(args[0], f, func(hosts []string) (*resolve.Source, error) { return s.Resolved(ctx, hosts...) })
				})
			}
			stale, err := a.loadAndWarn(cmd, offline)
			if err != nil {
				return err
			}
			// The explanation is what helps with such an error, so it comes first.
			fromFiles := func([]string) (*resolve.Source, error) { return a.source, nil }
			return errors.Join(a.explain(args[0], f, fromFiles), stale.About(args[0]).Err())
		},
	}
	a.addFormatFlag(cmd)
	cmd.Flags().StringVar(&f.host, "host", "", "explain it for this `host` only")
	cmd.Flags().BoolVar(&f.live, "live", false, "log in to the hosts for their facts and the running cluster")
	cmd.Flags().BoolVar(&f.showSecrets, "show-secrets", false, "print a vaulted value")
	return cmd
}

type explanation struct {
	// Value is inventory data.
	Value   any      `json:"value"`
	Defined bool     `json:"defined"`
	Origins []origin `json:"origins"`
}

type origin struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Wins bool   `json:"wins"`
	// Name differs from the variable's for a deprecated one that maps onto it.
	Name  string `json:"name"`
	Scope string `json:"scope"`
}

func (a *app) explain(name string, f explainFlags, sourceFor func(hosts []string) (*resolve.Source, error)) error {
	hosts, err := a.hostsToExplain(f.host)
	if err != nil {
		return err
	}
	source, err := sourceFor(hosts)
	if a.console.Clear(); err != nil {
		return err
	}
	all := map[string]explanation{}
	for _, host := range hosts {
		e, err := source.Explain(host, name)
		if errors.Is(err, spec.ErrNoFacts) {
			err = fmt.Errorf("%w; --live asks the hosts", err)
		}
		if err != nil {
			return badInput(err)
		}
		if e.Secret && !f.showSecrets {
			e.Value = "(vaulted)"
		}
		all[host] = explanation{e.Value, e.Defined, origins(e)}
	}
	if !slices.ContainsFunc(hosts, func(host string) bool { return all[host].Defined }) {
		return badInput(fmt.Errorf("nothing defines %s, and it has no default", name))
	}
	if a.wantsJSON() {
		return ui.JSON(a.out, map[string]map[string]explanation{"hosts": all})
	}
	return a.printExplanations(name, hosts, all)
}

func (a *app) hostsToExplain(host string) ([]string, error) {
	hosts := slices.Clone(a.source.Inventory().Hosts())
	if host != "" && !slices.Contains(hosts, host) {
		return nil, badInput(fmt.Errorf("the inventory has no host %s", host))
	}
	if len(hosts) == 0 {
		return nil, badInput(errors.New("the inventory has no host; give one with -i"))
	}
	limit, err := a.limit()
	if err == nil && host != "" && limit != nil && !limit[host] {
		err = badInput(fmt.Errorf("--limit leaves out the host %s", host))
	}
	return slices.DeleteFunc(hosts, func(h string) bool { return host != "" && h != host || limit != nil && !limit[h] }), err
}

// origins lists the definitions, the strongest first.
func origins(e resolve.Explanation) []origin {
	all := []origin{}
	for _, def := range slices.Backward(e.Origins) {
		scope := map[inventory.Scope]string{
			inventory.ScopeGroup: "group ", inventory.ScopeHost: "host ", inventory.ScopeExtra: "extra variable",
		}[def.Scope]
		all = append(all, origin{def.Pos.File, def.Pos.Line, def == e.Winner, def.Name, scope + def.Owner})
	}
	return all
}

// printExplanations prints hosts that agree in everything together.
func (a *app) printExplanations(name string, hosts []string, all map[string]explanation) error {
	var texts []string
	sharing := map[string][]string{}
	for _, host := range hosts {
		text, err := all[host].text(name)
		if err != nil {
			return err
		}
		if sharing[text] == nil {
			texts = append(texts, text)
		}
		sharing[text] = append(sharing[text], host)
	}
	for _, text := range texts {
		fmt.Fprintf(a.out, "%s: %s", strings.Join(sharing[text], ", "), text)
	}
	return nil
}

func (e explanation) text(name string) (string, error) {
	if !e.Defined {
		return "not defined\n", nil
	}
	var text strings.Builder
	value := json.NewEncoder(&text)
	value.SetEscapeHTML(false)
	if err := value.Encode(e.Value); err != nil {
		return "", err
	}
	if !slices.ContainsFunc(e.Origins, func(o origin) bool { return o.Wins }) {
		text.WriteString("  from       a default or a fact\n")
	}
	for _, o := range e.Origins {
		role, through := "overrides", ""
		if o.Wins {
			role = "from"
		}
		if o.Name != name {
			through = ", through the deprecated " + o.Name
		}
		fmt.Fprintf(&text, "  %-10s %s (%s%s)\n", role, inventory.Position{File: o.File, Line: o.Line}, o.Scope, through)
	}
	return text.String(), nil
}
