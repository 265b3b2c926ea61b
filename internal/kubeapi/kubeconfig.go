package kubeapi

import (
	"crypto/tls"
	"encoding/base64"
	"net"
	"regexp"
	"strconv"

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

var serverLine = regexp.MustCompile(`(?m)^( *server: "?https://)([^"\s]*)`)

// ServerIn gives the host and port of a kubeconfig's first server, or "".
func ServerIn(kubeconfig []byte) string {
	if match := serverLine.FindSubmatch(kubeconfig); match != nil {
		return string(match[2])
	}
	return ""
}

// WithServer gives a kubeconfig another host and port, and keeps every other byte.
func WithServer(kubeconfig []byte, endpoint string) []byte {
	return serverLine.ReplaceAll(kubeconfig, []byte("${1}"+endpoint))
}

// LoopbackPort is the port of an endpoint on the host itself, and otherwise zero.
func LoopbackPort(endpoint string) int {
	name, port, _ := net.SplitHostPort(endpoint)
	if name != "localhost" && !net.ParseIP(name).IsLoopback() {
		return 0
	}
	number, _ := strconv.Atoi(port)
	return number
}
