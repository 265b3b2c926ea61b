package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/ui"
)

func (a *app) artifactsCommand() *cobra.Command {
	var arches []string
	cmd := &cobra.Command{
		Use:   "artifacts",
		Short: "List the files and images that the inventory needs",
		Long: "Lists the files and images that the inventory needs, as the mirror variables have remapped them,\n" +
			"whether or not the hosts have them already.",
		Example: "  etcdspray artifacts -i inventory/mycluster --arch amd64,arm64",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, images, err := a.artifacts(cmd, arches)
			if err != nil {
				return err
			}
			return a.printArtifacts(files, images)
		},
	}
	a.addFormatFlag(cmd)
	cmd.PersistentFlags().StringSliceVar(&arches, "arch", []string{"amd64"}, "the hosts' `architectures`, where image_arch is not set")
	cmd.AddCommand(a.pullCommand(&arches))
	return cmd
}

func (a *app) artifacts(cmd *cobra.Command, arches []string) ([]artifact.File, []artifact.Image, error) {
	clusters, err := a.offlineClusters(cmd, arches...)
	if err != nil {
		return nil, nil, err
	}
	limit, err := a.limit()
	if err != nil {
		return nil, nil, err
	}
	inScope := func(name string) bool { return limit == nil || limit[name] }
	for _, cluster := range clusters {
		maps.DeleteFunc(cluster.Hosts, func(name string, _ *spec.Host) bool { return !inScope(name) })
		for _, f := range cluster.Unknown {
			if (isDownload(f.Name) || isImage(f.Name)) && slices.ContainsFunc(f.Hosts, inScope) {
				return nil, nil, badInput(fmt.Errorf("%s; use image_arch, or write the value into the inventory", f.Message))
			}
		}
	}
	files, images := spec.Artifacts(clusters...)
	return files, images, nil
}

func isDownload(variable string) bool {
	return strings.HasSuffix(variable, "_download_url") || strings.HasSuffix(variable, "_checksum")
}

func isImage(variable string) bool { return strings.Contains(variable, "image_") }

func (a *app) printArtifacts(files []artifact.File, images []artifact.Image) error {
	type entry struct {
		Name     string `json:"name"`
		URL      string `json:"url,omitempty"`
		Checksum string `json:"checksum,omitempty"`
		Arch     string `json:"arch,omitempty"`
	}
	listed, table := map[string][]entry{"files": {}, "images": {}}, ui.NewTable("KIND", "SOURCE", "CHECKSUM OR ARCHITECTURE")
	for _, f := range files {
		listed["files"] = append(listed["files"], entry{Name: f.Name, URL: a.redact(f.PublicURL()), Checksum: f.Checksum})
		if f.Checksum == "" {
			f.Checksum = "unknown; set " + f.Variable
		}
		table.Row(false, "file", a.redact(f.PublicURL()), f.Checksum)
	}
	for _, image := range images {
		listed["images"] = append(listed["images"], entry{Name: a.redact(image.String()), Arch: image.Arch})
		table.Row(false, "image", a.redact(image.String()), image.Arch)
	}
	if a.wantsJSON() {
		return ui.JSON(a.out, listed)
	}
	table.Print(a.out)
	return nil
}

func (a *app) pullCommand(arches *[]string) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "pull -o FOLDER",
		Short: "Download the files and images into a verified bundle",
		Long: "Downloads the files and images into a verified bundle.\n" +
			"`apply --artifacts FOLDER` deploys from it with no download. Registries' logins come from ~/.docker/config.json.",
		Example: "  etcdspray artifacts pull -i inventory/mycluster -o bundle",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, images, err := a.artifacts(cmd, *arches)
			if err != nil {
				return err
			}
			store, err := a.store("")
			if err != nil {
				return err
			}
			defer store.Close()
			for _, f := range files {
				if err := store.Check(f); err != nil {
					return badInput(err)
				}
			}
			bundle, err := store.Pull(cmd.Context(), dir, files, images)
			if a.console.Clear(); err != nil {
				return err
			}
			if a.wantsJSON() {
				return ui.JSON(a.out, bundle)
			}
			_, err = fmt.Fprintf(a.out, "%s holds %s and %s.\n", dir, ui.Count(len(files), "file"), ui.Count(len(images), "image"))
			return err
		},
	}
	a.addFormatFlag(cmd)
	requireOutputFolder(cmd, &dir, "the `folder` of the bundle")
	return cmd
}
