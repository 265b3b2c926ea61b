package tree

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The library refuses two things that Ansible's parser accepts: the escape "\/",
// and "?" inside a plain scalar in brackets, as in [http://host/?a=1]. They pass
// through it as Unicode noncharacters, one for each character so that columns hold.
const (
	slashPlaceholder    = "\ufdd0\ufdd1"
	questionPlaceholder = "\ufdd2"
)

var (
	escapePair    = regexp.MustCompile(`\\[\\/]`)
	innerQuestion = regexp.MustCompile(`[^\s\[{,?]\?+`)
)

// insertPlaceholders returns src unchanged if it needs no placeholders, or uses them itself.
func insertPlaceholders(src string) string {
	if strings.ContainsAny(src, slashPlaceholder+questionPlaceholder) {
		return src
	}
	if strings.Contains(src, `\/`) {
		src = escapePair.ReplaceAllStringFunc(src, func(s string) string {
			return strings.Replace(s, `\/`, slashPlaceholder, 1)
		})
	}
	if strings.Contains(src, "?") {
		src = innerQuestion.ReplaceAllStringFunc(src, func(s string) string {
			return strings.ReplaceAll(s, "?", questionPlaceholder)
		})
	}
	return src
}

// removePlaceholders undoes insertPlaceholders in every scalar below y.
func removePlaceholders(y *yaml.Node) {
	slash := `\/`
	if y.Style&yaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	y.Value = strings.ReplaceAll(y.Value, slashPlaceholder, slash)
	y.Value = strings.ReplaceAll(y.Value, questionPlaceholder, "?")
	for _, child := range y.Content {
		removePlaceholders(child)
	}
}
