package resolve

import (
	"errors"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// commandLine is a list whose items Kubespray joins with spaces, so one item may hold several words, or half of a flag.
var commandLine = func() kind {
	items := wordsOrListOf(anyText)
	return kind{"a list of flags such as --name=value", func(data any) (any, error) {
		words, err := items.parse(data)
		if err == nil {
			_, err = parseFlags(words.([]string))
		}
		return words, err
	}, items.schema}
}()

var (
	longFlag = regexp.MustCompile(`^--([a-z][a-z0-9_-]*)(=.*)?$`)
	// -v is the kubelet's only short flag.
	shortFlag = regexp.MustCompile(`^-v=?([0-9]+)?$`)
)

func parseFlags(items []string) ([]spec.Flag, error) {
	var flags []spec.Flag
	awaitsValue := false
	for word := range strings.FieldsSeq(strings.Join(items, " ")) {
		if short := shortFlag.FindStringSubmatch(word); short != nil {
			word = strings.TrimSuffix("--v="+short[1], "=")
		}
		long := longFlag.FindStringSubmatch(word)
		switch {
		case long != nil:
			flag := spec.Flag{Name: strings.ReplaceAll(long[1], "_", "-"), Value: "true"}
			awaitsValue = long[2] == ""
			if !awaitsValue {
				flag.Value = long[2][1:]
			}
			flags = append(flags, flag)
		case awaitsValue && !strings.HasPrefix(word, "--"):
			flags[len(flags)-1].Value = word
			awaitsValue = false
		default:
			return nil, errors.New("one word is neither a flag nor its value; start each flag with --, and put no space in a value")
		}
	}
	return flags, nil
}

func (r reader) kubeletFlags() []spec.Flag {
	flags, _ := parseFlags(r.list("kubelet_custom_flags")) // The variable's kind has checked it.
	return flags
}
