package backup

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"filippo.io/age"
)

// Keys is what a rebuild on new machines takes, beside the snapshot. It is stored only encrypted.
type Keys struct {
	Format int `json:"format"`
	// EtcdCA and EtcdCAKey are PEM.
	EtcdCA    string `json:"etcd_ca"`
	EtcdCAKey string `json:"etcd_ca_key"`
	// Kubernetes maps the names of files in kube_cert_dir to their content.
	Kubernetes map[string]string `json:"kubernetes,omitempty"`
}

// Cipher encrypts or decrypts.
type Cipher func([]byte) ([]byte, error)

// Encode gives the text to encrypt.
func (k Keys) Encode() ([]byte, error) {
	k.Format = format
	return json.MarshalIndent(k, "", "  ")
}

// ReadKeys opens the keys beside a snapshot, which age or Ansible Vault has encrypted.
func ReadKeys(ctx context.Context, from Source, snapshot string, identities []age.Identity, vault Cipher) (Keys, error) {
	var k Keys
	data, err := readSmall(ctx, from, keysFile(snapshot))
	if err == nil {
		data, err = unseal(data, identities, vault)
	}
	if err == nil {
		err = decode(data, &k)
	}
	if err != nil {
		return k, fmt.Errorf("%s: %w", keysFile(snapshot), err)
	}
	return k, nil
}

func unseal(data []byte, identities []age.Identity, vault Cipher) ([]byte, error) {
	sealed := bufio.NewReader(bytes.NewReader(data))
	if !isAge(sealed) {
		return vault(data)
	}
	plain, err := decrypt(sealed, identities)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}
