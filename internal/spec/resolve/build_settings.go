package resolve

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// targeted lists, by component, the variables that have a target in it.
var targeted = sync.OnceValue(func() map[string][]variable {
	byComponent := map[string][]variable{}
	for _, s := range table() {
		for _, v := range s.variables {
			for i, t := range v.sets {
				if i == 0 || t.component != v.sets[i-1].component {
					byComponent[t.component] = append(byComponent[t.component], v)
				}
			}
		}
	}
	return byComponent
})

// settings reads every variable that has a target in a component.
func (r reader) settings(component string) spec.Settings {
	var all spec.Settings
	for _, v := range targeted()[component] {
		setting := spec.Setting{Variables: spec.Unique([]string{v.when, v.name})}
		if v.when == "" || r.boolean(v.when) {
			setting.Value = unlessNone(read[any](r, v.name))
		}
		for _, t := range v.sets {
			if t.component == component {
				setting.Name = t.name
				all = append(all, setting)
			}
		}
	}
	return all
}

// unlessNone gives nil for an empty list or mapping, which leaves a setting out.
func unlessNone(value any) any {
	switch v := value.(type) {
	case []string:
		if len(v) == 0 {
			return nil
		}
	case map[string]string:
		if len(v) == 0 {
			return nil
		}
	case time.Duration:
		return v.String()
	}
	return value
}

func setting(name string, value any, variables ...string) spec.Setting {
	return spec.Setting{Name: name, Value: unlessNone(value), Variables: variables}
}

// gatesOr gives a component's own feature gates, or else those for all.
func (r reader) gatesOr(name string) map[string]bool {
	if own := r.gates(name); len(own) > 0 {
		return own
	}
	return r.gates("kube_feature_gates")
}

func (r reader) gates(name string) map[string]bool {
	gates := map[string]bool{}
	for _, pair := range r.list(name) {
		gate, on, _ := strings.Cut(pair, "=")
		gates[gate] = strings.EqualFold(on, "true")
	}
	return gates
}

// configFile writes a document of inventory values as YAML.
func configFile(file string, document map[string]any, variables ...string) spec.ConfigFile {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	// Inventory values that have passed as JSON can be encoded.
	_ = encoder.Encode(document)
	return spec.ConfigFile{Path: file, Content: text.Bytes(), Variables: variables}
}
