package instance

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
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// staticPod is the kubeadm type. It needs no kubeadm, only a kubelet: so etcd is whole before Kubernetes begins.
type staticPod struct {
	*State
	pod host.Pod
}

func (s staticPod) manifest(content []byte) []host.File {
	return []host.File{{Path: s.pod.Manifest(), Mode: 0o600, Content: content}}
}

func (s staticPod) Files(m *spec.Member, start spec.Start) []host.File {
	found, _ := s.pod.Definition(s.Host.Files)
	merge := podMerge{ownDirs: []string{m.DataDir, m.Host.Certs.Dir, s.DataDir}}
	return s.manifest(merge.merge(found, templates.Manifest(m, start)))
}

func (s staticPod) losses(next *Definition) []string {
	if next.Type != spec.TypeKubeadm {
		return []string{"the pod's resources, and whatever was added to " + s.pod.Manifest()}
	}
	var merge podMerge
	merge.merge(s.Defined.Files[0].Content, next.Files[0].Content)
	if s.Defined.Ours || merge.replaced == nil {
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
	content, _ := s.pod.Definition(s.Host.Files)
	if yaml.Unmarshal(content, &pod) != nil || len(pod.Spec.Containers) == 0 {
		return ""
	}
	return cmp.Or(pod.Spec.Containers[0].Security.RunAsUser, pod.Spec.Security.RunAsUser)
}

func (s staticPod) read(files map[string][]byte) *Definition {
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
	d := &Definition{
		Type: spec.TypeKubeadm, Image: artifact.ParseImage(c.Image), Ours: templates.IsOurs(content), Files: s.manifest(content),
	}
	d.Version, _ = spec.ParseVersion(d.Image.Tag)
	d.Settings, d.environment = splitEnvironment(vars)
	maps.Copy(d.Settings, etcdflag.FromArgs(args))
	d.written = d.Settings
	return d
}

func (s staticPod) Download(store *artifact.Store, m *spec.Member) ([]tasks.Task, error) {
	return []tasks.Task{s.Host.ImageTask("etcd.image", store, host.CRI(m.Host.Node, s.Host.Paths), m.Host.Image)}, nil
}

func (s staticPod) start(ctx context.Context, _ spec.Version) (tasks.Action, error) {
	crashed, err := s.pod.WatchCrashes(ctx)
	if err != nil {
		return nil, err
	}
	return crashed, s.pod.Start(ctx)
}

func (s staticPod) Stop(ctx context.Context) error { return s.pod.Stop(ctx) }

func (s staticPod) remove(ctx context.Context) error {
	return s.Host.Run(s.removeDataCheck(), script.Remove(s.pod.StoppedManifest()))(ctx)
}

func (s staticPod) log() script.Script { return s.pod.Log() }

func (s staticPod) Rollback(*spec.Host) Rollback { return Rollback{Definition: s.Defined} }

// Refresh has nothing to offer, since a manifest cannot be written without a restart.
func (staticPod) Refresh(_, _ *Definition) Refresh { return Refresh{} }

func (staticPod) FollowsFiles() bool { return true }
func (staticPod) SharesBinary() bool { return false }
