package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

func (a *app) renderCommand() *cobra.Command {
	var dir, arch string
	cmd := &cobra.Command{
		Use:   "render -o FOLDER",
		Short: "Write the files of a new cluster into a folder",
		Long: `Writes FOLDER/<host>/<path> for each unit, environment file, manifest and kubeadm configuration.
It contacts no host, makes no certificate, and masks vaulted values. A host's address must be in the inventory, as ip.`,
		Example: "  etcdspray render -i inventory/mycluster -o rendered",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			clusters, err := a.offlineClusters(cmd, arch)
			if err != nil {
				return err
			}
			limit, err := a.limit()
			if err != nil {
				return err
			}
			files, err := a.render(clusters[0])
			if err != nil {
				return badInput(err)
			}
			maps.DeleteFunc(files, func(name string, _ []host.File) bool { return limit != nil && !limit[name] })
			return a.writeRendered(dir, files)
		},
	}
	a.addFormatFlag(cmd)
	requireOutputFolder(cmd, &dir, "the `folder` to write into")
	cmd.Flags().StringVar(&arch, "arch", "amd64", "the hosts' `architecture`, where image_arch is not set")
	return cmd
}

// render refuses to write a value that only a host could tell.
func (a *app) render(cluster *spec.Cluster) (map[string][]host.File, error) {
	hasFiles := func(name string) bool {
		return cluster.Main().Member(name) != nil || slices.Contains(a.source.Roles().ControlPlane, name)
	}
	maps.DeleteFunc(cluster.Hosts, func(name string, _ *spec.Host) bool { return !hasFiles(name) })
	files, err := workflow.Render(cluster)
	if err != nil {
		return nil, err
	}
	for _, f := range cluster.Unknown {
		switch {
		case !slices.ContainsFunc(f.Hosts, hasFiles) || isDownload(f.Name):
		case f.Name == "etcd_memory_limit" && f.IsDefault:
			a.console.WarnOnce("the default of etcd_memory_limit depends on a host's memory, so these files have no limit")
		default:
			return nil, fmt.Errorf("%s; write the value into the inventory, or use `etcdspray plan --diff`", f.Message)
		}
	}
	return files, nil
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
	for _, path := range written {
		fmt.Fprintln(a.out, path)
	}
	return nil
}
