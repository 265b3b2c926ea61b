package workflow

import (
	"context"
	"errors"
	"io"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Encrypter seals the keys of a backup.
type Encrypter func(plain []byte) ([]byte, error)

// Backup saves a snapshot on the controller. With encrypt, the keys go beside it.
func (s *Session) Backup(ctx context.Context, service spec.Service, path string, encrypt Encrypter) (backup.Backup, error) {
	v, err := s.observe(ctx, allowDown)
	if err != nil {
		return backup.Backup{}, err
	}
	var sealed []byte
	if encrypt != nil {
		if sealed, err = sealKeys(ctx, v, encrypt); err != nil {
			return backup.Backup{}, err
		}
	} else if k := v.want.Kubernetes; k != nil && k.Encryption != nil && k.Encryption.Token == "" && service == spec.MainService {
		s.Warn("the Secrets in this backup cannot be read without a key that only the control planes have; --keys saves it")
	}
	return backup.Save(path, sealed, func(w io.Writer) (backup.Origin, error) {
		origin, err := v.etcd.Snapshot(ctx, service, w)
		origin.Label = v.want.Label
		return origin, err
	})
}

func sealKeys(ctx context.Context, v *view, encrypt Encrypter) ([]byte, error) {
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
