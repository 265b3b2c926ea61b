package resolve

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

func (v variable) parse(data any, secret bool, def *inventory.Definition) (any, error) {
	if v.mayBeEmpty() && (data == nil || data == "") {
		return nil, nil
	}
	parsed, err := v.kind.parse(data)
	if err == nil {
		return parsed, nil
	}
	text := fmt.Sprintf("%s must be %s", v.name, v.kind.label)
	// The cause, too, may quote a part of the value.
	if !secret && (def == nil || !def.Secret) {
		text += describeValue(data, def)
		if !errors.Is(err, errKind) {
			text += ": " + err.Error()
		}
	}
	return nil, &rules.ValueError{Name: v.name, Definition: def, Message: text}
}

var credentials = regexp.MustCompile(`(?s)^(\s*\w+://)?.*@|(\?)\S+=.*`)

// describeValue says what a wrong value is, without the password or the token of a URL.
func describeValue(data any, def *inventory.Definition) string {
	if data == nil {
		return ", but it is empty"
	}
	if _, isNumber := data.(float64); isNumber && def != nil && !strings.Contains(def.Text, "{") {
		return ", not " + def.Text
	}
	if text, ok := scalar(data); ok {
		if strings.ContainsAny(text, ":/") {
			text = credentials.ReplaceAllString(text, "$1$2...")
		}
		return fmt.Sprintf(", not %.80q", text)
	}
	return ""
}
