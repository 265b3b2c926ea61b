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
	slashStandIn    = "\ufdd0\ufdd1"
	questionStandIn = "\ufdd2"
)

var (
	escapePair    = regexp.MustCompile(`\\[\\/]`)
	innerQuestion = regexp.MustCompile(`[^\s\[{,?]\?+`)
)

// disguise returns src unchanged if it needs no stand-ins, or uses them itself.
func disguise(src string) string {
	if strings.ContainsAny(src, slashStandIn+questionStandIn) {
		return src
	}
	if strings.Contains(src, `\/`) {
		src = escapePair.ReplaceAllStringFunc(src, func(s string) string { return strings.Replace(s, `\/`, slashStandIn, 1) })
	}
	if strings.Contains(src, "?") {
		src = innerQuestion.ReplaceAllStringFunc(src, func(s string) string { return strings.ReplaceAll(s, "?", questionStandIn) })
	}
	return src
}

// reveal undoes disguise in every scalar below y.
func reveal(y *yaml.Node) {
	slash := `\/`
	if y.Style&yaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	y.Value = strings.ReplaceAll(strings.ReplaceAll(y.Value, slashStandIn, slash), questionStandIn, "?")
	for _, child := range y.Content {
		reveal(child)
	}
}
