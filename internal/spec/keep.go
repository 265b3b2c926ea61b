package spec

import "github.com/etcdspray/etcdspray/internal/etcdflag"

// Keep puts an adopted cluster's own settings in the place of our defaults.
func (m *Member) Keep(settings etcdflag.Settings) {
	for name, value := range settings {
		m.Settings[name], m.defaulted[name] = value, true
	}
}
