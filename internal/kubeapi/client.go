// Package kubeapi talks to a Kubernetes API server as its administrator, through a host's SSH connection.
package kubeapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Client talks to one address, as one host sees it.
type Client struct {
	Host    *host.Host
	address string
	login   func(context.Context) (*tls.Config, error)
}

const (
	// LookTimeout is for a question that a healthy server answers at once.
	LookTimeout    = 2 * time.Second
	requestTimeout = 15 * time.Second
)

var (
	// ErrNotFound is in the error for an object that is not there.
	ErrNotFound = errors.New("not found")
	// ErrInvalid is in the error for a request that the server will never take.
	ErrInvalid = errors.New("not valid")
)

// LocalAddress is where a host finds its own API server.
func LocalAddress(bindAddress, port string) string {
	if ip := net.ParseIP(bindAddress); ip == nil || ip.IsUnspecified() {
		bindAddress = spec.Loopback
	}
	return net.JoinHostPort(bindAddress, cmp.Or(port, "6443"))
}

// New logs in with a kubeconfig that has been read already.
func New(h *host.Host, address string, kubeconfig []byte) *Client {
	config := tlsConfig(kubeconfig)
	return &Client{h, address, func(context.Context) (*tls.Config, error) { return config, nil }}
}

// Planned is for a server that a plan has yet to create. It reads the host's admin.conf at its first request.
func Planned(h *host.Host, address string) *Client {
	var read atomic.Pointer[tls.Config]
	return &Client{h, address, func(ctx context.Context) (*tls.Config, error) {
		if config := read.Load(); config != nil {
			return config, nil
		}
		found, err := h.Query(ctx, host.Query{Files: []string{h.Paths.AdminConfig()}})
		if err == nil {
			read.Store(tlsConfig(found.Files[h.Paths.AdminConfig()]))
		}
		return read.Load(), err
	}}
}

// From has the same login, and dials from another host.
func (c *Client) From(h *host.Host, address string) *Client { return &Client{h, address, c.login} }

func (c *Client) do(ctx context.Context, method, path string, header http.Header, body []byte) ([]byte, error) {
	config, err := c.login(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "https://"+c.address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := c.Host.HTTP(config).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated {
		return answer, err
	}
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s is %w", path, ErrNotFound)
	}
	var refusal struct{ Message string }
	if json.Unmarshal(answer, &refusal) == nil && refusal.Message != "" {
		if response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusUnprocessableEntity {
			return nil, fmt.Errorf("the request is %w: %s", ErrInvalid, refusal.Message)
		}
		return nil, fmt.Errorf("%s answers %s: %s", path, response.Status, refusal.Message)
	}
	return nil, fmt.Errorf("%s answers %s%s", path, response.Status, failedChecks(string(answer)))
}

func failedChecks(readyz string) string {
	var failed strings.Builder
	for line := range strings.Lines(readyz) {
		if check, ok := strings.CutPrefix(line, "[-]"); ok {
			failed.WriteString(", " + strings.TrimSuffix(strings.TrimSpace(check), ": reason withheld"))
		}
	}
	return failed.String()
}

// Ready fails unless the server says that it is.
func (c *Client) Ready(ctx context.Context) error { return c.look(ctx, "/readyz") }

// Answers fails unless a server is there, ready or not.
func (c *Client) Answers(ctx context.Context) error { return c.look(ctx, "/version") }

func (c *Client) look(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, LookTimeout)
	defer cancel()
	_, err := c.Read(ctx, path)
	return err
}

// Read gets a path as it is.
func (c *Client) Read(ctx context.Context, path string) ([]byte, error) {
	return c.do(ctx, http.MethodGet, path, http.Header{}, nil)
}

// Get gets one object.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return get[T](ctx, c, path, http.Header{})
}

// List gets the objects of a collection.
func List[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	list, err := Get[struct{ Items []T }](ctx, c, path)
	return list.Items, err
}

// Names lists a collection, and spares the server all but the metadata.
func (c *Client) Names(ctx context.Context, path string) ([]string, error) {
	metadataOnly := http.Header{"Accept": {"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}}
	list, err := get[struct{ Items []Object }](ctx, c, path, metadataOnly)
	names := make([]string, len(list.Items))
	for i, item := range list.Items {
		names[i] = item.Metadata.Name
	}
	return names, err
}

func get[T any](ctx context.Context, c *Client, path string, header http.Header) (result T, err error) {
	answer, err := c.do(ctx, http.MethodGet, path, header, nil)
	if err == nil {
		err = json.Unmarshal(answer, &result)
	}
	return result, err
}

// Patch merges fields into an object. With a resourceVersion, it fails if the object has changed since.
func Patch[T any](ctx context.Context, c *Client, path string, fields T) error {
	body, err := json.Marshal(fields)
	if err == nil {
		_, err = c.do(ctx, http.MethodPatch, path, http.Header{"Content-Type": {"application/merge-patch+json"}}, body)
	}
	return err
}
