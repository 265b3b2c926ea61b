package etcd

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// staticPod is the kubeadm type. It needs no kubeadm, only a kubelet: so etcd is whole before Kubernetes begins.
type staticPod struct {
	*site
	pod host.Pod
}

func (s staticPod) manifest(content []byte) []host.File {
	return []host.File{{Path: s.pod.Manifest(), Mode: 0o600, Content: content}}
}

func (s staticPod) files(m *spec.Member, start spec.Start) []host.File {
	found, _ := s.pod.Definition(s.host.Files)
	merge := podMerge{ownDirs: []string{m.DataDir, m.Host.Certs.Dir, s.dataDir}}
	return s.manifest(merge.merge(found, templates.Manifest(m, start)))
}

func (s staticPod) losses(next *definition) []string {
	if next.kind != spec.TypeKubeadm {
		return []string{"the pod's resources, and whatever was added to " + s.pod.Manifest()}
	}
	var merge podMerge
	merge.merge(s.defined.files[0].Content, next.files[0].Content)
	if s.defined.ours || merge.replaced == nil {
		return nil
	}
	return []string{strings.Join(merge.replaced, ", ") + " in " + s.pod.Manifest()}
}

func (s staticPod) user() string {
	type securityContext struct {
		RunAsUser string `yaml:"runAsUser"`
	}
	var pod struct {
		Spec struct {
			Security   securityContext `yaml:"securityContext"`
			Containers []struct {
				Security securityContext `yaml:"securityContext"`
			}
		}
	}
	content, _ := s.pod.Definition(s.host.Files)
	if yaml.Unmarshal(content, &pod) != nil || len(pod.Spec.Containers) == 0 {
		return ""
	}
	return cmp.Or(pod.Spec.Containers[0].Security.RunAsUser, pod.Spec.Security.RunAsUser)
}

func (s staticPod) read(files map[string][]byte) *definition {
	content, _ := s.pod.Definition(files)
	var pod struct {
		Spec struct {
			Containers []struct {
				Image         string
				Command, Args []string
				Env           []struct{ Name, Value string }
			}
		}
	}
	if yaml.Unmarshal(content, &pod) != nil || len(pod.Spec.Containers) == 0 {
		return nil
	}
	c := pod.Spec.Containers[0]
	unescape := strings.NewReplacer("$$", "$").Replace
	vars := map[string]string{}
	for _, v := range c.Env {
		vars[v.Name] = unescape(v.Value)
	}
	args := slices.Concat(c.Command, c.Args)
	for i := range args {
		args[i] = unescape(args[i])
	}
	d := &definition{kind: spec.TypeKubeadm, image: artifact.ParseImage(c.Image), ours: templates.IsOurs(content), files: s.manifest(content)}
	d.version, _ = spec.ParseVersion(d.image.Tag)
	d.settings, d.environment = splitEnvironment(vars)
	maps.Copy(d.settings, etcdflag.FromArgs(args))
	d.written = d.settings
	return d
}

func (s staticPod) stage(p *planner, m *spec.Member) ([]tasks.Task, error) {
	prepared, err := p.Kubelet(s.host)
	return append(prepared, s.host.ImageTask(p.Store, host.CRI(m.Host.Node, s.host.Paths), m.Host.Image)), err
}

func (s staticPod) start(ctx context.Context, _ spec.Version) (tasks.Action, error) {
	crashed, err := s.pod.WatchCrashes(ctx)
	if err != nil {
		return nil, err
	}
	return crashed, s.pod.Start(ctx)
}

func (s staticPod) stop(ctx context.Context) error { return s.pod.Stop(ctx) }

func (s staticPod) remove(ctx context.Context) error {
	return tasks.Sequence(s.dropDataCheck(), s.host.Remove(s.pod.Parked()))(ctx)
}

func (s staticPod) logScript() string { return s.pod.LogScript() }

func (s staticPod) changeover(*spec.Host) changeover { return changeover{fallback: s.defined} }

// upkeep has nothing to offer, since a manifest cannot be written without a restart.
func (staticPod) upkeep(*planner, *spec.Member, *definition, *definition) (upkeep, error) {
	return upkeep{}, nil
}

func (staticPod) followsFiles() bool  { return true }
func (staticPod) sharesProgram() bool { return false }
