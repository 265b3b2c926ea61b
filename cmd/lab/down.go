package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func downCommand(name *lab.Name) *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Remove the lab that \"lab up\" started, or what a crashed lab left",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := askDaemon(*name, request{Down: true}); !errors.Is(err, errNoLab) {
				return err
			}
			return lab.Clean(cmd.Context(), *name)
		},
	}
}
