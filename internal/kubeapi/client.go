// Package kubeapi talks to a Kubernetes API server as its administrator, through a host's SSH connection.
package kubeapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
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
	// ErrUnavailable is in the error for a request that the server has left unanswered, or has put off. Even a ready server
	// does so: it has one connection to etcd for each resource, and each has its own back-off of up to two minutes.
	ErrUnavailable = errors.New("not available now")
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

// KubectlFlags have the host's own kubectl talk to the same server. Every API server's certificate has the name kubernetes.
func (c *Client) KubectlFlags() []string {
	return []string{"--kubeconfig", c.Host.Paths.AdminConfig(), "--server", "https://" + c.address, "--tls-server-name", "kubernetes"}
}

// Certificate is the one that the server shows now.
func (c *Client) Certificate(ctx context.Context) (*x509.Certificate, error) {
	config, err := c.login(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := c.Host.Conn.DialContext(ctx, "tcp", c.address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	return secure.ConnectionState().PeerCertificates[0], nil
}

func (c *Client) do(ctx context.Context, method, path string, header http.Header, body []byte) ([]byte, error) {
	config, err := c.login(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("%w: no answer in %s", ErrUnavailable, requestTimeout))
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
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return answer, err
	}
	return nil, refusal(path, response, answer)
}

func refusal(path string, response *http.Response, answer []byte) error {
	var status struct{ Message string }
	switch code := response.StatusCode; {
	case code == http.StatusNotFound:
		return fmt.Errorf("%s is %w", path, ErrNotFound)
	case json.Unmarshal(answer, &status) != nil || status.Message == "":
		return fmt.Errorf("%s answers %s%s", path, response.Status, failedChecks(string(answer)))
	case code == http.StatusBadRequest || code == http.StatusUnprocessableEntity:
		return fmt.Errorf("the request is %w: %s", ErrInvalid, status.Message)
	case code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable || code == http.StatusGatewayTimeout:
		return fmt.Errorf("%s is %w: %s", path, ErrUnavailable, status.Message)
	default:
		return fmt.Errorf("%s answers %s: %s", path, response.Status, status.Message)
	}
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
func Get[T any](ctx context.Context, c *Client, path string) (result T, err error) {
	answer, err := c.Read(ctx, path)
	if err == nil {
		err = json.Unmarshal(answer, &result)
	}
	return result, err
}

// List gets the objects of a collection.
func List[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	list, err := Get[struct{ Items []T }](ctx, c, path)
	return list.Items, err
}

// Patch merges fields into an object. With a resourceVersion, it fails if the object has changed since.
func Patch[T any](ctx context.Context, c *Client, path string, fields T) error {
	body, err := json.Marshal(fields)
	if err == nil {
		_, err = c.do(ctx, http.MethodPatch, path, http.Header{"Content-Type": {"application/merge-patch+json"}}, body)
	}
	return err
}

// PatchByName is Patch for an object of Kubernetes' own, in whose lists the items that the patch does not name stay.
func (c *Client) PatchByName(ctx context.Context, path string, patch *yaml.Node) error {
	var fields map[string]any
	err := patch.Decode(&fields)
	body, encodeErr := json.Marshal(fields)
	if err = cmp.Or(err, encodeErr); err == nil {
		_, err = c.do(ctx, http.MethodPatch, path, http.Header{"Content-Type": {"application/strategic-merge-patch+json"}}, body)
	}
	return err
}

// Delete succeeds if the object is gone already.
func (c *Client) Delete(ctx context.Context, path string) error {
	_, err := c.do(ctx, http.MethodDelete, path, http.Header{}, nil)
	return UnlessAbsent(err)
}

// UnlessAbsent drops the error for an object that is not there.
func UnlessAbsent(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// writeTimeout is for an API server that is restarting, is busy with its first minutes, has yet to learn a new kind,
// or is in its back-off from etcd, which with jitter lasts up to 144 s.
const writeTimeout = 150 * time.Second

// Retry repeats a request until it succeeds, or the server says that it never will.
func Retry(request tasks.Action) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, writeTimeout, func(ctx context.Context) error {
			err := request(ctx)
			if errors.Is(err, ErrInvalid) {
				return tasks.Hopeless(err)
			}
			return err
		})
	}
}

// EditConfigMap changes one key of a ConfigMap as it is at that moment, and does nothing if there is no such ConfigMap.
func (c *Client) EditConfigMap(path, key string, edit func([]byte) ([]byte, error)) tasks.Action {
	return Retry(func(ctx context.Context) error {
		m, err := Get[ConfigMap](ctx, c, path)
		if err != nil {
			return UnlessAbsent(err)
		}
		edited, err := edit([]byte(m.Data[key]))
		if err != nil || string(edited) == m.Data[key] {
			return tasks.Hopeless(err)
		}
		m.Data = map[string]string{key: string(edited)}
		return Patch(ctx, c, path, m)
	})
}
