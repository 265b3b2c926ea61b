package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) defragCommand() *cobra.Command {
	f, allowDowntime := &changeFlags{}, false
	cmd := &cobra.Command{
		Use:   "defrag",
		Short: "Shrink the databases, and clear a NOSPACE alarm",
		Long: `Defragments one member at a time, the leader last. If the quota is full, it first compacts the
history up to the current revision, and clears the alarm once there is room.`,
		Example: "  etcdspray defrag -i inventory/mycluster",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.change(cmd, f, func(ctx context.Context, s *workflow.Session) error { return s.Defrag(ctx, allowDowntime) })
		},
	}
	a.addChangeFlags(cmd, f)
	addDowntimeFlag(cmd, &allowDowntime)
	return cmd
}
