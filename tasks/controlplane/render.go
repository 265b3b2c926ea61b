package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// scratchDir holds what kubeadm is given and what it makes, on a file system that a reboot clears.
const scratchDir = "/run/etcdspray/kubeadm"

// source is all that kubeadm makes a control plane's manifests from.
type source struct {
	kubeadm       string
	clusterConfig *yaml.Node
	// patches holds their content by their names.
	patches map[string][]byte
	proxy   artifact.Proxy
}

// rendering has kubeadm make the manifests twice, as they were asked for and as they are now. Only what differs between the two,
// and what is forced, goes into the present manifests. So they keep their wiring, and what somebody has added by hand.
type rendering struct {
	*server
	node       *spec.Node
	base, next source
	// forced holds, by pod, what must be as kubeadm makes it now. See yamltree.Merge.
	forced map[string][]string
}

func (r rendering) run(ctx context.Context, present manifests) (_ manifests, err error) {
	clean := r.host.Run(script.RemoveDirectory(scratchDir))
	if err := clean(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, clean(ctx)) }()
	base, err := r.render(ctx, r.base, scratchDir+"/base")
	if err != nil {
		return nil, err
	}
	next, err := r.render(ctx, r.next, scratchDir+"/next")
	if err != nil {
		return nil, err
	}
	merged := manifests{}
	for name, content := range present {
		own := yamltree.ByKind(content)["Pod"]
		if own == nil || base[name] == nil || next[name] == nil {
			return nil, fmt.Errorf("%s cannot be compared with what kubeadm makes", r.host.Paths.Manifest(name))
		}
		merged[name] = content
		if edited := yamltree.Merge(base[name], own, next[name], r.forced[name]...); !yamltree.Equal(edited, own) {
			if merged[name], err = yamltree.Encode(edited); err != nil {
				return nil, err
			}
		}
	}
	return merged, nil
}

func (r rendering) render(ctx context.Context, from source, dir string) (map[string]*yaml.Node, error) {
	files := []host.File{r.kubeadmConfig(r.node, from.clusterConfig, dir, dir+"/patches")}
	for name, content := range from.patches {
		files = append(files, host.File{Path: path.Join(dir, "patches", name), Mode: 0o600, Content: content})
	}
	run := r.host.Run(script.RenderManifests(script.Proxy(from.proxy), from.kubeadm, dir))
	if err := tasks.Sequence(r.host.Write(files...), run)(ctx); err != nil {
		return nil, err
	}
	found, err := r.host.Query(ctx, host.Query{Dirs: []string{dir + "/manifests"}})
	pods := map[string]*yaml.Node{}
	for _, name := range podNames {
		pods[name] = yamltree.ByKind(found.Files[path.Join(dir, "manifests", name+".yaml")])["Pod"]
	}
	return pods, err
}

// kubeadmConfig is the config.yaml of a scratch directory, with the address that the server has.
func (s *server) kubeadmConfig(n *spec.Node, clusterConfig *yaml.Node, dir, patchesDir string) host.File {
	// A tree that has been read can be written.
	cluster, _ := yamltree.Encode(clusterConfig)
	return host.File{Path: dir + "/config.yaml", Mode: 0o600, Content: templates.RenderConfig{
		APIVersion: yamltree.Text(yamltree.Child(clusterConfig, "apiVersion")), NodeName: n.Name, CRISocket: n.CRISocket,
		Address: s.manifest.flag("advertise-address"), Port: cmp.Or(s.manifest.flag("secure-port"), "6443"), PatchesDir: patchesDir,
	}.Before(cluster)}
}
