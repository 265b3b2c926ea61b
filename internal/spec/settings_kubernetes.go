package spec

import (
	"fmt"
	"strings"
)

// Setting is a flag, or a field of a configuration file, with the variables that decide it.
type Setting struct {
	// Name is a flag, or the path of a field with dots in it.
	Name string
	// Value is an inventory value. It is nil for a setting that the inventory leaves out.
	Value     any
	Variables []string
}

// Settings are in the order in which later ones win.
type Settings []Setting

// Flags spells the settings for a command line.
func (s Settings) Flags() map[string]string {
	flags := map[string]string{}
	for _, setting := range s {
		switch value := setting.Value.(type) {
		case nil:
		case []string:
			flags[setting.Name] = strings.Join(value, ",")
		default:
			flags[setting.Name] = fmt.Sprint(value)
		}
	}
	return flags
}

// Fields nests the settings, for a configuration file.
func (s Settings) Fields() map[string]any {
	fields := map[string]any{}
	for _, setting := range s {
		if setting.Value == nil {
			continue
		}
		parent, name := fields, setting.Name
		if outer, inner, nested := strings.Cut(name, "."); nested {
			if _, ok := fields[outer].(map[string]any); !ok {
				fields[outer] = map[string]any{}
			}
			parent, name = fields[outer].(map[string]any), inner
		}
		parent[name] = setting.Value
	}
	return fields
}

// VariablesOf lists those that decide a setting, or any field under it.
func (s Settings) VariablesOf(name string) []string {
	var variables []string
	for _, setting := range s {
		if setting.Name == name || strings.HasPrefix(setting.Name, name+".") {
			variables = append(variables, setting.Variables...)
		}
	}
	return variables
}
