package resolve

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

func listOf(item kind) kind {
	return kind{"a list, each item " + item.label, func(data any) (any, error) {
		items, ok := data.([]any)
		// Kubespray's own defaults write some empty lists as {}.
		if entries, isMapping := data.(*inventory.Map); !ok && (!isMapping || entries.Len() > 0) {
			return nil, errKind
		}
		texts := make([]string, 0, len(items))
		for i, data := range items {
			// A template that has nothing to add leaves an empty item.
			if data == nil || data == "" {
				continue
			}
			if _, err := item.parse(data); err != nil {
				return nil, fmt.Errorf("item %d is not valid", i+1)
			}
			text, _ := scalar(data)
			texts = append(texts, text)
		}
		return texts, nil
	}, schema{Type: []string{"array"}, Items: item.schema.orTemplate()}}
}

// flattened also takes a single item, and lists within the list, as Ansible's flatten filter does.
func flattened(items kind) kind {
	return kind{items.label, func(data any) (any, error) {
		if _, isMapping := data.(*inventory.Map); isMapping {
			return items.parse(data)
		}
		return items.parse(flatten(data))
	}, schema{Type: []string{"array", "string"}}}
}

func flatten(data any) []any {
	items, isList := data.([]any)
	if !isList {
		return list(data)
	}
	flat := list()
	for _, item := range items {
		flat = append(flat, flatten(item)...)
	}
	return flat
}

// wordsOrListOf also takes the items as one string, with spaces between them.
func wordsOrListOf(item kind) kind {
	items := listOf(item)
	s := items.schema
	s.Type = []string{"array", "string"}
	return kind{items.label, func(data any) (any, error) {
		if text, ok := data.(string); ok {
			words := list()
			for word := range strings.FieldsSeq(text) {
				words = append(words, word)
			}
			data = words
		}
		return items.parse(data)
	}, s}
}

// mappingOf is a mapping that is handed on as it is, to end up in a YAML or TOML file.
func mappingOf(label string, fits func(value any) bool) kind {
	return kind{label, func(data any) (any, error) {
		entries, ok := data.(*inventory.Map)
		if !ok {
			return nil, errKind
		}
		for key, value := range entries.All() {
			if _, err := json.Marshal(rules.Native(value)); err != nil || !fits(value) {
				return nil, fmt.Errorf("the value of %q cannot be written to a configuration file", fmt.Sprint(key))
			}
		}
		return data, nil
	}, schema{Type: []string{"object"}}}
}

func isScalarOrList(data any) bool {
	if items, ok := data.([]any); ok {
		return !slices.ContainsFunc(items, func(item any) bool { return !isScalarOrList(item) })
	}
	_, ok := scalar(data)
	return ok
}

func textMapOf(label, keyPattern string) kind {
	validKey := regexp.MustCompile(keyPattern)
	return kind{label, func(data any) (any, error) {
		entries, ok := data.(*inventory.Map)
		if !ok {
			return nil, errKind
		}
		texts := map[string]string{}
		for k, data := range entries.All() {
			key, _ := scalar(k)
			if !validKey.MatchString(key) {
				return nil, fmt.Errorf("the key %q is not a valid name", key)
			}
			text, err := anyText.parse(data)
			if err != nil {
				return nil, fmt.Errorf("the value of %s is not one line of text", key)
			}
			texts[key] = text.(string)
		}
		return texts, nil
	}, schema{Type: []string{"object"}}}
}
