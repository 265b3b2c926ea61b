package spec

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
)

// File and Image are what a host needs from outside.
type (
	File  = artifact.File
	Image = artifact.Image
)

// Artifacts lists every file and image that the clusters' hosts could need, each once.
func Artifacts(clusters ...*Cluster) (files []File, images []Image) {
	for _, c := range clusters {
		files, images = c.appendArtifacts(files, images)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name+a.URL, b.Name+b.URL) })
	slices.SortFunc(images, func(a, b Image) int { return strings.Compare(a.String()+a.Arch, b.String()+b.Arch) })
	return slices.Compact(files), slices.Compact(images)
}

func (c *Cluster) appendArtifacts(files []File, images []Image) ([]File, []Image) {
	for _, h := range c.Hosts {
		if c.Main().Member(h.Name) != nil {
			files = append(files, h.Archive)
			if h.Type != TypeHost {
				images = append(images, h.Image)
			}
		}
		if h.Node != nil {
			for _, f := range h.Node.Files {
				files = append(files, f)
			}
			images = append(images, h.Node.Pause)
			images = append(images, slices.Concat(h.Node.Images, h.Node.NetworkImages, h.Node.DNSImages)...)
			if h.Node.LoadBalancerImage != (Image{}) {
				images = append(images, h.Node.LoadBalancerImage)
			}
		}
	}
	if k := c.Kubernetes; k != nil && k.Network != nil && k.Network.Plugin != CustomCNI {
		files = append(files, k.Network.Manifest)
	}
	return files, images
}
