package controlplane

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
)

var (
	certificateNames = []string{"ca.crt", "apiserver.crt", "apiserver-kubelet-client.crt", "front-proxy-ca.crt", "front-proxy-client.crt"}
	kubeconfigNames  = []string{"admin.conf", "super-admin.conf", "controller-manager.conf", "scheduler.conf", "kubelet.conf"}
)

// certificateQuery reads Kubernetes' own certificates, and leaves their keys where they are.
func certificateQuery(h *host.Host, dir string) host.Query {
	q := host.Query{Scripts: host.Scripts{
		"kubeconfig certificates": script.KubeconfigCertificates(h.Paths.KubeConfig, kubeconfigNames...),
		"encryption":              script.EncryptionConfig(path.Join(dir, spec.EncryptionFile)),
	}}
	for _, name := range certificateNames {
		q.Files = append(q.Files, path.Join(dir, name))
	}
	return q
}

// Certificate is one of Kubernetes' own, in a file or a kubeconfig.
type Certificate struct {
	*x509.Certificate
	Host, File string
	// MissingNames are those that the inventory asks for, and the API server's certificate lacks.
	MissingNames []string
	// OtherCA marks one that neither of the control plane's CAs has signed.
	OtherCA bool
}

// Certificates lists what the control planes need beside etcd's, and the certificate of each kubelet among the hosts.
func (s *State) Certificates(want *spec.Cluster, hosts []*host.Host) []Certificate {
	var all []Certificate
	var cas []*x509.Certificate
	for _, server := range s.established() {
		for _, name := range []string{"ca.crt", "front-proxy-ca.crt"} {
			cas = append(cas, pki.Certificates(server.host.Files[path.Join(server.certDir(), name)])...)
		}
	}
	for _, h := range hosts {
		files := map[string][]byte{}
		if h.HasJoined() && want.Kubernetes != nil && want.Kubernetes.HasNode(h.Name) {
			files[host.KubeletClientCertificate] = h.Files[host.KubeletClientCertificate]
		}
		server := s.serverOn(h)
		if server != nil && server.established() {
			maps.Copy(files, server.certificateFiles())
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			chain := pki.Certificates(files[file])
			if chain == nil {
				continue
			}
			c := Certificate{Certificate: chain[0], Host: h.Name, File: file}
			c.OtherCA = cas != nil && !chain[0].IsCA && !pki.SignedBy(chain, cas)
			if path.Base(file) == "apiserver.crt" {
				c.MissingNames = pki.MissingNames(chain[0], want.Kubernetes.AskedSANs)
			}
			all = append(all, c)
		}
	}
	return all
}

func (s *server) certificateFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, name := range certificateNames {
		file := path.Join(s.certDir(), name)
		files[file] = s.host.Files[file]
	}
	for line := range strings.Lines(s.host.Outputs["kubeconfig certificates"]) {
		name, _, _ := strings.Cut(line, ":")
		words := strings.Fields(line)
		files[path.Join(s.host.Paths.KubeConfig, name)], _ = base64.StdEncoding.DecodeString(words[len(words)-1])
	}
	return files
}

// neededNames are those that every API server's certificate must have.
func neededNames(k *spec.Kubernetes) []string {
	if k.LocalLoadBalancer == nil {
		return k.AskedSANs
	}
	return spec.Unique(k.AskedSANs, []string{spec.Loopback})
}

// planNames issues a certificate that lacks names anew, with all that it has. The API server loads it without a restart.
func (p *settingsPlanner) planNames(s *server) {
	chain := pki.Certificates(s.host.Files[s.manifest.flag("tls-cert-file")])
	if chain == nil {
		return
	}
	missing := pki.MissingNames(chain[0], neededNames(p.want.Kubernetes))
	if len(missing) == 0 {
		return
	}
	p.differs(spec.Difference{
		Host: s.host.Name, What: "the API server's certificate, which lacks " + strings.Join(missing, ", "),
		Variables: []string{
			"supplementary_addresses_in_ssl_keys", "kube_vip_address", "apiserver_loadbalancer_domain_name", "loadbalancer_apiserver",
		},
	})
	names := slices.Concat(chain[0].DNSNames, missing)
	for _, ip := range chain[0].IPAddresses {
		names = append(names, ip.String())
	}
	config := p.sourceOf(s).clusterConfig
	var e yamltree.Editor
	e.SetList(e.Branch(config, "apiServer", yaml.MappingNode), "certSANs", names)
	e.Set(config, "certificatesDir", scratchDir)
	clean := s.host.Run(script.RemoveDirectory(scratchDir))
	task := s.host.Task("apiserver.certificate", "issue the API server's certificate with "+strings.Join(missing, ", "),
		clean, s.host.Write(s.kubeadmConfig(p.want.Hosts[s.host.Name].Node, config, scratchDir, "")),
		s.host.Run(script.ReissueAPIServerCertificate(scratchDir, s.certDir())))
	task.Finally = clean
	if s.ready {
		task.Verify = func(ctx context.Context) error { return tasks.Until(ctx, 2*time.Minute, s.showsNames(missing)) }
	}
	p.certificates = append(p.certificates, task)
}

func (s *server) showsNames(names []string) tasks.Action {
	return func(ctx context.Context) error {
		shown, err := s.api.Certificate(ctx)
		if err == nil && len(pki.MissingNames(shown, names)) > 0 {
			return fmt.Errorf("the API server still shows a certificate without %s", strings.Join(names, ", "))
		}
		return err
	}
}
