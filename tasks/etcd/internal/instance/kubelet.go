package instance

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// KubeletUpdate gives a kubelet that runs for etcd alone the inventory's settings. A new node name restarts its pods,
// so that is done while the member is stopped anyway.
type KubeletUpdate struct {
	Diff     string
	Do, Undo tasks.Action
}

// IsZero reports that there is nothing to update.
func (k KubeletUpdate) IsZero() bool { return k.Do == nil }

// KubeletUpdate is zero unless the wanted member is a static pod under such a kubelet, with other settings.
func (s *State) KubeletUpdate(m *spec.Member) KubeletUpdate {
	h := s.Host
	if m.Host.Type != spec.TypeKubeadm || m.Host.Node == nil || !h.HasStandaloneKubelet() || h.HasJoined() {
		return KubeletUpdate{}
	}
	files := h.Changed(host.StandaloneKubeletFiles(m.Host)...)
	if len(files) == 0 {
		return KubeletUpdate{}
	}
	old := slices.Clone(files)
	for i, f := range old {
		old[i].Content = h.Files[f.Path]
	}
	restart := h.Run(script.Systemctl("restart", "kubelet"))
	return KubeletUpdate{
		Diff: h.Diff(files...), Do: tasks.Sequence(h.Write(files...), restart), Undo: tasks.Sequence(h.Write(old...), restart),
	}
}
