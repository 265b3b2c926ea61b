package instance

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
)

// SaveSnapshot runs etcdctl on the host, once there is room for twice the database.
func (s *State) SaveSnapshot(file string) tasks.Action {
	files, _ := s.ClientFiles(s.TrustedCAs())
	snapshot := script.Snapshot{
		File: file, Room: 2 * s.Member.Status.DbSize,
		Endpoint: "https://" + spec.LocalAddress(s.Settings()), CA: s.Settings()["trusted-ca-file"], Cert: files.Cert, Key: files.Key,
	}
	return func(ctx context.Context) error {
		login, secret, err := s.login(ctx)
		if err != nil {
			return err
		}
		snapshot.Login = login
		return tasks.WhileProgressing(ctx, client.SnapshotTimeout, s.size(path.Dir(file)), func(ctx context.Context) error {
			return s.Host.Feed(ctx, snapshot.Save(), bytes.NewReader(secret))
		})
	}
}

// login says how etcdctl becomes the inventory's user, and gives what it needs for that.
func (s *State) login(ctx context.Context) (script.Login, []byte, error) {
	switch login := s.Endpoint.Login; {
	case login.Password != "":
		return script.PasswordLogin, []byte(login.User + ":" + login.Password), nil
	case login.User != "":
		pair, err := s.Endpoint.Certificate(ctx)
		return script.CertificateLogin, slices.Concat(pair.Cert, pair.Key), err
	}
	return script.NoLogin, nil, nil
}
