package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
)

// apiClient talks to one API server, through its host's SSH connection.
type apiClient struct {
	base   string
	client *http.Client
}

const (
	lookTimeout    = 2 * time.Second
	requestTimeout = 15 * time.Second
)

func newAPIClient(h *host.Host, m *manifest, kubeconfig []byte) *apiClient {
	ca, admin := parseKubeconfig(kubeconfig)
	cas := pki.Certificates(ca)
	// An expired certificate is refused even where no certificate is needed.
	if pki.Check(admin.Stored(), cas, nil) != nil {
		admin = pki.Pair{}
	}
	address := m.flag("bind-address")
	if ip := net.ParseIP(address); ip == nil || ip.IsUnspecified() {
		address = "127.0.0.1"
	}
	port := cmp.Or(m.flag("secure-port"), "6443")
	return &apiClient{"https://" + net.JoinHostPort(address, port), h.HTTP(pki.TunnelConfig(admin, cas))}
}

func parseKubeconfig(content []byte) (ca []byte, admin pki.Pair) {
	var config struct {
		Clusters []struct{ Cluster map[string]string }
		Users    []struct{ User map[string]string }
	}
	// What does not fit is left out, and the rest is enough.
	_ = yaml.Unmarshal(content, &config)
	if len(config.Clusters) == 0 || len(config.Users) == 0 {
		return nil, admin
	}
	decode := func(text string) []byte {
		data, _ := base64.StdEncoding.DecodeString(text)
		return data
	}
	user := config.Users[0].User
	admin = pki.Pair{Cert: decode(user["client-certificate-data"]), Key: decode(user["client-key-data"])}
	return decode(config.Clusters[0].Cluster["certificate-authority-data"]), admin
}

func (c *apiClient) do(ctx context.Context, method, path string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil || response.StatusCode == http.StatusOK:
	case response.StatusCode == http.StatusNotFound:
		err = fmt.Errorf("%s is %w", path, errNotFound)
	default:
		var refusal struct{ Message string }
		if json.Unmarshal(answer, &refusal) == nil && refusal.Message != "" {
			return answer, fmt.Errorf("%s answers %s: %s", path, response.Status, refusal.Message)
		}
		err = fmt.Errorf("%s answers %s%s", path, response.Status, failedChecks(string(answer)))
	}
	return answer, err
}

var errNotFound = errors.New("not found")

func failedChecks(readyz string) string {
	var failed strings.Builder
	for line := range strings.Lines(readyz) {
		if check, ok := strings.CutPrefix(line, "[-]"); ok {
			failed.WriteString(", " + strings.TrimSuffix(strings.TrimSpace(check), ": reason withheld"))
		}
	}
	return failed.String()
}

func (c *apiClient) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	_, err := c.do(ctx, http.MethodGet, "/readyz", http.Header{}, nil)
	return err
}

func get[T any](ctx context.Context, c *apiClient, path string, header http.Header) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := c.do(ctx, http.MethodGet, path, header, nil)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(answer, &result)
}

const configMapPath = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"

type configMap struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Data struct {
		ClusterConfiguration string `json:"ClusterConfiguration"`
	} `json:"data"`
}

func (m configMap) clusterConfig() []byte { return []byte(m.Data.ClusterConfiguration) }

func (c *apiClient) configMap(ctx context.Context) (configMap, error) {
	return get[configMap](ctx, c, configMapPath, http.Header{})
}

// patchConfigMap fails if someone else has changed the ConfigMap since it was read.
func (c *apiClient) patchConfigMap(ctx context.Context, m configMap) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch, err := json.Marshal(m)
	if err == nil {
		_, err = c.do(ctx, http.MethodPatch, configMapPath, http.Header{"Content-Type": {"application/merge-patch+json"}}, patch)
	}
	return err
}

func (c *apiClient) nodes(ctx context.Context) ([]string, error) {
	type list struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	metadataOnly := http.Header{"Accept": {"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}}
	nodes, err := get[list](ctx, c, "/api/v1/nodes", metadataOnly)
	names := make([]string, len(nodes.Items))
	for i, item := range nodes.Items {
		names[i] = item.Metadata.Name
	}
	return names, err
}
