// Package tasktest gives the components' tests a cluster to plan for, and hosts that answer from a table.
package tasktest

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/inventory"
	"github.com/etcdspray/etcdspray/tasks"
)

// Want resolves variables, in YAML, for the control planes a and b and the worker w.
func Want(t *testing.T, vars string) *spec.Cluster {
	t.Helper()
	dir := t.TempDir()
	hosts := "[kube_control_plane]\na ip=10.0.0.1\nb ip=10.0.0.2\n[etcd]\na\n[kube_node]\nw ip=10.0.0.4\n"
	Check(t, os.WriteFile(filepath.Join(dir, "hosts"), []byte(hosts), 0o600))
	Check(t, os.Mkdir(filepath.Join(dir, "group_vars"), 0o700))
	Check(t, os.WriteFile(filepath.Join(dir, "group_vars", "all.yml"), []byte(vars), 0o600))
	inv, err := inventory.Load(inventory.Options{Sources: []string{filepath.Join(dir, "hosts")}})
	Check(t, err)
	want, found := resolve.New(inv).Build("w")
	Check(t, found.Err())
	return want
}

// Check ends a test at an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails a test for each part that a text lacks.
func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// IDs spells a plan as HOST:ID, with a bar between its steps.
func IDs(plan tasks.Plan) string {
	steps := make([]string, len(plan))
	for i, step := range plan {
		for _, task := range step.Tasks {
			steps[i] = strings.TrimSpace(steps[i] + " " + task.Host + ":" + task.ID)
		}
	}
	return strings.Join(steps, " | ")
}

// Conn is a host that has Found, and whose API server has Objects.
type Conn struct {
	host.Conn
	Found host.Snapshot
	// Objects holds JSON by path, without the query. Any other path is not found.
	Objects map[string]string
	// Sent holds the path and the body of each patch.
	Sent []string
}

// Host is one of the cluster's, with nothing on it.
func Host(want *spec.Cluster, name string) (*host.Host, *Conn) {
	conn := &Conn{Found: host.NewSnapshot(), Objects: map[string]string{}}
	return &host.Host{Name: name, Conn: conn, InScope: true, Paths: want.Hosts[name].Paths, Snapshot: conn.Found}, conn
}

// Query tells all, whatever is asked.
func (c *Conn) Query(context.Context, string, ...host.Query) (host.Snapshot, error) {
	return c.Found, nil
}

// Run succeeds.
func (c *Conn) Run(context.Context, remote.Command) ([]byte, error) { return nil, nil }

// HTTP is the API server.
func (c *Conn) HTTP(*tls.Config) http.RoundTripper { return c }

// RoundTrip takes every patch.
func (c *Conn) RoundTrip(r *http.Request) (*http.Response, error) {
	body, found := c.Objects[r.URL.Path]
	response := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}
	if r.Method == http.MethodPatch {
		patch, err := io.ReadAll(r.Body)
		c.Sent = append(c.Sent, r.URL.Path+" "+string(patch))
		return response, err
	}
	if !found {
		response.StatusCode = http.StatusNotFound
	}
	return response, nil
}
