package artifact

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
)

const (
	bundleIndex  = "bundle.json"
	bundleFormat = 1
)

// Bundle is a folder with all that an inventory needs, for hosts that reach no mirror and no registry.
type Bundle struct {
	dir    string
	Format int     `json:"format"`
	Files  []Entry `json:"files"`
	Images []Entry `json:"images"`
}

// Entry is one file of a bundle.
type Entry struct {
	// Name is a file's [File.Name]. An entry without one goes by its checksum alone.
	Name string `json:"name,omitempty"`
	// Source is a file's URL or an image's reference.
	Source   string `json:"source"`
	Arch     string `json:"arch,omitempty"`
	Path     string `json:"path"`
	Checksum string `json:"checksum"`
}

// OpenBundle reads a bundle's index. Each file is verified when it is used.
func OpenBundle(dir string) (*Bundle, error) {
	index := filepath.Join(dir, bundleIndex)
	data, err := os.ReadFile(index)
	if err != nil {
		return nil, fmt.Errorf("%s is not a bundle (%w); make one with `etcdspray artifacts pull -o %[1]s`", dir, err)
	}
	b := &Bundle{dir: dir}
	if err := json.Unmarshal(data, b); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); copy the bundle again", index, err)
	}
	if b.Format != bundleFormat {
		return nil, fmt.Errorf("%s has format %d, and this etcdspray reads format %d; make the bundle with this version",
			index, b.Format, bundleFormat)
	}
	for _, e := range slices.Concat(b.Files, b.Images) {
		if !filepath.IsLocal(e.Path) {
			return nil, fmt.Errorf("%s names %q, which is outside the bundle; make the bundle again", index, e.Path)
		}
	}
	return b, nil
}

func (b *Bundle) verify(path, checksum string) error {
	if err := verify(path, checksum); err != nil {
		return fmt.Errorf("%w; copy the bundle again, or run `etcdspray artifacts pull` again", err)
	}
	return nil
}

func (b *Bundle) lacks(what string) error {
	return fmt.Errorf("the bundle %s lacks %s; run `etcdspray artifacts pull` again with this inventory", b.dir, what)
}

// file finds a file by its name and content, whichever mirror it came from.
func (b *Bundle) file(f File) (string, error) {
	for _, e := range b.Files {
		if e.Checksum == f.Checksum && cmp.Or(e.Name, f.Name) == f.Name {
			return filepath.Join(b.dir, e.Path), nil
		}
	}
	return "", b.lacks(f.Name + " with checksum " + f.Checksum)
}

func (b *Bundle) image(image Image) (Entry, error) {
	for _, e := range b.Images {
		if e.Source == image.String() && e.Arch == image.Arch {
			return e, nil
		}
	}
	return Entry{}, b.lacks(fmt.Sprintf("the image %s (%s)", image, image.Arch))
}

// CheckImages fails if there is a bundle, and it lacks one of the images.
func (s *Store) CheckImages(images ...Image) error {
	for _, image := range images {
		if s.Bundle == nil {
			break
		}
		if _, err := s.Bundle.image(image); err != nil {
			return err
		}
	}
	return nil
}

// ImageArchive returns the path of a verified archive that docker and containerd can load.
// It needs a bundle: without one, hosts pull for themselves.
func (s *Store) ImageArchive(image Image) (string, error) {
	e, err := s.Bundle.image(image)
	if err != nil {
		return "", err
	}
	return s.once(e.Checksum, func() (string, error) {
		archive := filepath.Join(s.Bundle.dir, e.Path)
		return archive, s.Bundle.verify(archive, e.Checksum)
	})
}

// Pull makes a bundle. The index is written last, so a folder with an index is whole.
func (s *Store) Pull(ctx context.Context, dir string, files []File, images []Image) (*Bundle, error) {
	for _, f := range files {
		if err := s.Check(f); err != nil {
			return nil, err
		}
	}
	for _, sub := range []string{"files", "images"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o755); err != nil {
			return nil, err
		}
	}
	b := &Bundle{dir: dir, Format: bundleFormat, Files: make([]Entry, len(files)), Images: make([]Entry, len(images))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, f := range files {
		group.Go(func() (err error) { b.Files[i], err = s.pullFile(ctx, dir, f); return err })
	}
	for i, image := range images {
		group.Go(func() (err error) {
			if b.Images[i], err = s.pullImage(ctx, dir, image); err != nil {
				return fmt.Errorf("pull %s (%s): %w", image, image.Arch, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	index, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return nil, err
	}
	return b, atomicfile.WriteBytes(filepath.Join(dir, bundleIndex), 0o644, append(index, '\n'))
}

func (s *Store) pullFile(ctx context.Context, dir string, f File) (Entry, error) {
	cached, err := s.Fetch(ctx, f)
	if err != nil {
		return Entry{}, err
	}
	source, err := os.Open(cached)
	if err != nil {
		return Entry{}, err
	}
	defer source.Close()
	_, sum, _ := strings.Cut(f.Checksum, ":")
	e := Entry{Name: f.Name, Source: f.PublicURL(), Checksum: f.Checksum}
	if s.Redact != nil {
		e.Source = s.Redact(e.Source)
	}
	e.Path = path.Join("files", sum[:12]+"-"+path.Base(e.Source))
	return e, atomicfile.Write(filepath.Join(dir, e.Path), 0o644, func(w *os.File) error {
		_, err := io.Copy(w, source)
		return err
	})
}

func (s *Store) pullImage(ctx context.Context, dir string, image Image) (Entry, error) {
	reference, err := name.ParseReference(image.String())
	if err != nil {
		return Entry{}, err
	}
	tag, err := name.NewTag(image.Name())
	if err != nil {
		return Entry{}, err
	}
	pulled, err := remote.Image(reference,
		remote.WithContext(ctx), remote.WithTransport(s.transport), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: image.Arch}))
	if err != nil {
		return Entry{}, err
	}
	config, err := pulled.ConfigFile()
	if err != nil {
		return Entry{}, err
	}
	if config.Architecture != image.Arch {
		return Entry{}, fmt.Errorf("the registry has it for %s only", config.Architecture)
	}
	// The hash tells apart references that differ only in their registry or digest.
	file := fmt.Sprintf("%.6x-%s-%s-%s.tar", sha256.Sum256([]byte(image.String())), path.Base(image.Repository), tag.TagStr(), image.Arch)
	e := Entry{Source: image.String(), Arch: image.Arch, Path: path.Join("images", file)}
	digest := digesterLike("")
	progress := &counter{report: func(done int64) { s.report(image.Name(), done, -1) }}
	err = atomicfile.Write(filepath.Join(dir, e.Path), 0o644, func(w *os.File) error {
		return tarball.Write(tag, pulled, io.MultiWriter(w, digest, progress))
	})
	e.Checksum = digest.checksum()
	return e, err
}
