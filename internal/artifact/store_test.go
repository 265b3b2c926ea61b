package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const content = "the program"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v, want %q and no secret", err, want)
	}
}

func holdsContent(t *testing.T, path string) {
	t.Helper()
	if got := string(must(os.ReadFile(path))); got != content {
		t.Errorf("%s holds %q, want %q", path, got, content)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// newStore does not pause between tries, and knows no proxy or registry login of this machine.
func newStore(t *testing.T, opts Options) *Store {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	for _, name := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	if opts.CacheDir == "" {
		opts.CacheDir = t.TempDir()
	}
	s := NewStore(opts)
	s.retryPause = 0
	t.Cleanup(s.Close)
	return s
}

type mirror struct {
	*httptest.Server
	requests atomic.Int32
}

// newMirror gives each answer in turn, and the last one ever after.
func newMirror(t *testing.T, answers ...http.HandlerFunc) *mirror {
	m := &mirror{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(m.requests.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mirror) saw(t *testing.T, want int32) {
	t.Helper()
	if got := m.requests.Load(); got != want {
		t.Errorf("the mirror saw %d requests, want %d", got, want)
	}
}

// fileAt is a download whose URL has a password and a token.
func fileAt(url, body string) File {
	return File{
		Name: "etcd", URL: strings.Replace(url, "://", "://user:hush@", 1) + "/etcd.tgz?token=hush",
		Checksum: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body))), Variable: "etcd_binary_checksum",
	}
}

func serve(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func cutShort(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Length", "100")
	serve("the")(w, r)
}

func TestAFileIsFetchedOnceAndCached(t *testing.T) {
	m := newMirror(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "hush" && r.FormValue("token") == "hush" {
			w.Header().Set("Content-Encoding", "gzip")
			serve(content)(w, r)
		}
	})
	var progress string
	f := fileAt(m.URL, content)
	s := newStore(t, Options{Progress: func(name string, done, total int64) { progress = fmt.Sprintln(name, done, total) }})
	var hosts sync.WaitGroup
	for range 8 {
		hosts.Go(func() { holdsContent(t, must(s.Fetch(t.Context(), f))) })
	}
	hosts.Wait()
	if progress != "etcd 11 11\n" {
		t.Errorf("progress: %s", progress)
	}
	cached := must(newStore(t, s.Options).Fetch(t.Context(), f))
	m.saw(t, 1)

	write(t, cached, "rotten")
	holdsContent(t, must(newStore(t, s.Options).Fetch(t.Context(), f)))
	m.saw(t, 2)

	f.Checksum = fmt.Sprintf("sha512:%x", sha512.Sum512([]byte(content)))
	holdsContent(t, must(s.Fetch(t.Context(), f)))
}

func TestTheLastVersionsChecksumDoesNotFindItsFile(t *testing.T) {
	m, dir := newMirror(t, serve(content), serve("the next version")), t.TempDir()
	s, last, next := newStore(t, Options{}), fileAt(m.URL, content), fileAt(m.URL, content)
	last.Name, next.Name = "etcd 3.6.1 (amd64)", "etcd 3.7.0 (amd64)"
	bundle := must(s.Pull(t.Context(), dir, []File{last}, nil))

	_, err := s.Fetch(t.Context(), next)
	fails(t, err, "check the mirror and etcd_binary_checksum")
	fails(t, newStore(t, Options{Bundle: must(OpenBundle(dir))}).Check(next), "lacks etcd 3.7.0 (amd64)")

	bundle.Files[0].Name = ""
	holdsContent(t, must(newStore(t, Options{Bundle: bundle}).Fetch(t.Context(), last)))
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	m := newMirror(t, status(http.StatusBadGateway), status(http.StatusTooManyRequests), cutShort, serve(content))
	holdsContent(t, must(newStore(t, Options{Retries: 3}).Fetch(t.Context(), fileAt(m.URL, content))))

	for want, c := range map[string]struct {
		answer   http.HandlerFunc
		requests int32
	}{
		"/etcd.tgz: the server answered 503":          {status(http.StatusServiceUnavailable), 3},
		"/etcd.tgz: the server answered 404":          {status(http.StatusNotFound), 1},
		"; check the mirror and etcd_binary_checksum": {serve("a login page"), 1},
	} {
		m, s := newMirror(t, c.answer), newStore(t, Options{Retries: 2})
		_, err := s.Fetch(t.Context(), fileAt(m.URL, content))
		fails(t, err, want)
		m.saw(t, c.requests)
		if left := must(os.ReadDir(s.CacheDir)); len(left) > 0 {
			t.Errorf("%s: the cache holds %v", want, left)
		}
	}
}

func TestNothingIsFetchedWithoutAChecksum(t *testing.T) {
	m := newMirror(t, serve(content))
	f := fileAt(m.URL, content)
	f.Checksum = ""
	_, err := newStore(t, Options{}).Fetch(t.Context(), f)
	fails(t, err, "no checksum is known for etcd; set etcd_binary_checksum to the checksum of "+m.URL+"/etcd.tgz")
	m.saw(t, 0)
}

func TestAConnectionThatBreaksShowsNoCredentials(t *testing.T) {
	m := newMirror(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := newStore(t, Options{}).Fetch(t.Context(), fileAt(m.URL, content))
	fails(t, err, "download etcd from "+m.URL+"/etcd.tgz: ")
}

func TestAnInterruptedDownloadGivesTheCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("interrupted")
	m := newMirror(t, func(_ http.ResponseWriter, r *http.Request) { cancel(cause); <-r.Context().Done() })
	if _, err := newStore(t, Options{Retries: 9}).Fetch(ctx, fileAt(m.URL, content)); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
	m.saw(t, 1)
}

func TestMirrorCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(serve(content))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := newStore(t, Options{}).Fetch(t.Context(), fileAt(server.URL, content))
	fails(t, err, "download_validate_certs")
	holdsContent(t, must(newStore(t, Options{SkipTLSVerify: true}).Fetch(t.Context(), fileAt(server.URL, content))))
}

func TestDownloadsGoThroughTheProxy(t *testing.T) {
	proxy := newMirror(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "mirror.invalid" && r.Header.Get("Proxy-Authorization") != "" {
			serve(content)(w, r)
		}
	})
	s := newStore(t, Options{Proxy: Proxy{HTTP: strings.Replace(proxy.URL, "://", "://me:hush@", 1)}})
	// Loopback never takes a proxy, so the mirror has a name. Nothing but the proxy is dialled.
	dial := s.transport.DialContext
	s.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != proxy.Listener.Addr().String() {
			return nil, errors.New("the proxy is passed by")
		}
		return dial(ctx, network, address)
	}
	holdsContent(t, must(s.Fetch(t.Context(), fileAt("http://mirror.invalid", content))))
	_, err := s.Fetch(t.Context(), fileAt("http://mirror.invalid", "another"))
	fails(t, err, "its checksum is")
}

func TestTheInventoryOverridesTheEnvironmentsProxy(t *testing.T) {
	newStore(t, Options{})
	t.Setenv("HTTP_PROXY", "http://environment")
	t.Setenv("HTTPS_PROXY", "http://environment")
	t.Setenv("NO_PROXY", "near.invalid")
	s := NewStore(Options{Proxy: Proxy{HTTPS: "http://inventory", Skip: ".lan.invalid"}})
	for url, want := range map[string]string{
		"https://far.invalid": "http://inventory", "http://far.invalid": "http://environment",
		"https://near.invalid": "<nil>", "https://a.lan.invalid": "<nil>",
	} {
		if got := fmt.Sprint(must(s.transport.Proxy(httptest.NewRequest(http.MethodGet, url, nil)))); got != want {
			t.Errorf("%s goes through %s, want %s", url, got, want)
		}
	}
}

func archive(headers ...tar.Header) string {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for _, h := range headers {
		if h.Typeflag == 0 {
			h.Size = int64(len(content))
		}
		_ = w.WriteHeader(&h)
		_, _ = io.WriteString(w, content[:h.Size])
	}
	_, _ = w.Close(), zipped.Close()
	return out.String()
}

func TestUnpackTakesProgramsOnly(t *testing.T) {
	body := archive(
		tar.Header{Name: "etcd-v3/etcd", Mode: 0o755}, tar.Header{Name: "etcd-v3/README", Mode: 0o644},
		tar.Header{Name: "../outside", Mode: 0o755}, tar.Header{Name: "link", Mode: 0o777, Typeflag: tar.TypeSymlink, Linkname: "etcd"},
	)
	s := newStore(t, Options{})
	dir := must(s.Unpack(t.Context(), fileAt(newMirror(t, serve(body)).URL, body)))
	holdsContent(t, filepath.Join(dir, "etcd"))
	if got := fmt.Sprint(must(os.ReadDir(dir))); got != "[- etcd - outside]" {
		t.Errorf("got %s", got)
	}
	_, err := s.Unpack(t.Context(), fileAt(newMirror(t, serve(content)).URL, content))
	fails(t, err, "unpack etcd from")
	s.Close()
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder outlasts the store")
	}
}
