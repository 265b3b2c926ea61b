package resolve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// record is an item of a list, or a value of a mapping, that has fields.
type record interface{ check() error }

// recordsOf is a list of mappings. A field that the record does not have is an error, since it would be dropped in silence.
func recordsOf[T record](label string) kind {
	return kind{label, func(data any) (any, error) {
		items, ok := data.([]any)
		// Kubespray's own defaults write some empty lists as {}.
		if entries, isMapping := data.(*inventory.Map); !ok && (!isMapping || entries.Len() > 0) {
			return nil, errKind
		}
		return parseRecords[T](items)
	}, schema{Type: []string{"array", "object"}}}
}

// namedRecordsOf is a mapping whose keys only name its records.
func namedRecordsOf[T record](label string) kind {
	return kind{label, func(data any) (any, error) {
		entries, ok := data.(*inventory.Map)
		if !ok {
			return nil, errKind
		}
		var items []any
		for _, value := range entries.All() {
			items = append(items, value)
		}
		return parseRecords[T](items)
	}, schema{Type: []string{"object"}}}
}

func parseRecords[T record](items []any) ([]T, error) {
	records := make([]T, len(items))
	for i, item := range items {
		text, err := json.Marshal(rules.Native(item))
		if err == nil {
			decoder := json.NewDecoder(bytes.NewReader(text))
			decoder.DisallowUnknownFields()
			err = describeJSONError(decoder.Decode(&records[i]))
		}
		if err == nil {
			err = records[i].check()
		}
		if err != nil {
			return nil, fmt.Errorf("in item %d, %w", i+1, err)
		}
	}
	return records, nil
}

func describeJSONError(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s is of the wrong type", cmp.Or(wrong.Field, "the value"))
	}
	if err != nil {
		return errors.New(strings.Replace(err.Error(), "json: unknown field", "there is no field", 1))
	}
	return nil
}

// oneLine is a field that YAML may have read as a number or a boolean.
type oneLine string

func (l *oneLine) UnmarshalJSON(data []byte) error {
	text := string(data)
	if bytes.ContainsAny(data[:1], "[{") {
		return errors.New("a list or a mapping stands where text belongs")
	}
	_ = json.Unmarshal(data, &text)
	*l = oneLine(text)
	return checkLine(text)
}

// yesNo is a boolean that may be written as text.
type yesNo bool

func (b *yesNo) UnmarshalJSON(data []byte) error {
	on, err := parseBoolean(strings.Trim(string(data), `"`))
	if err != nil {
		return fmt.Errorf("%s is neither true nor false", data)
	}
	*b = on == true
	return nil
}

// oneOrMore is a list, or its only item.
type oneOrMore []string

func (l *oneOrMore) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var items []oneLine
	err := json.Unmarshal(data, &items)
	for _, item := range items {
		*l = append(*l, string(item))
	}
	return err
}
