package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

var powerActions = map[string]func(*lab.Host, context.Context) error{
	"off": (*lab.Host).Kill, "on": (*lab.Host).Boot, "wipe": (*lab.Host).Wipe,
	"disconnect": (*lab.Host).Disconnect, "connect": (*lab.Host).Connect,
}

func powerCommand(name *lab.Name) *cobra.Command {
	return &cobra.Command{
		Use:   "power off|on|wipe|disconnect|connect N",
		Short: "Cut or restore host N's power, give it a fresh disk, or pull or replace its cable",
		Args:  cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			if powerActions[args[0]] == nil {
				return fmt.Errorf("unknown action %q: use off, on, wipe, disconnect or connect", args[0])
			}
			_, err := askDaemon(*name, request{Power: args[0], Host: hostName(args[1])})
			return err
		},
	}
}

func hostName(number string) string { return "n" + strings.TrimPrefix(number, "n") }

func switchPower(ctx context.Context, l *lab.Lab, action, name string) error {
	for _, h := range l.Hosts {
		if h.Name == name {
			return powerActions[action](h, ctx)
		}
	}
	return fmt.Errorf("the lab has no host %s: its hosts are 1 to %d", name, len(l.Hosts))
}
