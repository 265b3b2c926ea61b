package inventory_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/inventory"
)

// keyring holds secrets written as id@password.
func keyring(secrets ...string) inventory.Options {
	return inventory.Options{VaultSecrets: func() (all []inventory.VaultSecret, _ error) {
		for _, secret := range secrets {
			id, password, _ := strings.Cut(secret, "@")
			all = append(all, inventory.VaultSecret{ID: id, Password: []byte(password)})
		}
		return all, nil
	}}
}

func TestEncryptAndDecrypt(t *testing.T) {
	for secret, c := range map[string]struct{ header, plain string }{
		"@a":        {"$ANSIBLE_VAULT;1.1;AES256\n", ""},
		"default@b": {"$ANSIBLE_VAULT;1.1;AES256\n", "one whole block."},
		"prod@c":    {"$ANSIBLE_VAULT;1.2;AES256;prod\n", "\x00\xff binary\r\n"},
	} {
		sealed, err := keyring(secret, "@second").Encrypt([]byte(c.plain))
		if err != nil || !bytes.HasPrefix(sealed, []byte(c.header)) {
			t.Fatalf("%s: got %q, %v", secret, sealed, err)
		}
		if plain, err := keyring("@second", secret).Decrypt(sealed); err != nil || string(plain) != c.plain {
			t.Errorf("%s: got %q, %v", secret, plain, err)
		}
		if again, _ := keyring(secret).Encrypt([]byte(c.plain)); bytes.Equal(again, sealed) {
			t.Errorf("%s: the salt is used twice", secret)
		}
		if _, err := keyring("@second").Decrypt(sealed); err == nil {
			t.Errorf("%s: another password opens it", secret)
		}
		if _, err := keyring(secret).Decrypt(sealed[:len(sealed)-5]); err == nil {
			t.Errorf("%s: it opens although it is cut short", secret)
		}
	}
}

func TestEncryptNeedsAPassword(t *testing.T) {
	if _, err := (inventory.Options{}).Encrypt(nil); err == nil || !strings.Contains(err.Error(), "--vault-password-file") {
		t.Errorf("got %v", err)
	}
	failure := errors.New("no terminal")
	options := inventory.Options{VaultSecrets: func() ([]inventory.VaultSecret, error) { return nil, failure }}
	if _, err := options.Encrypt(nil); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
