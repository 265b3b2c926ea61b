package lab

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMirror(t *testing.T) {
	var s Server
	server := httptest.NewServer(s.guard(mirror{
		folder(t, map[string]string{"a/one": "1"}),
		folder(t, map[string]string{"a/two": "2"}),
	}))
	defer server.Close()
	get := func(path string) string {
		// Without this, the client would retry a dropped request.
		server.Client().CloseIdleConnections()
		response, err := server.Client().Get(server.URL + path)
		if err != nil {
			return "dropped"
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return response.Status
		}
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}

	got := []string{get("/a/one"), get("/a/two"), get("/a")}
	s.SetAccess(Nobody)
	got = append(got, get("/a/one"))
	if diff := cmp.Diff([]string{"1", "2", "404 Not Found", "dropped"}, got); diff != "" {
		t.Error(diff)
	}
	counts := []int{s.Count("", ""), s.Count("127.0.0.1", "one"), s.Count(ControllerIP, "")}
	if diff := cmp.Diff([]int{4, 2, 0}, counts); diff != "" {
		t.Error(diff)
	}
}

func TestControllerOnly(t *testing.T) {
	var s Server
	s.SetAccess(ControllerOnly)
	for _, client := range []string{ControllerIP, "10.77.0.11"} {
		request := httptest.NewRequest(http.MethodGet, "/file", nil)
		request.RemoteAddr = client + ":40000"
		s.admit(request)
	}
	want := []Request{{ControllerIP, "GET", "/file", false}, {"10.77.0.11", "GET", "/file", true}}
	if diff := cmp.Diff(want, s.Requests()); diff != "" {
		t.Error(diff)
	}
}

func TestRegistry(t *testing.T) {
	image, err := random.Image(1024, 2)
	check(t, err)
	digest, err := image.Digest()
	check(t, err)
	images, err := layout.Write(t.TempDir(), empty.Index)
	check(t, err)
	for _, reference := range []string{"coreos/etcd:v3.6.17", "etcd:3.6.*", "pause:*"} {
		check(t, images.AppendImage(image, layout.WithAnnotations(map[string]string{store.ReferenceAnnotation: reference})))
	}
	handler, err := newRegistry([]string{t.TempDir(), string(images)})
	check(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()

	for reference, served := range map[string]bool{
		"coreos/etcd:v3.6.17":                     true,
		"coreos/etcd@" + digest.String():          true,
		"etcd:3.6.5-0":                            true,
		"pause:3.9":                               true,
		"coreos/etcd:v3.6.1":                      false,
		"etcd:3.5.21-0":                           false,
		"pause@sha256:" + strings.Repeat("0", 64): false,
	} {
		t.Run(reference, func(t *testing.T) {
			parsed, err := name.ParseReference(server.Listener.Addr().String() + "/" + reference)
			check(t, err)
			pulled, err := remote.Image(parsed)
			if !served {
				wantError(t, err, "MANIFEST_UNKNOWN")
				return
			}
			check(t, err)
			check(t, validate.Image(pulled))
		})
	}
}
