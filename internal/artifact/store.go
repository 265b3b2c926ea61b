package artifact

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
)

// Proxy overrides the environment's proxy settings, field by field.
type Proxy struct{ HTTP, HTTPS, Skip string }

// Options say how a Store gets things.
type Options struct {
	CacheDir string
	// Bundle, if set, is the only source: nothing is downloaded.
	Bundle        *Bundle
	Proxy         Proxy
	Retries       int
	SkipTLSVerify bool
	// Redact masks the secrets in a URL that goes into a bundle's index.
	Redact func(string) string
	// Progress hears of a download's bytes; total is -1 if it is unknown.
	Progress func(name string, done, total int64)
}

// Store hands out verified files, fetching each at most once.
type Store struct {
	Options
	transport *http.Transport
	// retryPause is the wait before the first retry; it doubles.
	retryPause time.Duration

	mu      sync.Mutex
	fetches map[string]func() (string, error)
	scratch []string
}

// stallTimeout ends a download that has gone quiet, however long a live one takes.
const stallTimeout = 30 * time.Second

// NewStore makes a Store. It touches neither disk nor network.
func NewStore(opts Options) *Store {
	proxy := httpproxy.FromEnvironment()
	proxy.HTTPProxy, proxy.HTTPSProxy = cmp.Or(opts.Proxy.HTTP, proxy.HTTPProxy), cmp.Or(opts.Proxy.HTTPS, proxy.HTTPSProxy)
	proxy.NoProxy += "," + opts.Proxy.Skip
	proxyFor := proxy.ProxyFunc()
	fetches := map[string]func() (string, error){}
	return &Store{Options: opts, retryPause: 250 * time.Millisecond, fetches: fetches, transport: &http.Transport{
		Proxy:                 func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:       &tls.Config{InsecureSkipVerify: opts.SkipTLSVerify},
		ResponseHeaderTimeout: stallTimeout,
		// A mirror may label a .tar.gz as gzip-encoded; the checksum is of the packed bytes.
		DisableCompression: true,
	}}
}

// Check reports what would stop Fetch, as far as that is known without fetching.
func (s *Store) Check(f File) error {
	if f.Checksum == "" {
		return fmt.Errorf("no checksum is known for %s; set %s to the checksum of %s", f.Name, f.Variable, f.PublicURL())
	}
	if s.Bundle != nil {
		_, err := s.Bundle.file(f)
		return err
	}
	return nil
}

// Fetch returns the path of a verified copy of the file.
func (s *Store) Fetch(ctx context.Context, f File) (string, error) {
	if err := s.Check(f); err != nil {
		return "", err
	}
	return s.once(s.cachePath(f), func() (string, error) {
		if s.Bundle != nil {
			path, _ := s.Bundle.file(f)
			return path, s.Bundle.verify(path, f.Checksum)
		}
		path := s.cachePath(f)
		if verify(path, f.Checksum) == nil {
			return path, nil
		}
		return path, s.download(ctx, f, path)
	})
}

func (s *Store) once(key string, fetch func() (string, error)) (string, error) {
	s.mu.Lock()
	if s.fetches[key] == nil {
		s.fetches[key] = sync.OnceValues(fetch)
	}
	fetch = s.fetches[key]
	s.mu.Unlock()
	return fetch()
}

var unsafeInFileName = regexp.MustCompile(`[^\w.]+`)

// cachePath has the name in it, or a checksum that was left over from the last version would find that version's file.
func (s *Store) cachePath(f File) string {
	return filepath.Join(s.CacheDir, unsafeInFileName.ReplaceAllString(f.Name+"-"+f.Checksum, "-"))
}

// finalError is a failure that trying again will not fix.
type finalError struct{ error }

func (s *Store) download(ctx context.Context, f File, path string) error {
	if err := os.MkdirAll(s.CacheDir, 0o700); err != nil {
		return err
	}
	for attempt := 0; ; attempt++ {
		err := atomicfile.Write(path, 0o644, func(w *os.File) error { return s.get(ctx, f, w) })
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, final := errors.AsType[finalError](err); final || attempt >= s.Retries {
			return fmt.Errorf("download %s from %s: %w", f.Name, f.PublicURL(), err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(s.retryPause << min(attempt, 5)):
		}
	}
}

func (s *Store) get(ctx context.Context, f File, w io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("no data for %s", stallTimeout)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return finalError{errors.New("the URL is not valid")}
	}
	response, err := (&http.Client{Transport: s.transport}).Do(request)
	if err != nil {
		return requestFailure(err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code != http.StatusOK {
		err := fmt.Errorf("the server answered %s", response.Status)
		if code >= http.StatusInternalServerError || code == http.StatusTooManyRequests {
			return err
		}
		return finalError{err}
	}

	digest, total := digesterLike(f.Checksum), response.ContentLength
	progress := &counter{report: func(done int64) {
		stall.Reset(stallTimeout)
		s.report(f.Name, done, total)
	}}
	if _, err := io.Copy(io.MultiWriter(w, digest, progress), response.Body); err != nil {
		return err
	}
	if got := digest.checksum(); got != f.Checksum {
		return finalError{fmt.Errorf("its checksum is %s, not %s; check the mirror and %s", got, f.Checksum, f.Variable)}
	}
	return nil
}

func requestFailure(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return finalError{fmt.Errorf("%w; trust the mirror's CA on this machine, or set download_validate_certs to false", untrusted)}
	}
	// The wrapper repeats the URL, whose query may hold a token.
	return errors.Unwrap(err)
}

func (s *Store) report(name string, done, total int64) {
	if s.Progress != nil {
		s.Progress(name, done, total)
	}
}

type counter struct {
	done   int64
	report func(done int64)
}

func (c *counter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.report(c.done)
	return len(p), nil
}
