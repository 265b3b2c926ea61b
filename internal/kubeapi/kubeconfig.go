package kubeapi

import (
	"crypto/tls"
	"encoding/base64"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/pki"
)

// ParseKubeconfig gives the CA of the first cluster, and the certificate of the first user.
func ParseKubeconfig(content []byte) (ca []byte, admin pki.Pair) {
	var config struct {
		Clusters []struct{ Cluster map[string]string }
		Users    []struct{ User map[string]string }
	}
	// What does not fit is left out, and the rest is enough.
	_ = yaml.Unmarshal(content, &config)
	if len(config.Clusters) == 0 || len(config.Users) == 0 {
		return nil, admin
	}
	decode := func(text string) []byte {
		data, _ := base64.StdEncoding.DecodeString(text)
		return data
	}
	user := config.Users[0].User
	admin = pki.Pair{Cert: decode(user["client-certificate-data"]), Key: decode(user["client-key-data"])}
	return decode(config.Clusters[0].Cluster["certificate-authority-data"]), admin
}

func tlsConfig(kubeconfig []byte) *tls.Config {
	ca, admin := ParseKubeconfig(kubeconfig)
	cas := pki.Certificates(ca)
	// An expired certificate is refused even where no certificate is needed.
	if pki.Check(admin.Stored(), cas, nil) != nil {
		admin = pki.Pair{}
	}
	return pki.TunnelConfig(admin, cas)
}
