package workflow

import (
	"context"
	"errors"
	"io"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// Backup saves a snapshot. With encrypt, the keys go beside it.
func (s *Session) Backup(ctx context.Context, service spec.Service, to backup.Target, encrypt backup.Cipher) (backup.Backup, error) {
	v, err := s.observe(ctx, allowDown)
	if err != nil {
		return backup.Backup{}, err
	}
	if encrypt != nil {
		if to.Keys, err = sealKeys(ctx, v, encrypt); err != nil {
			return backup.Backup{}, err
		}
	} else if k := v.want.Kubernetes; k != nil && k.Encryption != nil && k.Encryption.Token == "" && service == spec.MainService {
		s.Warn("the Secrets in this backup cannot be read without a key that only the control planes have; --keys saves it")
	}
	return backup.Save(ctx, to, func(w io.Writer) (backup.Origin, error) {
		origin, err := v.etcd.Snapshot(ctx, service, w)
		origin.Label = v.want.Label
		return origin, err
	})
}

func sealKeys(ctx context.Context, v *view, encrypt backup.Cipher) ([]byte, error) {
	ca, err := v.etcd.ReadCA(ctx)
	if err != nil {
		return nil, err
	}
	if ca.Key == nil && v.want.PKI.Managed {
		return nil, errors.New("no reachable host has the key of the etcd CA; bring one back, or back up without --keys")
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

// Drill proves that a backup restores. It takes no lock, since it touches nothing that another run would.
func (s *Session) Drill(ctx context.Context, d etcd.Drill) (result etcd.DrillResult, err error) {
	v, err := s.observe(ctx, allowDown)
	if err != nil {
		return result, err
	}
	d.Store = s.Store
	task, err := etcd.PlanDrill(v.want, v.etcd, d, &result)
	if err == nil {
		err = tasks.Runner{Notify: s.Notify}.Run(ctx, tasks.Plan{{Tasks: []tasks.Task{task}}})
	}
	return result, err
}
