package controlplane

import (
	"encoding/base64"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/script"
)

var (
	certificateNames = []string{"ca.crt", "apiserver.crt", "apiserver-kubelet-client.crt", "front-proxy-ca.crt", "front-proxy-client.crt"}
	kubeconfigNames  = []string{"admin.conf", "controller-manager.conf", "scheduler.conf", "kubelet.conf"}
)

// kubeletClient is renewed by the kubelet itself, unless it was off for too long.
const kubeletClient = "/var/lib/kubelet/pki/kubelet-client-current.pem"

// certificateQuery reads Kubernetes' own certificates, and leaves their keys where they are.
func certificateQuery(h *host.Host, dir string) host.Query {
	q := host.Query{CertFiles: []string{kubeletClient}, Scripts: host.Scripts{}}
	for _, name := range certificateNames {
		q.Files = append(q.Files, path.Join(dir, name))
	}
	q.Scripts["kubeconfig certificates"] = script.KubeconfigCertificates(h.Paths.KubeConfig, kubeconfigNames...)
	return q
}

// Expiry is when one of Kubernetes' own certificates ends.
type Expiry struct {
	Host, File string
	At         time.Time
	CA         bool
}

// Expiries lists the certificates that the control planes need, beside etcd's.
func (s *State) Expiries() []Expiry {
	var all []Expiry
	for _, server := range s.established() {
		h := server.host
		files := map[string][]byte{kubeletClient: h.Files[kubeletClient]}
		for _, name := range certificateNames {
			file := path.Join(path.Dir(server.manifest.flag("tls-cert-file")), name)
			files[file] = h.Files[file]
		}
		for line := range strings.Lines(h.Outputs["kubeconfig certificates"]) {
			name, _, _ := strings.Cut(line, ":")
			words := strings.Fields(line)
			files[path.Join(h.Paths.KubeConfig, name)], _ = base64.StdEncoding.DecodeString(words[len(words)-1])
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			if chain := pki.Certificates(files[file]); chain != nil {
				all = append(all, Expiry{h.Name, file, chain[0].NotAfter, chain[0].IsCA})
			}
		}
	}
	return all
}
