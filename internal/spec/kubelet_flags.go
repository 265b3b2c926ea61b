package spec

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Flag is an argument of the form --Name=Value.
type Flag = etcdflag.Flag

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

// JoinLists merges kubelet flags that repeat a list, and drops exact repeats. Other repeats stay.
func JoinLists(flags []Flag) []Flag {
	var joined []Flag
	for _, flag := range flags {
		if slices.Contains(joined, flag) {
			continue
		}
		i := slices.IndexFunc(joined, func(earlier Flag) bool { return earlier.Name == flag.Name })
		separator := listSeparator(flag.Name)
		if i < 0 || separator == "" {
			joined = append(joined, flag)
			continue
		}
		joined[i].Value = strings.Trim(joined[i].Value+separator+flag.Value, separator)
	}
	return joined
}
