package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Backup saves a snapshot on the controller. With encrypt, the keys go beside it.
func (s *Session) Backup(ctx context.Context, service spec.Service, path string, encrypt func([]byte) ([]byte, error)) (backup.Backup, error) {
	v, err := s.observe(ctx, allowDown)
	if err != nil {
		return backup.Backup{}, err
	}
	var sealed []byte
	if encrypt != nil {
		if sealed, err = sealKeys(ctx, v, encrypt); err != nil {
			return backup.Backup{}, err
		}
	}
	return backup.Save(path, sealed, func(w io.Writer) (backup.Origin, error) {
		origin, err := v.etcd.Snapshot(ctx, service, w)
		origin.Label = v.want.Label
		return origin, err
	})
}

func sealKeys(ctx context.Context, v *view, encrypt func([]byte) ([]byte, error)) ([]byte, error) {
	ca, err := v.etcd.ReadCA(ctx)
	if err != nil {
		return nil, err
	}
	if ca.Key == nil && v.want.PKI.Managed {
		return nil, errors.New("no host in reach has the key of the etcd CA")
	}
	kubernetes, err := v.controlPlane.Keys(ctx, v.want)
	if err != nil {
		return nil, err
	}
	plain, err := backup.Keys{EtcdCA: string(ca.Cert), EtcdCAKey: string(ca.Key), Kubernetes: kubernetes}.Encode()
	if err != nil {
		return nil, err
	}
	return encrypt(plain)
}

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
		return fmt.Errorf("a restore must stop every member and API server in reach, so %w", ErrLimited)
	}
	change := Change{Parts: r.Parts, AllowDowngrade: r.AllowDowngrade, recovering: true}
	afterwards := &application{Session: s, change: change}
	return s.converge(ctx, func(ctx context.Context, first bool) (Proposal, error) {
		if !first {
			return afterwards.plan(ctx, first)
		}
		v, err := s.observe(ctx, allowDown)
		if err != nil {
			return Proposal{}, err
		}
		if err := s.validate(v, change.transition()); err != nil {
			return Proposal{}, err
		}
		p := s.newPlanning(v, change)
		if r.FromMember == "" {
			return p.planRestore(r)
		}
		if err := v.etcd.ReadLogs(ctx); err != nil {
			return Proposal{}, err
		}
		p.options.DiscardNewer = r.DiscardNewer
		return p.propose(v.etcd.PlanRecovery(v.want, p.options, r.Services, r.FromMember))
	}, afterwards.leftover)
}

func (p *planning) planRestore(r Restore) (Proposal, error) {
	v := p.view
	lacksKubernetes := v.want.Kubernetes != nil && !v.controlPlane.Exists()
	var keys backup.Keys
	if r.Keys != nil && (!v.etcd.CanSign() || lacksKubernetes) {
		var err error
		if keys, err = r.Keys(); err != nil {
			return Proposal{}, err
		}
	}
	if lacksKubernetes && keys.Kubernetes == nil {
		p.Warn("no control plane is left, and the backup has no keys: a new one gets a new CA, so nodes must join anew and old tokens stop working")
	}
	result, err := v.etcd.PlanRestore(v.want, p.options, r.Services[0], r.Backup, pki.Pair{Cert: []byte(keys.EtcdCA), Key: []byte(keys.EtcdCAKey)})
	if lacksKubernetes {
		var first tasks.Plan
		first.Add(v.controlPlane.RestoreKeys(v.want, keys.Kubernetes)...)
		result.Plan = append(first, result.Plan...)
	}
	return p.propose(result, err)
}
