package store

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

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
	err  error
}

type image struct {
	references      []string
	files           map[string]string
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
		img, err := assemble(scratch, spec, libc)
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

func assemble(scratch string, spec image, libc map[string]string) (v1.Image, error) {
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Env:        []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
			Entrypoint: spec.entrypoint,
			Cmd:        spec.cmd,
		},
	})
	if err != nil {
		return nil, err
	}
	for i, files := range []map[string]string{libc, spec.files} {
		// On the lab's bridge, inflating a layer costs more than sending it whole.
		archive := filepath.Join(scratch, fmt.Sprint(i))
		if err := writeArchive(archive, gzip.NoCompression, files); err != nil {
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

// writeArchive writes programs, given as name to source, to a reproducible .tar.gz.
func writeArchive(target string, level int, programs map[string]string) error {
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	defer file.Close()
	zipped, err := gzip.NewWriterLevel(file, level)
	if err != nil {
		return err
	}
	entries := maps.Clone(programs)
	for name := range programs {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			entries[dir+"/"] = ""
		}
	}
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := addEntry(archive, name, entries[name]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close(), file.Close())
}

func addEntry(archive *tar.Writer, name, source string) error {
	header := &tar.Header{Name: name, Mode: 0o755, ModTime: time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)}
	if strings.HasSuffix(name, "/") {
		return archive.WriteHeader(header)
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header.Size = info.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}
