package controlplane

import (
	"context"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
)

// fileFlags name, by pod, the flags whose files every control plane must have.
var fileFlags = map[string][]string{
	host.APIServer: {
		"audit-policy-file", "audit-webhook-config-file", "admission-control-config-file", "oidc-ca-file",
		"authentication-config", "authentication-token-webhook-config-file", "authorization-config", "authorization-webhook-config-file",
		"token-auth-file", "tracing-config-file",
	},
	"kube-scheduler": {"config"},
}

// readComponentFiles gets them from a control plane. A joining one gets its flags from the cluster, whatever the inventory says by now.
func readComponentFiles(ctx context.Context, h *host.Host) ([]host.File, error) {
	manifests, err := h.Query(ctx, host.Query{Dirs: []string{h.Paths.KubeManifests}})
	if err != nil {
		return nil, err
	}
	var names []string
	for pod, flags := range fileFlags {
		process := processOf(containerOf(manifests.Files[h.Paths.Manifest(pod)]))
		for _, flag := range flags {
			names = spec.Unique(names, []string{process.Flag(flag)})
		}
	}
	found, err := h.Query(ctx, host.Query{Files: names})
	var files []host.File
	for name, content := range found.Files {
		files = append(files, host.File{Path: name, Mode: found.Modes[name].Perm, Content: content})
	}
	return files, err
}

// containerOf is the first in a static pod's manifest, or nil.
func containerOf(manifest []byte) *yaml.Node {
	for _, container := range yamltree.Items(yamltree.Child(yamltree.ByKind(manifest)["Pod"], "spec", "containers")) {
		return container
	}
	return nil
}

func processOf(container *yaml.Node) host.Process {
	command, args := yamltree.Child(container, "command"), yamltree.Child(container, "args")
	return host.Process{Args: slices.Concat(yamltree.Texts(command), yamltree.Texts(args))}
}

// patchFiles are the user's, and ours that gives the host its own kubelet settings.
func patchFiles(k *spec.Kubernetes, h *spec.Host) []host.File {
	return append(host.ConfigFiles(h.Node.Patches...), host.KubeletPatch(k, h))
}

// writeEncryptionKey never replaces a key: an earlier attempt or a restore may have data that only it can read.
func writeEncryptionKey(h *host.Host, wanted *spec.Host, e *spec.Encryption) tasks.Action {
	if e == nil {
		return nil
	}
	file := path.Join(wanted.Paths.KubeCerts, spec.EncryptionFile)
	return func(ctx context.Context) error {
		found, err := h.Query(ctx, host.Query{Exist: []string{file}})
		if err != nil || found.Exists(file) {
			return err
		}
		return h.Write(host.File{Path: file, Mode: 0o600, Content: newEncryptionConfig(e)})(ctx)
	}
}
