package node

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

func kubeletPatches(n *spec.Node) []spec.ConfigFile {
	return slices.DeleteFunc(slices.Clone(n.Patches), func(f spec.ConfigFile) bool {
		return !strings.HasPrefix(path.Base(f.Path), spec.KubeletTarget)
	})
}

// jsonPatchStep is one of a patch of the type json.
type jsonPatchStep struct {
	Op, Path string
	Value    yaml.Node
}

var listIndex = regexp.MustCompile(`/(-|\d+)(/|$)`)

// isRepeatable holds for a step that gives the same result however often it is taken.
func (s jsonPatchStep) isRepeatable() bool {
	return slices.Contains([]string{"add", "replace", "remove"}, s.Op) && s.Path != "" && !listIndex.MatchString(s.Path)
}

// stepsOf is nil for a patch of another type.
func stepsOf(patch spec.ConfigFile) (steps []jsonPatchStep) {
	_ = yaml.Unmarshal(patch.Content, &steps)
	return steps
}

func patchFields(patch spec.ConfigFile) []managed.Field {
	variables := func([]string) []string { return patch.Variables }
	if roots, _ := yamltree.Documents(patch.Content); roots != nil {
		return managed.Leaves(roots[0], variables)
	}
	var all []managed.Field
	for _, step := range stepsOf(patch) {
		if !step.isRepeatable() {
			continue
		}
		value := &step.Value
		if step.Op == "remove" {
			value = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
		}
		for _, key := range slices.Backward(strings.Split(step.Path, "/")[1:]) {
			key = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
			value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{yamltree.Scalar(key), value}}
		}
		all = append(all, managed.Leaves(value, variables)...)
	}
	return all
}

// ownConfigPatch has kubeadm keep a node's configuration, where it would write the one that all nodes share.
func ownConfigPatch(config *yaml.Node, n *spec.Node) ([]byte, error) {
	var fields map[string]any
	if err := config.Decode(&fields); err != nil {
		return nil, err
	}
	// kubeadm moves this one here from the flags.
	if endpoint, _ := fields["containerRuntimeEndpoint"].(string); endpoint == "" && n.Version.AtLeast(1, 27, 0) {
		fields["containerRuntimeEndpoint"] = n.CRISocket
	}
	return json.Marshal([]map[string]any{{"op": "replace", "path": "", "value": fields}})
}
