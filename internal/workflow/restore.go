package workflow

import (
	"context"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Restore says what to bring back: a backup, or else the data of one member.
type Restore struct {
	Services []spec.Service
	Backup   backup.Backup
	// Keys is called only if the hosts lack keys. It is nil for a backup without any.
	Keys       func() (backup.Keys, error)
	FromMember string
	Parts
	AllowDowngrade, DiscardNewer bool
}

// Restore replaces the cluster's data, and then applies the inventory, which grows the cluster and starts the API servers.
func (s *Session) Restore(ctx context.Context, r Restore) error {
	if s.Limit != nil {
		return fmt.Errorf("a restore must stop every reachable member and API server, so %w", ErrLimited)
	}
	req := request{Change: Change{Parts: r.Parts, AllowDowngrade: r.AllowDowngrade}, recovering: true, restore: r}
	afterwards := &application{Session: s, request: req}
	next := func(ctx context.Context, first bool) (Proposal, error) {
		if first {
			return s.planRestore(ctx, req)
		}
		return afterwards.next(ctx, first)
	}
	return s.converge(ctx, next, afterwards.leftover)
}

func (s *Session) planRestore(ctx context.Context, req request) (Proposal, error) {
	v, err := s.observe(ctx, allowDown)
	switch {
	case err != nil:
	case req.restore.FromMember != "":
		err = v.etcd.ReadWALs(ctx)
	case req.restore.Keys != nil && (!v.etcd.CanSign() || v.lacksKubernetes()):
		req.keys, err = req.restore.Keys()
	}
	if err == nil && req.restore.FromMember == "" && req.ControlPlane && v.lacksKubernetes() {
		err = v.checkEncryption(ctx, req.keys, req.restore.Backup.HasEncryptedData)
	}
	if err != nil {
		return Proposal{}, err
	}
	return s.plan(v, req, restoreStages)
}
