package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

const formatPrometheus = "prometheus"

type statusFlags struct {
	storeFlags
	warnDays uint
	backups  string
}

func (a *app) statusCommand() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the members, the API servers, the nodes, and what to do about each problem",
		Long: "Shows the members, the API servers, the nodes, and what to do about each problem.\n" +
			"Exits with 3 if there is any problem. It answers within the connect timeout, also when hosts are down.",
		Example: "  etcdspray status -i inventory/mycluster\n" +
			"  etcdspray status -i inventory/mycluster --format prometheus --backups s3://backups/mycluster",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := f.storeOf(f.backups)
			if err != nil {
				return err
			}
			return a.look(cmd, func(ctx context.Context, s *workflow.Session) error {
				status, err := s.Status(ctx, days(f.warnDays))
				if err != nil {
					return err
				}
				if f.backups != "" {
					status.AddBackups(ctx, store, f.backups, s.Label())
				}
				if err = a.reportStatus(ctx, s, status); err == nil && !status.Healthy {
					return errDiffers
				}
				return err
			})
		},
	}
	cmd.Flags().Var(formatValue{&a.format, oneOf("text", "json", formatPrometheus)}, "format", "text, json or prometheus")
	addWarnDaysFlag(cmd, &f.warnDays)
	f.add(cmd)
	cmd.Flags().StringVar(&f.backups, "backups", "", "also find the newest backup in this `folder` or s3://BUCKET/PREFIX")
	return cmd
}

func (a *app) reportStatus(ctx context.Context, s *workflow.Session, status *workflow.Status) error {
	if a.format == formatPrometheus {
		m := newMetrics(a.label, time.Now())
		m.addStatus(status)
		// A cluster that cannot be planned for has problems that say why.
		if changes, err := s.Drift(ctx); err == nil {
			m.addDrift(changes)
		} else {
			a.console.Warn("the drift is unknown: " + a.redact(err.Error()))
		}
		a.console.Clear()
		return m.print(a.out)
	}
	if a.console.Clear(); a.wantsJSON() {
		for i, p := range status.Problems {
			status.Problems[i].Message = a.redact(p.Message)
		}
		return ui.JSON(a.out, status)
	}
	a.printStatus(status)
	return nil
}

func (a *app) printStatus(s *workflow.Status) {
	a.printCluster("etcd", s.Report)
	if s.Events != nil {
		a.printCluster("etcd-events", *s.Events)
	}
	if len(s.APIServers) > 0 {
		table := ui.NewTable("API SERVER", "STATE", "ETCD ENDPOINTS")
		for _, server := range s.APIServers {
			state := map[bool]string{true: "ready", false: "not ready"}[server.Ready]
			if server.Stale {
				state += ", stale"
			}
			table.Row(!server.Ready || server.Stale, server.Host, state, strings.Join(server.Endpoints, ","))
		}
		table.Print(a.out)
		fmt.Fprintln(a.out)
	}
	a.printNodes(s.Nodes)
	var differences []string
	for _, d := range s.Differences {
		if !d.IsProblem() {
			differences = append(differences, a.redact(d.String()+", since "+d.Fix))
		}
	}
	ui.List(a.out, "Not as in the inventory:", differences)
	ui.List(a.out, "Advice:", s.Advice)
	if b := s.Stored; b != nil && b.File != "" {
		fmt.Fprintf(a.out, "The newest stored backup is %s, which is %s old.\n", b.File, time.Since(b.Created).Round(time.Second))
	}
	if !s.CertificatesExpire.IsZero() {
		fmt.Fprintln(a.out, "The first certificate expires on", s.CertificatesExpire.Format(time.DateOnly)+".")
	}
	if s.Healthy {
		fmt.Fprintln(a.out, "No problems.")
		return
	}
	fmt.Fprintf(a.out, "%s:\n", ui.Count(len(s.Problems), "problem"))
	for _, p := range s.Problems {
		fmt.Fprintf(a.out, "  - %s\n    fix: %s\n", a.redact(p.Message), p.Fix)
	}
}

func (a *app) printNodes(nodes []workflow.Node) {
	if len(nodes) == 0 {
		return
	}
	table := ui.NewTable("NODE", "HOST", "ROLE", "STATE", "VERSION", "RUNTIME")
	for _, n := range nodes {
		role, state := "worker", "not ready"
		if n.ControlPlane {
			role = "control plane"
		}
		if n.Ready {
			state = "ready"
		}
		if n.Cordoned {
			state += ", cordoned"
		}
		table.Row(!n.Ready, n.Name, n.Host, role, state, n.Version, n.Runtime)
	}
	table.Print(a.out)
	fmt.Fprintln(a.out)
}

func (a *app) printCluster(name string, r etcd.Report) {
	if len(r.Members) == 0 {
		return
	}
	title := strings.TrimSpace("Cluster " + name + " " + r.ClusterID)
	if len(r.Alarms) > 0 {
		title += ", alarms: " + strings.Join(r.Alarms, ", ")
	}
	if !r.NewestBackup.IsZero() {
		title += fmt.Sprintf(", newest backup %s old", time.Since(r.NewestBackup).Round(time.Second))
	}
	fmt.Fprintln(a.out, title)
	table := ui.NewTable("MEMBER", "ID", "HOST", "TYPE", "VERSION", "STATE", "DB SIZE", "RAFT INDEX")
	for _, m := range r.Members {
		state, size, index := m.State, "", ""
		if m.Leader {
			state = "leader"
		}
		if m.Size > 0 {
			size, index = fmt.Sprintf("%s (%d%%)", ui.Size(m.Size), m.Size*100/m.Quota), fmt.Sprint(m.RaftIndex)
		}
		table.Row(!m.Healthy, m.Name, m.ID, m.Host, string(m.Type), m.Version, state, size, index)
	}
	table.Print(a.out)
	fmt.Fprintln(a.out)
}
