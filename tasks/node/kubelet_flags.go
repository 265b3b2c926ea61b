package node

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// flagFields has one for each of kubelet_custom_flags. The values of a flag that repeats are joined.
func flagFields(flags []spec.Flag) []managed.Field {
	return managed.Leaves(flagTree(flags), func([]string) []string { return []string{"kubelet_custom_flags"} })
}

func flagTree(flags []spec.Flag) *yaml.Node {
	tree := &yaml.Node{Kind: yaml.MappingNode}
	var e yamltree.Editor
	for _, f := range spec.JoinLists(flags) {
		e.Put(tree, "--"+f.Name, yamltree.Scalar(f.Value))
	}
	return tree
}

// flagsFile is the environment file from which the kubelet gets its flags.
type flagsFile struct {
	path, variable string
	content        []byte
}

func flagsFileOf(h *host.Host) flagsFile {
	if h.KubeletConfig() == host.KubesprayKubeletConfig {
		return flagsFile{host.KubesprayKubeletFlags, "KUBELET_ARGS", h.Files[host.KubesprayKubeletFlags]}
	}
	return flagsFile{host.KubeletFlags, "KUBELET_KUBEADM_ARGS", h.Files[host.KubeletFlags]}
}

// assignment may go over several lines.
func (f flagsFile) assignment() *regexp.Regexp {
	return regexp.MustCompile(`(?ms)^` + f.variable + `="(?:[^"\\]|\\.)*"`)
}

func (f flagsFile) flags() []spec.Flag {
	var flags []spec.Flag
	words := strings.Fields(host.ParseEnvFile(f.assignment().Find(f.content))[f.variable])
	for i, word := range words {
		if flag, isFlag := strings.CutPrefix(word, "-"); isFlag {
			name, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "-"), "=")
			switch {
			case hasValue:
			case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
				value = words[i+1]
			default:
				value = "true"
			}
			flags = append(flags, spec.Flag{Name: name, Value: value})
		}
	}
	return flags
}

// with gives the file's content after some changes. The inventory's flags say what each is to be.
func (f flagsFile) with(changes managed.Changes, wanted []spec.Flag) []byte {
	isChanged := func(flag spec.Flag) bool {
		return slices.ContainsFunc(changes, func(c managed.Change) bool { return c.Path[0] == "--"+flag.Name })
	}
	var words []string
	for _, flag := range slices.DeleteFunc(f.flags(), isChanged) {
		words = append(words, "--"+flag.Name+"="+flag.Value)
	}
	for _, flag := range wanted {
		if isChanged(flag) {
			words = append(words, "--"+flag.Name+"="+flag.Value)
		}
	}
	line := f.variable + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(strings.Join(words, " ")) + `"`
	return f.assignment().ReplaceAllLiteral(f.content, []byte(line))
}
