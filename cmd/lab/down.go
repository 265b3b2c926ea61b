package main

import (
	"errors"
	"io"
	"net"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func downCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Remove the lab that \"lab up\" started, or what a crashed lab left",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: keeperSocket})
			if err != nil {
				return lab.Clean(cmd.Context())
			}
			defer conn.Close()
			if _, err := io.WriteString(conn, "down"); err != nil {
				return err
			}
			if err := conn.CloseWrite(); err != nil {
				return err
			}
			complaint, err := io.ReadAll(conn)
			if len(complaint) > 0 {
				return errors.New(string(complaint))
			}
			return err
		},
	}
}
