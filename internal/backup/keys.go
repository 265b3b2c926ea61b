package backup

import (
	"encoding/json"
	"fmt"
	"os"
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

// Encode gives the text to encrypt.
func (k Keys) Encode() ([]byte, error) {
	k.Format = format
	return json.MarshalIndent(k, "", "  ")
}

// ReadKeys opens the keys beside a snapshot.
func ReadKeys(snapshot string, decrypt func([]byte) ([]byte, error)) (Keys, error) {
	var k Keys
	data, err := os.ReadFile(keysFile(snapshot))
	if err != nil {
		return k, err
	}
	if data, err = decrypt(data); err == nil {
		err = decode(data, &k)
	}
	if err != nil {
		return k, fmt.Errorf("%s: %w", keysFile(snapshot), err)
	}
	return k, nil
}
