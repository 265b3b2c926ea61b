package spec

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Flag is an argument of the form --Name=Value.
type Flag = etcdflag.Flag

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

func parseFlags(items []string) ([]Flag, error) {
	var flags []Flag
	awaitsValue := false
	for word := range strings.FieldsSeq(strings.Join(items, " ")) {
		if short := shortFlag.FindStringSubmatch(word); short != nil {
			word = strings.TrimSuffix("--v="+short[1], "=")
		}
		switch long := longFlag.FindStringSubmatch(word); {
		case long != nil:
			flag := Flag{Name: strings.ReplaceAll(long[1], "_", "-"), Value: "true"}
			if awaitsValue = long[2] == ""; !awaitsValue {
				flag.Value = long[2][1:]
			}
			flags = append(flags, flag)
		case awaitsValue && !strings.HasPrefix(word, "--"):
			flags[len(flags)-1].Value, awaitsValue = word, false
		default:
			return nil, errors.New("a word is neither a flag nor the value of one, and a value cannot hold a space")
		}
	}
	return flags, nil
}

func (r reader) kubeletFlags() []Flag {
	flags, _ := parseFlags(r.list("kubelet_custom_flags")) // The variable's kind has checked it.
	return flags
}

// listSeparator is what stands between the items of a kubelet flag that takes a list. For any other flag it is "".
func listSeparator(flag string) string {
	switch flag {
	case "allowed-unsafe-sysctls", "cluster-dns", "cpu-manager-policy-options", "enforce-node-allocatable", "eviction-hard",
		"eviction-minimum-reclaim", "eviction-soft", "eviction-soft-grace-period", "feature-gates", "kube-reserved", "manifest-url-header",
		"node-labels", "qos-reserved", "register-with-taints", "system-reserved", "tls-cipher-suites", "topology-manager-policy-options",
		"vmodule":
		return ","
	case "reserved-memory":
		return ";"
	}
	return ""
}

// JoinLists makes one kubelet flag of those that repeat a list, or say the same. Other repeats stay.
func JoinLists(flags []Flag) []Flag {
	var joined []Flag
	for _, flag := range flags {
		i := slices.IndexFunc(joined, func(earlier Flag) bool { return earlier.Name == flag.Name })
		switch separator := listSeparator(flag.Name); {
		case slices.Contains(joined, flag):
		case i >= 0 && separator != "":
			joined[i].Value = strings.Trim(joined[i].Value+separator+flag.Value, separator)
		default:
			joined = append(joined, flag)
		}
	}
	return joined
}
