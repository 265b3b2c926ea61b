package inventory

import (
	"errors"

	"github.com/etcdspray/etcdspray/inventory/internal/vault"
)

// Encrypt seals data with the first of the vault secrets, as ansible-vault would.
func (o Options) Encrypt(plain []byte) ([]byte, error) {
	secrets, err := o.secrets()
	if err != nil {
		return nil, err
	}
	if len(secrets) == 0 {
		return nil, errors.New("there is no password to encrypt with; pass --vault-password-file, --vault-id or --ask-vault-pass")
	}
	return vault.Encrypt(secrets[0], plain)
}

// Decrypt opens what Encrypt or ansible-vault has sealed.
func (o Options) Decrypt(sealed []byte) ([]byte, error) {
	return vault.NewKeyring(o.secrets).Decrypt(string(sealed))
}

func (o Options) secrets() ([]vault.Secret, error) {
	if o.VaultSecrets == nil {
		return nil, nil
	}
	given, err := o.VaultSecrets()
	secrets := make([]vault.Secret, len(given))
	for i, secret := range given {
		secrets[i] = vault.Secret(secret)
	}
	return secrets, err
}
