package resolve

import (
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/inventory"
)

// longText is the length from which it pays to look a text up instead of working on it again.
const longText = 1024

// cache holds what is made from long texts. One such as no_proxy may name every host and be read for every host.
type cache struct {
	parsed sync.Map // a variable's name and its text, to the parsed value
	joined sync.Map // two lists, to the one that has both
}

func (m *cache) parse(v variable, value inventory.Value, def *inventory.Definition) (any, error) {
	text, _ := value.Data.(string)
	if len(text) < longText {
		return v.parse(value.Data, value.Secret, def)
	}
	key := [2]string{v.name, text}
	if parsed, ok := m.parsed.Load(key); ok {
		return parsed, nil
	}
	parsed, err := v.parse(text, value.Secret, def)
	if err == nil {
		m.parsed.Store(key, parsed)
	}
	return parsed, err
}

// join joins two comma-separated lists.
func (m *cache) join(a, b string) string {
	key := [2]string{a, b}
	joined, ok := m.joined.Load(key)
	if !ok {
		joined, _ = m.joined.LoadOrStore(key, strings.Trim(a+","+b, ","))
	}
	return joined.(string)
}
