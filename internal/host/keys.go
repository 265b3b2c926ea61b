package host

import (
	"context"
	"fmt"

	"golang.org/x/crypto/ssh"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Stored is what was observed of a certificate and its key.
func (s Snapshot) Stored(files spec.Pair) pki.Stored {
	stored := pki.Pair{Cert: s.Files[files.Cert], Key: s.Files[files.Key]}.Stored()
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(s.PublicKeys[files.Key]))
	if key, ok := public.(ssh.CryptoPublicKey); err == nil && ok {
		stored.HasKey, stored.PublicKey = true, key.CryptoPublicKey()
	}
	return stored
}

// HoldsKey reports whether a file has a private key in it.
func (s Snapshot) HoldsKey(file string) bool {
	return s.PublicKeys[file] != "" || pki.Key(s.Files[file]) != nil
}

// ReadKey fetches a private key. Its callers wait until they need it, since sudo may log all that passes.
func (h *Host) ReadKey(ctx context.Context, file string) ([]byte, error) {
	if key := pki.Key(h.Files[file]); key != nil {
		return key, nil
	}
	found, err := h.Query(ctx, Query{Files: []string{file}})
	key := pki.Key(found.Files[file])
	if err == nil && key == nil {
		err = fmt.Errorf("%s: %s holds no private key", h.Name, file)
	}
	return key, err
}
