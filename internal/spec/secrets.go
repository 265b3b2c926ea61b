package spec

import (
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/inventory"
)

// shortestSecret spares values such as "host" or "true", which a vaulted file also holds.
const shortestSecret = 6

// secrets remembers the vaulted texts that have been read.
type secrets struct {
	mu    sync.Mutex
	texts []string
}

func (s *secrets) add(data any) {
	switch v := data.(type) {
	case []any:
		for _, item := range v {
			s.add(item)
		}
	case *inventory.Map:
		for _, value := range v.All() {
			s.add(value)
		}
	case string:
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(v) >= shortestSecret && !slices.Contains(s.texts, v) {
			s.texts = append(s.texts, v)
		}
	}
}

// Redact masks every vaulted value that has gone into the cluster.
func (s *Source) Redact(text string) string {
	s.secrets.mu.Lock()
	defer s.secrets.mu.Unlock()
	for _, secret := range s.secrets.texts {
		text = strings.ReplaceAll(text, secret, "(vaulted)")
	}
	return text
}
