package instance

import (
	"bytes"
	"errors"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
)

// podMerge carries what someone has added to a member's pod over into our manifest for it.
type podMerge struct {
	changed bool
	// replaced names the fields that both have, and in which ours counts.
	replaced []string
	// ownDirs are mounted by us, or no longer needed.
	ownDirs []string
}

// merge gives ours, byte for byte, unless found has something to keep.
func (p *podMerge) merge(found, ours []byte) []byte {
	var theirs, mine yaml.Node
	if errors.Join(yaml.Unmarshal(found, &theirs), yaml.Unmarshal(ours, &mine)) != nil || len(theirs.Content) == 0 {
		return ours
	}
	p.mapping(theirs.Content[0], mine.Content[0])
	if !p.changed {
		return ours
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if errors.Join(encoder.Encode(&mine), encoder.Close()) != nil {
		return ours
	}
	return out.Bytes()
}

func (p *podMerge) mapping(theirs, mine *yaml.Node) {
	for pair := range slices.Chunk(theirs.Content, 2) {
		key, value, own := pair[0].Value, pair[1], field(mine, pair[0].Value)
		switch {
		case slices.Contains(memberFields, key) || own != nil && sameYAML(value, own):
		case slices.Contains(probeFields, key):
			p.replaced = append(p.replaced, key)
		case own == nil:
			p.add(mine, pair...)
		case key == "resources" || key == "securityContext":
			*own = *value
			p.changed = true
		case key == "containers" && len(value.Content) > 0:
			p.mapping(value.Content[0], own.Content[0])
			p.add(own, value.Content[1:]...)
		case key == "volumes" || key == "volumeMounts":
			p.volumes(value, own)
		case value.Kind == yaml.MappingNode && own.Kind == yaml.MappingNode:
			p.mapping(value, own)
		default:
			p.replaced = append(p.replaced, key)
		}
	}
}

func (p *podMerge) add(parent *yaml.Node, nodes ...*yaml.Node) {
	parent.Content = append(parent.Content, nodes...)
	p.changed = p.changed || len(nodes) > 0
}

var (
	// memberFields follow the member's settings, or mean nothing.
	memberFields = []string{
		"name", "image", "command", "args", "env", "ports", "status", "creationTimestamp",
		"kubeadm.kubernetes.io/etcd.advertise-client-urls",
	}
	// probeFields are not kept, since they name a port that the settings may move.
	probeFields = []string{"startupProbe", "livenessProbe", "readinessProbe"}
)

func (p *podMerge) volumes(theirs, mine *yaml.Node) {
	for _, item := range theirs.Content {
		name, mountPath := field(item, "name"), field(item, "mountPath")
		isOwn := name == nil || slices.ContainsFunc(mine.Content, func(own *yaml.Node) bool {
			return field(own, "name").Value == name.Value
		})
		if !isOwn && (mountPath == nil || !slices.Contains(p.ownDirs, path.Clean(mountPath.Value))) {
			p.add(mine, item)
		}
	}
}

func field(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func sameYAML(a, b *yaml.Node) bool {
	if a.Kind == yaml.ScalarNode {
		return b.Kind == yaml.ScalarNode && a.Value == b.Value
	}
	if a.Kind != yaml.MappingNode || b.Kind != yaml.MappingNode {
		return a.Kind == b.Kind && slices.EqualFunc(a.Content, b.Content, sameYAML)
	}
	for pair := range slices.Chunk(a.Content, 2) {
		if other := field(b, pair[0].Value); other == nil || !sameYAML(pair[1], other) {
			return false
		}
	}
	return len(a.Content) == len(b.Content)
}
