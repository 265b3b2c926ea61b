package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) renderCommand() *cobra.Command {
	var dir, arch string
	cmd := &cobra.Command{
		Use:   "render -o FOLDER",
		Short: "Write the files of a new cluster into a folder",
		Long: `Writes FOLDER/<host>/<path> for each unit, environment file, manifest and kubeadm configuration.
It contacts no host, makes no certificate, and masks vaulted values.`,
		Example: "  etcdspray render -i inventory/mycluster -o rendered",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, err := a.offlineCluster(cmd, arch)
			if err != nil {
				return err
			}
			limit, err := a.limit()
			if err != nil {
				return err
			}
			files, err := workflow.Render(cluster)
			if err != nil {
				return badInput(err)
			}
			maps.DeleteFunc(files, func(name string, _ []host.File) bool { return limit != nil && !limit[name] })
			return a.writeRendered(dir, files)
		},
	}
	a.addFormatFlag(cmd)
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the `folder` to write into")
	cmd.Flags().StringVar(&arch, "arch", "amd64", "the hosts' `architecture`, where image_arch is not set")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

func (a *app) writeRendered(dir string, files map[string][]host.File) error {
	written := []string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, f := range files[name] {
			path := filepath.Join(dir, name, f.Path)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := atomicfile.WriteBytes(path, f.Mode, []byte(a.redact(string(f.Content)))); err != nil {
				return err
			}
			written = append(written, path)
		}
	}
	if a.wantsJSON() {
		return ui.JSON(a.out, map[string][]string{"files": written})
	}
	_, err := fmt.Fprintln(a.out, strings.Join(written, "\n"))
	return err
}
