package store

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// ReferenceAnnotation is where an OCI layout keeps the name of an image.
const ReferenceAnnotation = "org.opencontainers.image.ref.name"

// packer fills the folder of a release. It keeps the first error and does
// nothing after it, so that a recipe reads as a plain list.
type packer struct {
	Release
	base string
	// packages is the layer over base that images take installed files from.
	packages string
	err      error
}

type image struct {
	references []string
	// files maps names in the image to programs.
	files map[string]string
	// installed has patterns of files from Debian's packages. They keep their names, and bring their libraries.
	installed []string
	// other has whatever is no program.
	other           tree
	user            string
	entrypoint, cmd []string
}

func (p *packer) do(step func() error) {
	if p.err == nil {
		p.err = step()
	}
}

func (p *packer) glob(root, pattern string) (files []string) {
	p.do(func() (err error) {
		files, err = filepath.Glob(filepath.Join(root, pattern))
		if err == nil && len(files) == 0 {
			return fmt.Errorf("%s has no %s", root, pattern)
		}
		return err
	})
	return files
}

// keep adds files that the lab itself uses.
func (p *packer) keep(folder string, files ...string) {
	p.do(func() error { return linkInto(filepath.Join(p.Dir, folder), files...) })
}

func (p *packer) publish(url string, write func(path string) error) {
	target := filepath.Join(p.Files(), url)
	p.do(func() error { return os.MkdirAll(filepath.Dir(target), 0o755) })
	p.do(func() error { return write(target) })
}

func (p *packer) file(url, source string) {
	p.publish(url, func(target string) error { return os.Link(source, target) })
}

func (p *packer) text(url, content string) {
	p.publish(url, func(target string) error { return os.WriteFile(target, []byte(content), 0o644) })
}

func (p *packer) archive(url string, files map[string]string) {
	p.publish(url, func(target string) error { return writeArchive(target, gzip.BestSpeed, files) })
}

// checksum records the checksum of a published file, and returns it in hex.
func (p *packer) checksum(variable, url string) (sum string) {
	p.do(func() error {
		data, err := os.ReadFile(filepath.Join(p.Files(), url))
		if err != nil {
			return err
		}
		sum = fmt.Sprintf("%x", sha256.Sum256(data))
		return sys.WriteFile(filepath.Join(p.checksums(), variable), "sha256:"+sum, 0o644)
	})
	return sum
}

func (p *packer) image(spec image) {
	libc := p.libc()
	p.do(func() error {
		scratch, err := os.MkdirTemp(p.Dir, "layers")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		content, err := installedFiles([]string{p.packages, p.base}, spec.installed, libc)
		if err != nil {
			return err
		}
		maps.Copy(content, programTree(spec.files))
		maps.Copy(content, spec.other)
		img, err := assemble(scratch, spec, programTree(libc), content)
		if err != nil {
			return err
		}
		store, err := layout.FromPath(p.Images())
		if errors.Is(err, os.ErrNotExist) {
			store, err = layout.Write(p.Images(), empty.Index)
		}
		for _, reference := range spec.references {
			if err == nil {
				err = store.AppendImage(img, layout.WithAnnotations(map[string]string{ReferenceAnnotation: reference}))
			}
		}
		return err
	})
}

// libc lists the loader and the libraries that programs from Debian and conda-forge need.
func (p *packer) libc() map[string]string {
	files := map[string]string{}
	for _, name := range []string{"libc.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2"} {
		maps.Copy(files, under("lib", p.glob(p.base, "usr/lib/*-linux-gnu/"+name)...))
	}
	loader := p.glob(p.base, "usr/lib/*-linux-gnu/ld-linux-*")
	maps.Copy(files, under("lib", loader...))
	maps.Copy(files, under("lib64", loader...))
	return files
}

func assemble(scratch string, spec image, layers ...tree) (v1.Image, error) {
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Env:        []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
			Entrypoint: spec.entrypoint,
			Cmd:        spec.cmd,
			User:       spec.user,
		},
	})
	if err != nil {
		return nil, err
	}
	for i, files := range layers {
		// On the lab's bridge, inflating a layer costs more than sending it whole.
		archive := filepath.Join(scratch, fmt.Sprint(i))
		if err := writeTree(archive, gzip.NoCompression, files); err != nil {
			return nil, err
		}
		layer, err := tarball.LayerFromFile(archive)
		if err != nil {
			return nil, err
		}
		if img, err = mutate.AppendLayers(img, layer); err != nil {
			return nil, err
		}
	}
	return img, nil
}

// images packs images whose installed files come from a layer of packages.
func (p *packer) images(packages string, specs []image) {
	p.packages = packages
	for _, spec := range specs {
		p.image(spec)
	}
}

// imageInputs is the recipe for [packer.images], so that a changed image is packed again.
func imageInputs(packages string, specs []image) []string {
	return []string{packages, fmt.Sprint(specs)}
}
