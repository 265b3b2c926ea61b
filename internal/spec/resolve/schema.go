package resolve

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// schema is the part of JSON Schema that the variables need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Default     any                `json:"default,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int64             `json:"minimum,omitempty"`
	Maximum     *int64             `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	AnyOf       []schema           `json:"anyOf,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
}

// orTemplate also allows what only a run can check: a template, or a vaulted value.
func (s schema) orTemplate() *schema {
	return &schema{AnyOf: []schema{s, {Type: []string{"string"}, Pattern: `\{[{%]|^\$ANSIBLE_VAULT;`}}}
}

// WriteSchema writes a JSON Schema for group_vars and host_vars files.
func WriteSchema(w io.Writer) error {
	root := schema{
		Dialect: "http://json-schema.org/draft-07/schema#", Title: "etcdspray variables",
		Type: []string{"object", "null"}, Properties: map[string]*schema{},
	}
	for name, v := range variables() {
		property := v.kind.schema.orTemplate()
		property.Description = v.description() + " It must be " + v.kind.label + "."
		if !strings.Contains(fmt.Sprint(v.value), "{") {
			property.Default = v.value
		}
		if v.mayBeEmpty() {
			property.AnyOf = append(property.AnyOf, schema{Type: []string{"null", "string"}, Pattern: "^$"})
		}
		root.Properties[name] = property
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(root)
}

func (v variable) description() string {
	if v.instead != "" {
		return "No effect: " + v.ignored + "; " + v.instead + "."
	}
	if v.ignored != "" {
		return "No effect: " + v.ignored + "."
	}
	if v.doc == "" {
		return v.describeTargets()
	}
	if v.only == nil {
		return v.doc
	}
	types := make([]string, len(v.only))
	for i, t := range v.only {
		types[i] = string(t)
	}
	return v.doc + " Only for type " + strings.Join(types, " or ") + "."
}

func (v variable) describeTargets() string {
	names := make([]string, len(v.sets))
	for i, t := range v.sets {
		if t.component != kubelet && t.component != kubeProxy {
			t.name = "--" + t.name
		}
		names[i] = "`" + t.name + "` of " + t.component
	}
	if v.when != "" {
		return "With `" + v.when + "`, sets " + strings.Join(names, ", ") + "."
	}
	return "Sets " + strings.Join(names, ", ") + "."
}
