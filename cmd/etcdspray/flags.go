package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/report"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

// formatValue is a --format that refuses what its command cannot print.
type formatValue struct {
	format *string
	check  func(string) error
}

func (f formatValue) String() string { return *f.format }
func (f formatValue) Type() string   { return "format" }

func (f formatValue) Set(format string) error {
	*f.format = format
	return f.check(format)
}

func (a *app) addFormatFlag(cmd *cobra.Command) {
	cmd.Flags().Var(formatValue{&a.format, oneOf("text", "json")}, "format", "text or json")
}

func oneOf(formats ...string) func(string) error {
	return func(format string) error {
		if last := len(formats) - 1; !slices.Contains(formats, format) {
			return fmt.Errorf("it must be %s or %s", strings.Join(formats[:last], ", "), formats[last])
		}
		return nil
	}
}

func (a *app) wantsJSON() bool { return a.format == "json" }

// addFindingsFlags is for a command that prints findings.
func (a *app) addFindingsFlags(cmd *cobra.Command, strict *bool) {
	cmd.Flags().Var(formatValue{&a.format, report.CheckFormat}, "format", report.Formats)
	cmd.Flags().BoolVar(strict, "strict", false, "exit with 3 on a warning")
}

func addRulesFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVar(files, "rules", nil, "a `file` of your own validation rules; repeatable")
}

func addDowntimeFlag(cmd *cobra.Command, allow *bool) {
	cmd.Flags().BoolVar(allow, "allow-downtime", false,
		"restart a member even if that costs quorum, or an API server while another is down")
}

func addDowngradeFlag(cmd *cobra.Command, allow *bool) {
	cmd.Flags().BoolVar(allow, "allow-downgrade", false, "accept an etcd_version below the running one")
}

func addWarnDaysFlag(cmd *cobra.Command, warnDays *uint) {
	cmd.Flags().UintVar(warnDays, "warn-days", 30, "count a certificate as a problem this many `days` before it expires")
}

// days stops short of the 292 years that a Duration holds.
func days(n uint) time.Duration { return time.Duration(min(n, 100_000)) * 24 * time.Hour }

// requireOutputFolder adds -o. It may not be empty, or a shell variable that was not set would fill the working directory.
func requireOutputFolder(cmd *cobra.Command, dir *string, usage string) {
	cmd.Flags().StringVarP(dir, "output", "o", "", usage)
	_ = cmd.MarkFlagRequired("output")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *dir == "" {
			return badInput(errors.New("--output is empty; name a folder"))
		}
		return nil
	}
}

// tagNames are Kubespray's. It has CoreDNS among its apps.
var tagNames = []string{"etcd", "control-plane", "node", "network", "coredns", "apps", "node-label", "node-taint", "client"}

// These go with whatever part creates something, so they can only be skipped.
const preflightTag, packagesTag = "preflight", "system-packages"

type tagFlags struct{ tags, skipTags []string }

func (f *tagFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringSliceVarP(&f.tags, "tags", "t", nil, "do only these `parts`: "+strings.Join(tagNames, ", "))
	cmd.Flags().StringSliceVar(&f.skipTags, "skip-tags", nil, "leave these `parts` out; also "+preflightTag+" and "+packagesTag)
}

func (f *tagFlags) parts() (workflow.Parts, error) {
	skipped := slices.DeleteFunc(slices.Clone(f.skipTags), func(tag string) bool { return tag == preflightTag || tag == packagesTag })
	for _, tag := range slices.Concat(f.tags, skipped) {
		if tag != "all" && !slices.Contains(tagNames, tag) {
			return workflow.Parts{}, badInput(fmt.Errorf("there is no tag %q; the tags are %s", tag, strings.Join(tagNames, ", ")))
		}
	}
	chosen := func(names ...string) bool {
		isNamed := func(tag string) bool { return tag == "all" || slices.Contains(names, tag) }
		return (len(f.tags) == 0 || slices.ContainsFunc(f.tags, isNamed)) && !slices.ContainsFunc(f.skipTags, isNamed)
	}
	parts := workflow.Parts{Etcd: chosen("etcd"), ControlPlane: chosen("control-plane"), Nodes: chosen("node"), Client: chosen("client")}
	parts.Addons.Network, parts.Addons.DNS = chosen("network"), chosen("coredns", "apps")
	parts.Addons.Labels, parts.Addons.Taints = chosen("node-label"), chosen("node-taint")
	return parts, nil
}
