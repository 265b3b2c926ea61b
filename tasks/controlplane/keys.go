package controlplane

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// sharedKeys are the files in the certificate directory that all control planes have in common.
// The last is there only where Secrets are encrypted in etcd.
var sharedKeys = []string{"ca.crt", "ca.key", "sa.pub", "sa.key", "front-proxy-ca.crt", "front-proxy-ca.key", spec.EncryptionFile}

func readKeys(ctx context.Context, h *host.Host, dir string) (map[string]string, error) {
	var files []string
	for _, name := range sharedKeys {
		files = append(files, path.Join(dir, name))
	}
	found, err := h.Query(ctx, host.Query{Files: files})
	keys := map[string]string{}
	for file, content := range found.Files {
		keys[path.Base(file)] = string(content)
	}
	if err == nil && keys["ca.crt"] == "" {
		err = errors.New(h.Name + ": " + dir + " has no ca.crt")
	}
	return keys, err
}

func keyFiles(dir string, keys map[string]string) []host.File {
	var files []host.File
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		mode := fs.FileMode(0o600)
		if path.Ext(name) == ".crt" {
			mode = 0o644
		}
		if slices.Contains(sharedKeys, name) {
			files = append(files, host.File{Path: path.Join(dir, name), Mode: mode, Content: []byte(keys[name]), Secret: true})
		}
	}
	return files
}

// Keys reads the keys that a rebuilt control plane needs to be the same one. It gives nil if the inventory has none.
func (s *State) Keys(ctx context.Context, want *spec.Cluster) (map[string]string, error) {
	for _, server := range s.established() {
		return readKeys(ctx, server.host, want.Hosts[server.host.Name].Paths.KubeCerts)
	}
	if slices.ContainsFunc(s.servers, func(s *server) bool { return !s.host.Reachable() }) {
		return nil, errors.New("no control plane is reachable, so its keys cannot be read; bring one back, or back up without --keys")
	}
	return nil, nil
}

// RestoreKeys puts the keys where kubeadm init will take them for its own.
func (s *State) RestoreKeys(want *spec.Cluster, keys map[string]string) []tasks.Task {
	var all []tasks.Task
	for _, server := range s.servers {
		if h := server.host; h.Usable() && len(keys) > 0 {
			files := keyFiles(want.Hosts[h.Name].Paths.KubeCerts, keys)
			all = append(all, h.WriteTask("control-plane.restore-keys", "restore the control plane's keys", files))
		}
	}
	return all
}

// HasEncryptionKey reports whether a host that may run kubeadm init has one.
func (s *State) HasEncryptionKey(ctx context.Context, want *spec.Cluster) (bool, error) {
	for _, server := range s.servers {
		if h := server.host; h.Usable() {
			file := path.Join(want.Hosts[h.Name].Paths.KubeCerts, spec.EncryptionFile)
			found, err := h.Query(ctx, host.Query{Exist: []string{file}})
			return found.Exists(file), err
		}
	}
	return false, nil
}
