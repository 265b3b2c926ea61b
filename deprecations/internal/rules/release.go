package rules

import (
	"fmt"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// A Release is a minor release of Kubespray 2: 28 is v2.28.
type Release int

// The releases that the rules cover. Next is the development branch.
const (
	Oldest Release = 15
	Newest Release = 31
	Next           = Newest + 1
)

var releasePattern = regexp.MustCompile(`^(?:v|release-)?2\.(\d{1,3})(?:\.\d+)?$`)

// ParseRelease reads 2.28, v2.28.1 or master. The empty string is master.
func ParseRelease(s string) (Release, error) {
	switch s {
	case "", "master", "next", "latest":
		return Next, nil
	}
	if match := releasePattern.FindStringSubmatch(s); match != nil {
		minor, _ := strconv.Atoi(match[1]) // at most three digits
		if r := Release(minor); Oldest <= r && r <= Next {
			return r, nil
		}
	}
	return 0, fmt.Errorf("unknown Kubespray release %q: give one from %s to %s, or master", s, Oldest, Newest)
}

func (r Release) String() string {
	if r == Next {
		return "master"
	}
	return fmt.Sprintf("v2.%d", int(r))
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (r *Release) UnmarshalYAML(node *yaml.Node) (err error) {
	*r, err = ParseRelease(node.Value)
	return err
}
