package artifact

import (
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// newRegistry serves the repository that it returns. The tag both is for amd64 and arm64, and the tag one for amd64.
func newRegistry(t *testing.T) (repository string, m *mirror, images map[string]v1.Image) {
	m = newMirror(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))).ServeHTTP)
	repository, images = m.Listener.Addr().String()+"/coreos/etcd", map[string]v1.Image{}
	var index v1.ImageIndex = empty.Index
	for _, arch := range []string{"amd64", "arm64"} {
		image := must(random.Image(64, 1))
		config := must(image.ConfigFile())
		config.OS, config.Architecture = "linux", arch
		images[arch] = must(mutate.ConfigFile(image, config))
		manifest := mutate.IndexAddendum{Add: images[arch], Descriptor: v1.Descriptor{Platform: config.Platform()}}
		index = mutate.AppendManifests(index, manifest)
	}
	for tag, pushed := range map[string]remote.Taggable{":both": index, ":one": images["amd64"]} {
		if err := remote.Push(must(name.NewTag(repository+tag)), pushed); err != nil {
			t.Fatal(err)
		}
	}
	return repository, m, images
}

func TestABundleServesAlone(t *testing.T) {
	repository, registry, pushed := newRegistry(t)
	mirror, dir := newMirror(t, serve(content)), t.TempDir()
	f := fileAt(mirror.URL+"/hush-folder", content)
	images := []Image{
		{Repository: repository, Tag: "both", Arch: "amd64"}, {Repository: repository, Tag: "both", Arch: "arm64"},
		{Repository: repository, Tag: "both", Arch: "amd64", Digest: must(pushed["amd64"].Digest()).String()},
	}
	must(newStore(t, Options{Redact: strings.NewReplacer("hush-folder", "x").Replace}).Pull(t.Context(), dir+"/made", []File{f}, images))
	if err := os.Rename(dir+"/made", dir+"/moved"); err != nil {
		t.Fatal(err)
	}
	if index := string(must(os.ReadFile(dir + "/moved/" + bundleIndex))); strings.Contains(index, "hush") {
		t.Errorf("the index holds a secret: %s", index)
	}
	pulls := registry.requests.Load()

	s := newStore(t, Options{Bundle: must(OpenBundle(dir + "/moved"))})
	holdsContent(t, must(s.Fetch(t.Context(), fileAt(mirror.URL+"/elsewhere", content))))
	for _, image := range images {
		tag := must(name.NewTag(image.Name()))
		loaded := must(tarball.ImageFromPath(must(s.ImageArchive(image)), &tag))
		if must(loaded.ConfigName()) != must(pushed[image.Arch].ConfigName()) {
			t.Errorf("%s for %s is another image", image, image.Arch)
		}
	}
	_, err := s.Fetch(t.Context(), fileAt(mirror.URL, "another"))
	fails(t, err, "lacks etcd with checksum sha256:")
	_, err = s.ImageArchive(Image{Repository: repository, Tag: "both", Arch: "ppc64le"})
	fails(t, err, "lacks the image "+repository+":both (ppc64le)")
	mirror.saw(t, 1)
	registry.saw(t, pulls)
}

func TestADamagedBundleIsRefused(t *testing.T) {
	repository, _, _ := newRegistry(t)
	f := fileAt(newMirror(t, serve(content)).URL, content)
	image := Image{Repository: repository, Tag: "one", Arch: "amd64"}
	dir := t.TempDir()
	b := must(newStore(t, Options{}).Pull(t.Context(), dir, []File{f}, []Image{image}))
	write(t, filepath.Join(dir, b.Files[0].Path), "the progrem")
	write(t, filepath.Join(dir, b.Images[0].Path), "")
	s := newStore(t, Options{Bundle: must(OpenBundle(dir))})
	_, err := s.Fetch(t.Context(), f)
	fails(t, err, "etcd.tgz is damaged")
	_, err = s.ImageArchive(image)
	fails(t, err, "; copy the bundle again")

	for index, want := range map[string]string{
		`{"format": 1`:  "bundle.json is damaged",
		`{"format": 2}`: "has format 2, and this etcdspray reads format 1",
		`{"format": 1, "images": [{"path": "../x"}]}`: "outside the bundle",
	} {
		write(t, filepath.Join(dir, bundleIndex), index)
		_, err := OpenBundle(dir)
		fails(t, err, want)
	}
}

func TestAFailedPullMakesNoBundle(t *testing.T) {
	repository, _, _ := newRegistry(t)
	for want, image := range map[string]Image{
		":one (arm64): the registry has it for amd64 only": {Tag: "one", Arch: "arm64"},
		"linux/ppc64le":     {Tag: "both", Arch: "ppc64le"},
		":absent (amd64): ": {Tag: "absent", Arch: "amd64"},
		"MANIFEST_UNKNOWN":  {Tag: "one", Arch: "amd64", Digest: "sha256:" + strings.Repeat("0", 64)},
	} {
		dir := t.TempDir()
		image.Repository = repository
		_, err := newStore(t, Options{}).Pull(t.Context(), dir, nil, []Image{image})
		fails(t, err, want)
		_, err = OpenBundle(dir)
		fails(t, err, "is not a bundle")
	}
}

func TestParseImage(t *testing.T) {
	for reference, want := range map[string]Image{
		"registry:5000/etcd":             {Repository: "registry:5000/etcd"},
		"registry:5000/etcd:v3@sha256:a": {Repository: "registry:5000/etcd", Tag: "v3", Digest: "sha256:a"},
		"etcd:3.6.5-0":                   {Repository: "etcd", Tag: "3.6.5-0"},
	} {
		if got := ParseImage(reference); got != want {
			t.Errorf("%s: got %#v", reference, got)
		}
	}
}
