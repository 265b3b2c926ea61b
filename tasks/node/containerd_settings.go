package node

import (
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/templates"
)

const criPlugin = "io.containerd.grpc.v1.cri"

var (
	pauseTagVars = []string{"pod_infra_image_tag", "pod_infra_version"}
	pauseVars    = append([]string{"pod_infra_image_repo", "kube_image_repo"}, pauseTagVars...)
)

func parseTOML(content []byte) (*yaml.Node, error) {
	fields := map[string]any{}
	err := toml.Unmarshal(content, &fields)
	return yamltree.Of(fields), err
}

// containerdFields are in version 2 of the format, as our own file has them.
func containerdFields(want *spec.Host) ([]managed.Field, error) {
	content, _ := templates.Containerd(want)
	config, err := parseTOML(content)
	if err != nil {
		return nil, fmt.Errorf("containerd_extra_runtime_args: %w", err)
	}
	all := managed.Leaves(config, func(path []string) []string {
		switch last := path[len(path)-1]; {
		case len(path) == 1:
			return map[string][]string{"root": {"containerd_storage_dir"}, "state": {"containerd_state_dir"}}[last]
		case last == "sandbox_image":
			return pauseVars
		case len(path) == 3:
			return []string{"containerd_extra_runtime_args"}
		case last == "SystemdCgroup":
			return []string{"containerd_use_systemd_cgroup"}
		case last == "config_path" && len(want.Node.Containerd.Mirrors) > 0:
			return []string{"containerd_registries_mirrors"}
		case path[3] == "configs":
			return []string{"containerd_registry_auth"}
		}
		return nil
	})
	for i, f := range all {
		all[i].Default = map[string]string{"root": "/var/lib/containerd", "state": "/run/containerd"}[f.Name()]
	}
	return all, nil
}

// inVersion3 moves a field to where that version of the format has it.
func inVersion3(f managed.Field) managed.Field {
	switch {
	case len(f.Path) < 3 || f.Path[1] != criPlugin:
	case f.Path[2] == "sandbox_image":
		f.Path = []string{"plugins", "io.containerd.cri.v1.images", "pinned_images", "sandbox"}
	case f.Path[2] == "registry":
		f.Path = slices.Concat([]string{"plugins", "io.containerd.cri.v1.images"}, f.Path[2:])
	default:
		f.Path = slices.Concat([]string{"plugins", "io.containerd.cri.v1.runtime"}, f.Path[2:])
	}
	return f
}

func isFixedInContainerd(f managed.Field) bool {
	return len(f.Path) == 1 || f.Path[len(f.Path)-1] == "SystemdCgroup"
}

// compareContainerd works out a node's new config.toml.
func (p *planner) compareContainerd(u *update, fields []managed.Field) error {
	h := u.Host
	config, err := parseTOML(h.Files[containerdConfig])
	if err != nil {
		return fmt.Errorf("%s: %w", containerdConfig, err)
	}
	version := yamltree.Text(yamltree.Child(config, "version"))
	if len(config.Content) > 0 && (version == "" || version == "1") {
		p.change.Warnf("containerd on %s is left as it is, since %s has the format's first version; see `containerd config migrate`",
			h.Name, containerdConfig)
		return nil
	}
	var pause spec.Image
	for i, f := range fields {
		if version > "2" {
			fields[i] = inVersion3(f)
		}
		if f.Path[len(f.Path)-1] == "sandbox_image" {
			pause = p.pauseImage(u, yamltree.Text(yamltree.Child(config, fields[i].Path...)))
			fields[i].Value = yamltree.Scalar(pause.Name())
		}
	}
	changes, refused := managed.Compare(config, fields).Refuse(h.Name, "containerd", spec.RemedyRejoin, isFixedInContainerd)
	p.differs(slices.Concat(refused, changes.Differences(h.Name, "containerd"))...)
	if len(changes) == 0 {
		return nil
	}
	if slices.ContainsFunc(changes, func(c managed.Change) bool { return slices.Equal(c.Variables, pauseVars) }) {
		p.fetches = append(p.fetches, h.ImageTask("node.images", p.Store, host.CRI(u.want.Node, h.Paths), pause))
	}
	u.diff += changes.Diff(containerdConfig)
	changes.ApplyTo(config)
	content, err := encodeTOML(config, h.Files[containerdConfig])
	file := h.Edited(containerdConfig, content)
	if len(u.want.Node.Containerd.Logins) > 0 {
		file.Mode = 0o600
	}
	u.files, u.restartsContainerd = append(u.files, file), true
	return err
}

// pauseImage keeps the tag that a node has unless the inventory names one, so that kube_version does not restart containerd.
func (p *planner) pauseImage(u *update, has string) spec.Image {
	image := u.want.Node.Pause
	if tag := artifact.ParseImage(has).Tag; tag != "" && !p.IsSet.Any(u.Name, pauseTagVars...) {
		image.Tag = tag
	}
	return image
}

func encodeTOML(config *yaml.Node, old []byte) ([]byte, error) {
	fields := map[string]any{"version": 2}
	if err := config.Decode(&fields); err != nil {
		return nil, err
	}
	content, err := toml.Marshal(fields)
	if templates.IsOurs(old) {
		content = templates.Marked(content)
	}
	return content, err
}
