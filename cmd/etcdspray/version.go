package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/ui"
)

// version and commit are set by the linker in a release. `go install` leaves them to the build information.
var version, commit string

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func buildInfo() build {
	b := build{version, commit, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = cmp.Or(b.Commit, setting.Value)
			}
		}
	}
	return b
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Tell which build this is",
		Example: "  etcdspray version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			b := buildInfo()
			if a.wantsJSON() {
				return ui.JSON(a.out, b)
			}
			details := b.Go + ", " + b.Platform
			if b.Commit != "" {
				details = fmt.Sprintf("commit %.12s, %s", b.Commit, details)
			}
			_, err := fmt.Fprintf(a.out, "etcdspray %s (%s)\n", b.Version, details)
			return err
		},
	}
	a.addFormatFlag(cmd)
	return cmd
}
