package backup

import "encoding/json"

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

// DecodeKeys reads the decrypted text.
func DecodeKeys(data []byte) (Keys, error) {
	var k Keys
	err := decode(data, &k, &k.Format)
	return k, err
}
