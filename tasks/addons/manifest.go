package addons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// networkObjects is the maker's manifest with the inventory's settings, or the user's own manifests.
func networkObjects(ctx context.Context, k *spec.Kubernetes, store *artifact.Store) ([]byte, error) {
	n := k.Network
	if n.Plugin == spec.CustomCNI {
		return customObjects(n.Custom)
	}
	file, err := store.Fetch(ctx, n.Manifest)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(file)
	if err == nil {
		content, err = adapt(content, k)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be given the inventory's settings; use another %s_version, or custom_cni: %w",
			n.Manifest.Name, n.Plugin, err)
	}
	return content, nil
}

func customObjects(files []spec.ConfigFile) ([]byte, error) {
	var all []*yaml.Node
	for _, f := range files {
		documents, err := yamltree.Documents(f.Content)
		if err == nil && len(documents) == 0 {
			err = errors.New("it has no object")
		}
		if err != nil {
			return nil, fmt.Errorf("%s, of custom_cni_manifests: %w", f.Path, err)
		}
		all = append(all, documents...)
	}
	return yamltree.Encode(all...)
}

func adapt(content []byte, k *spec.Kubernetes) ([]byte, error) {
	documents, err := yamltree.Documents(content)
	if err != nil {
		return nil, err
	}
	m := &manifest{documents: documents}
	m.setImages(k.Network.Images)
	if k.Network.Plugin == spec.Flannel {
		m.adaptFlannel(k)
	} else {
		m.adaptCalico(k.Network)
	}
	if m.err != nil {
		return nil, m.err
	}
	return yamltree.Encode(documents...)
}

// manifest edits a maker's objects. What it cannot find becomes its error, so that no setting is dropped.
type manifest struct {
	yamltree.Editor
	documents []*yaml.Node
	err       error
}

func (m *manifest) lacks(what string) *yaml.Node {
	m.err = cmp.Or(m.err, errors.New("it lacks "+what))
	return &yaml.Node{Kind: yaml.MappingNode}
}

func (m *manifest) configMapData(name string) *yaml.Node {
	for _, d := range m.documents {
		if yamltree.Text(yamltree.Child(d, "kind")) == "ConfigMap" && yamltree.Text(yamltree.Child(d, "metadata", "name")) == name {
			return m.Branch(d, "data", yaml.MappingNode)
		}
	}
	return m.lacks("the ConfigMap " + name)
}

func (m *manifest) containers() []*yaml.Node {
	var all []*yaml.Node
	for _, d := range m.documents {
		pod := yamltree.Child(d, "spec", "template", "spec")
		all = slices.Concat(all, yamltree.Items(yamltree.Child(pod, "initContainers")), yamltree.Items(yamltree.Child(pod, "containers")))
	}
	return all
}

func (m *manifest) container(name string) *yaml.Node {
	for _, c := range m.containers() {
		if yamltree.Text(yamltree.Child(c, "name")) == name {
			return c
		}
	}
	return m.lacks("the container " + name)
}

func (m *manifest) setImages(images map[string]spec.Image) {
	for _, c := range m.containers() {
		theirs := artifact.ParseImage(yamltree.Text(yamltree.Child(c, "image")))
		image, known := images[path.Base(theirs.Repository)]
		if !known {
			m.err = cmp.Or(m.err, errors.New("no variable names its image "+theirs.Repository))
		}
		m.Set(c, "image", image.String())
	}
}

func (m *manifest) setEnv(container *yaml.Node, name, value string) {
	env := m.Branch(container, "env", yaml.SequenceNode)
	env.Content = slices.DeleteFunc(env.Content, func(item *yaml.Node) bool { return yamltree.Text(yamltree.Child(item, "name")) == name })
	item := &yaml.Node{Kind: yaml.MappingNode}
	m.Set(item, "name", name)
	m.Set(item, "value", value)
	env.Content = append(env.Content, item)
}

// byFamily splits a list of subnets. One that it lacks is "".
func byFamily(subnets string) (v4, v6 string) {
	for subnet := range strings.SplitSeq(subnets, ",") {
		if strings.Contains(subnet, ":") {
			v6 = subnet
		} else {
			v4 = subnet
		}
	}
	return v4, v6
}
