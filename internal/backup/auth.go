package backup

import (
	"bytes"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/authpb"
	"golang.org/x/crypto/bcrypt"
	"google.golang.org/protobuf/proto"
)

// Auth is who may manage a cluster that is restored from a snapshot.
type Auth struct {
	// roots maps the users with the role root to the hashes of their passwords.
	roots map[string][]byte
}

// Admits reports whether a user has the role root. Without a password, the user is taken to have a certificate.
func (a *Auth) Admits(user, password string) bool {
	hash, isRoot := a.roots[user]
	return isRoot && (password == "" || bcrypt.CompareHashAndPassword(hash, []byte(password)) == nil)
}

func readAuth(tx *bbolt.Tx) (*Auth, error) {
	settings, users := tx.Bucket([]byte("auth")), tx.Bucket([]byte("authUsers"))
	if settings == nil || users == nil || !bytes.Equal(settings.Get([]byte("authEnabled")), []byte{1}) {
		return nil, nil
	}
	auth := &Auth{map[string][]byte{}}
	return auth, users.ForEach(func(name, record []byte) error {
		var user authpb.User
		if err := proto.Unmarshal(record, &user); err != nil {
			return fmt.Errorf("its entry for the user %s is damaged: %w", name, err)
		}
		if slices.Contains(user.Roles, "root") {
			auth.roots[string(name)] = user.Password
		}
		return nil
	})
}
