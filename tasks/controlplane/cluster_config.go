package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
)

// edit gives a ClusterConfiguration the managed settings.
func (sel selection) edit(k *spec.Kubernetes, root *yaml.Node) (changed bool) {
	changes := sel.clusterChanges(root)
	changes.ApplyTo(root)
	e := &yamltree.Editor{Changed: len(changes) > 0}
	for _, c := range componentsOf(k) {
		flags := args{Editor: e, root: root, owner: []string{c.key}, asList: isV1beta4(root)}
		var volumes []spec.Volume
		for _, item := range yamltree.Items(yamltree.Child(root, c.key, "extraVolumes")) {
			volumes = append(volumes, volumeIn(item, ""))
		}
		for _, change := range managed.Compare(settingsIn(flags.all(), volumes), sel.pods[c.name]) {
			if name, isFlag := flagOf(change.Field); isFlag && !isFixedFlag(change.Field) && !endsEncryption(change) {
				flags.set(name, yamltree.Text(change.Value))
			} else if change.Path[0] == volumeField && !c.isMountedOtherwise(change.Field, volumes) {
				c.setVolume(e, root, change.Field)
			}
		}
	}
	if names := yamltree.Texts(yamltree.Child(root, "apiServer", "certSANs")); len(neededNames(k)) > 0 {
		e.SetList(e.Branch(root, "apiServer", yaml.MappingNode), "certSANs", spec.Unique(names, neededNames(k)))
	}
	return e.Changed
}

func (sel selection) clusterChanges(root *yaml.Node) managed.Changes {
	return slices.DeleteFunc(managed.Compare(root, sel.cluster), func(c managed.Change) bool {
		return !isV1beta4(root) && c.Path[0] != "imageRepository" && c.Path[0] != "featureGates"
	})
}

func (c component) setVolume(e *yamltree.Editor, root *yaml.Node, f managed.Field) {
	list := e.Branch(e.Branch(root, c.key, yaml.MappingNode), "extraVolumes", yaml.SequenceNode)
	list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool { return volumeIn(item, "").Name == f.Path[1] })
	e.Changed = true
	if v, wanted := c.volume(f); wanted {
		list.Content = append(list.Content, yamltree.Of(struct {
			Name      string
			HostPath  string `yaml:"hostPath"`
			MountPath string `yaml:"mountPath"`
			ReadOnly  bool   `yaml:"readOnly"`
			PathType  string `yaml:"pathType,omitempty"`
		}{v.Name, v.HostPath, v.MountPath, v.ReadOnly, v.PathType}))
	}
}

func setField(root *yaml.Node, key, value string) (changed bool) {
	var e yamltree.Editor
	e.Set(root, key, value)
	return e.Changed
}

// fileEdit gives a kubeadm configuration as it should be.
type fileEdit func([]byte) ([]byte, error)

func inClusterConfig(edit func(root *yaml.Node) (changed bool)) fileEdit {
	return func(file []byte) ([]byte, error) { return editClusterConfig(file, edit) }
}

// configFileTasks is empty if the file is right. It is read anew, since the same plan may have edited it.
func (s *server) configFileTasks(edit fileEdit) ([]tasks.Task, error) {
	file := s.host.Paths.KubeadmConfig()
	edited, err := edit(s.config)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", s.host.Name, file, err)
	}
	if bytes.Equal(edited, s.config) {
		return nil, nil
	}
	task := s.host.Task("kubeadm.config-file", "update "+file, func(ctx context.Context) error {
		found, err := s.host.Query(ctx, host.Query{Files: []string{file}})
		if err == nil {
			edited, err = edit(found.Files[file])
		}
		if err != nil {
			return err
		}
		return s.host.Write(found.Edited(file, edited))(ctx)
	})
	task.Diff = configDiff(file, s.config, edited)
	return []tasks.Task{task}, nil
}
