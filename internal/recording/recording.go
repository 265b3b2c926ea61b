// Package recording keeps what lab hosts answered, and replays it, so that planning is tested without root. It is for tests only.
package recording

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/remote"
)

// Recording is all that some hosts, their members and their API servers answered at one moment.
// It is kept by path and by name, so it outlives a change to the scripts that ask.
type Recording struct {
	Taken time.Time
	Hosts map[string]*recordedHost

	mu sync.Mutex
	// unanswered lists what a replay was asked, and the recording lacks.
	unanswered []string
}

// New starts an empty recording.
func New() *Recording {
	return &Recording{Taken: time.Now().UTC().Truncate(time.Second), Hosts: map[string]*recordedHost{}}
}

// Load reads one that Save has written.
func Load(file string) (*Recording, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	r := &Recording{}
	return r, json.Unmarshal(text, r)
}

// Save writes the recording as JSON.
func (r *Recording) Save(file string) error {
	text, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}

// Check fails if a replay was asked something that the recording lacks.
func (r *Recording) Check() error {
	if r.unanswered == nil {
		return nil
	}
	return fmt.Errorf("the recording has no answer to %q; `make recordings` records anew",
		slices.Compact(slices.Sorted(slices.Values(r.unanswered))))
}

type recordedHost struct {
	Unreachable string               `json:",omitempty"`
	Files       map[string]string    `json:",omitempty"`
	Modes       map[string]host.Mode `json:",omitempty"`
	PublicKeys  map[string]string    `json:",omitempty"`
	Outputs     map[string]string    `json:",omitempty"`
	// Calls holds gRPC and HTTP answers, by address and method.
	Calls map[string]answer `json:",omitempty"`
}

type answer struct {
	Code  int             `json:",omitempty"`
	Error string          `json:",omitempty"`
	Text  string          `json:",omitempty"`
	Reply json.RawMessage `json:",omitempty"`
}

// Record passes everything on to the real hosts, and keeps their answers.
func (r *Recording) Record(ctx context.Context, dialer *remote.Dialer, target remote.Target) (host.Conn, error) {
	conn, err := dialer.Dial(ctx, target)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Hosts[target.Name] == nil {
		r.Hosts[target.Name] = &recordedHost{
			Files: map[string]string{}, Modes: map[string]host.Mode{}, PublicKeys: map[string]string{},
			Outputs: map[string]string{}, Calls: map[string]answer{},
		}
	}
	if err != nil {
		r.Hosts[target.Name].Unreachable = strings.TrimPrefix(err.Error(), target.Name+": unreachable: ")
	}
	return &recordedConn{Conn: host.SSH{Conn: conn}, Recording: r, at: r.Hosts[target.Name]}, err
}

// Replay answers from the recording. A dry run that tried to change a host would find no connection to do it with.
func (r *Recording) Replay(_ context.Context, _ *remote.Dialer, target remote.Target) (host.Conn, error) {
	at := r.Hosts[target.Name]
	if at == nil {
		return nil, r.lacks(target.Name)
	}
	if at.Unreachable != "" {
		return nil, fmt.Errorf("%s: %w: %s", target.Name, remote.ErrUnreachable, at.Unreachable)
	}
	return &recordedConn{Recording: r, at: at}, nil
}

func (r *Recording) lacks(what string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unanswered = append(r.unanswered, what)
	return errors.New("not recorded")
}

// recordedConn records if it has a Conn, and always answers from the recording.
type recordedConn struct {
	host.Conn
	*Recording
	at *recordedHost
}
