package lab

import (
	"crypto/tls"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Access says whom a [Server] answers.
type Access int

// Whoever is left out has their connection dropped at each request.
const (
	Everyone Access = iota
	ControllerOnly
	Nobody
)

// Request is one request to a [Server].
type Request struct {
	// Client is [ControllerIP] or the IP of a host.
	Client       string
	Method, Path string
	// Dropped is set if the client had no access.
	Dropped bool
}

// Server is the mirror or the registry.
type Server struct {
	http *http.Server

	mu       sync.Mutex
	access   Access
	requests []Request
}

// SetAccess opens or closes the server, for tests of an air gap.
func (s *Server) SetAccess(access Access) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = access
}

// Requests returns the requests since the start or the last [Server.Reset], in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Count counts the requests of a client whose path contains part. Empty matches any.
func (s *Server) Count(client, part string) int {
	return len(slices.DeleteFunc(s.Requests(), func(r Request) bool {
		return client != "" && r.Client != client || !strings.Contains(r.Path, part)
	}))
}

// Reset forgets the requests so far.
func (s *Server) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// admit records a request, and reports whether to answer it.
func (s *Server) admit(r *http.Request) bool {
	client, _, _ := net.SplitHostPort(r.RemoteAddr)
	s.mu.Lock()
	defer s.mu.Unlock()
	admitted := s.access == Everyone || s.access == ControllerOnly && client == ControllerIP
	s.requests = append(s.requests, Request{Client: client, Method: r.Method, Path: r.URL.Path, Dropped: !admitted})
	return admitted
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.admit(r) {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) listen(c *Controller, address string, handler http.Handler, config *tls.Config) error {
	listener, err := c.Listen(address)
	if err != nil {
		return err
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	s.http = &http.Server{Handler: s.guard(handler), ErrorLog: discardLog()}
	go func() { _ = s.http.Serve(listener) }() // it ends with close
	return nil
}

// discardLog hides failed handshakes, which are routine where tests cut cables.
func discardLog() *log.Logger { return slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) }

func (s *Server) close() error {
	if s.http == nil {
		return nil
	}
	return s.http.Close()
}

// mirror serves each file from the first of its folders that has it.
type mirror []string

func (m mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, folder := range m {
		name := filepath.Join(folder, path.Clean("/"+r.URL.Path))
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			http.ServeFile(w, r, name)
			return
		}
	}
	http.Error(w, "not in this lab: it serves only the releases in its options", http.StatusNotFound)
}
