package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
)

// registry answers pulls straight from OCI layouts, so it is ready at once.
type registry struct {
	manifests []v1.Descriptor
	// blobs maps a digest to its file.
	blobs map[string]string
}

func newRegistry(layouts []string) (*registry, error) {
	r := &registry{blobs: map[string]string{}}
	for _, dir := range layouts {
		index, err := layout.ImageIndexFromPath(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		list, err := index.IndexManifest()
		if err != nil {
			return nil, err
		}
		r.manifests = append(r.manifests, list.Manifests...)
		blobs, err := filepath.Glob(filepath.Join(dir, "blobs/sha256/*"))
		if err != nil {
			return nil, err
		}
		for _, blob := range blobs {
			r.blobs["sha256:"+filepath.Base(blob)] = blob
		}
	}
	return r, nil
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
	// The path is /v2/<repository>/<kind>/<reference>.
	rest := strings.TrimPrefix(request.URL.Path, "/v2/")
	repository := path.Dir(path.Dir(rest))
	kind := path.Base(path.Dir(rest))
	reference := path.Base(rest)
	manifest, found := r.find(repository, reference)
	switch {
	case request.Method != http.MethodGet && request.Method != http.MethodHead:
		registryError(w, http.StatusMethodNotAllowed, "UNSUPPORTED", "the lab's registry is read-only")
	case rest == "":
		w.WriteHeader(http.StatusOK)
	case kind == "manifests" && found:
		r.serveBlob(w, request, manifest.Digest.String(), string(manifest.MediaType))
	case kind == "blobs" && r.blobs[reference] != "":
		r.serveBlob(w, request, reference, "application/octet-stream")
	case kind == "blobs":
		registryError(w, http.StatusNotFound, "BLOB_UNKNOWN", "no such blob")
	default:
		registryError(w, http.StatusNotFound, "MANIFEST_UNKNOWN", "this lab serves only the releases in its options")
	}
}

// find looks up a manifest by tag or by digest.
func (r *registry) find(repository, reference string) (v1.Descriptor, bool) {
	for _, manifest := range r.manifests {
		name, tags, _ := strings.Cut(manifest.Annotations[store.ReferenceAnnotation], ":")
		tagged, _ := path.Match(tags, reference)
		if strings.Contains(reference, ":") {
			tagged = reference == manifest.Digest.String()
		}
		if name == repository && tagged {
			return manifest, true
		}
	}
	return v1.Descriptor{}, false
}

func (r *registry) serveBlob(w http.ResponseWriter, request *http.Request, digest, mediaType string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeFile(w, request, r.blobs[digest])
}

func registryError(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"errors":[{"code":%q,"message":%q}]}`, code, message)
}
