package controlplane

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// configEdit is what kubeadm's ClusterConfiguration must say of etcd, so that its later joins and upgrades keep it so.
type configEdit struct {
	want    *spec.Cluster
	storage spec.Storage
	// certs are for a configuration that names no client certificate, or that of a host which is gone.
	certs              spec.Certs
	foreign, localOnly bool
}

var documentStart = regexp.MustCompile(`(?m)^---.*\n`)

// apply edits the ClusterConfiguration among a file's documents. All else, and a file that is right, keeps every byte.
func (c configEdit) apply(file []byte) ([]byte, error) {
	start := 0
	for _, separator := range append(documentStart.FindAllIndex(file, -1), []int{len(file), len(file)}) {
		var doc yaml.Node
		if err := yaml.Unmarshal(bytes.ReplaceAll(file[start:separator[0]], []byte("\r\n"), []byte("\n")), &doc); err != nil {
			return nil, err
		}
		if len(doc.Content) == 1 && text(child(doc.Content[0], "kind")) == "ClusterConfiguration" {
			if !c.edit(doc.Content[0]) {
				return file, nil
			}
			var out bytes.Buffer
			encoder := yaml.NewEncoder(&out)
			encoder.SetIndent(2)
			encoder.CompactSeqIndent()
			err := errors.Join(encoder.Encode(&doc), encoder.Close())
			edited := bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte(lineEnd(file)))
			return slices.Concat(file[:start], edited, file[separator[0]:]), err
		}
		start = separator[1]
	}
	return file, nil
}

func (c configEdit) edit(root *yaml.Node) (changed bool) {
	e := &editor{}
	version := strings.TrimPrefix(text(child(root, "apiVersion")), "kubeadm.k8s.io/")
	asList := !slices.Contains([]string{"v1beta1", "v1beta2", "v1beta3"}, version)
	apiArgs := args{editor: e, root: root, owner: []string{"apiServer"}, asList: asList}
	have := wiring{servers: splitList(apiArgs.all()[flagServers], ","), overrides: apiArgs.all()[flagOverrides]}
	stacked := c.want.Type == spec.TypeKubeadm
	if !stacked {
		have.servers = texts(child(root, "etcd", "external", "endpoints"))
	}
	wanted := have.following(c.storage, c.foreign)
	if len(wanted.servers) == 0 {
		return false
	}
	apiArgs.set(flagOverrides, wanted.overrides)
	if stacked && !c.localOnly {
		apiArgs.set(flagServers, strings.Join(wanted.servers, ","))
	} else {
		apiArgs.set(flagServers, "")
	}
	if stacked {
		c.editLocal(e, root, asList)
	} else {
		c.editExternal(e, root, wanted.servers)
	}
	return e.changed
}

func (c configEdit) editExternal(e *editor, root *yaml.Node, servers []string) {
	etcd := e.branch(root, "etcd", yaml.MappingNode)
	e.drop(etcd, "local")
	external := e.branch(etcd, "external", yaml.MappingNode)
	e.setList(external, "endpoints", servers)
	certFile := text(child(external, "certFile"))
	onEveryHost := slices.ContainsFunc(c.want.Kubernetes.ControlPlane, func(h *spec.Host) bool { return h.Certs.Client.Cert == certFile })
	if certFile == "" || !c.foreign && !onEveryHost {
		e.set(external, "caFile", c.certs.ClientCA)
		e.set(external, "certFile", c.certs.Client.Cert)
		e.set(external, "keyFile", c.certs.Client.Key)
	}
}

func (c configEdit) editLocal(e *editor, root *yaml.Node, asList bool) {
	m := c.want.Main().Members[0]
	// In another tool's configuration, our defaults change nothing.
	everything := !c.foreign || child(root, "etcd", "external") != nil
	e.drop(child(root, "etcd"), "external")
	// A configuration that says nothing of etcd is stacked, and needs no branch until it has something to say.
	local := func() *yaml.Node {
		return e.branch(e.branch(root, "etcd", yaml.MappingNode), "local", yaml.MappingNode)
	}
	if repository, ok := strings.CutSuffix(m.Host.Image.Repository, "/etcd"); ok && (everything || m.Host.ImageIsAsked) {
		e.set(local(), "imageRepository", repository)
		e.set(local(), "imageTag", m.Host.Image.Tag)
	}
	if everything {
		e.set(local(), "dataDir", m.DataDir)
		e.setList(local(), "serverCertSANs", m.Host.AltNames)
		e.setList(local(), "peerCertSANs", m.Host.AltNames)
	}
	etcdArgs := args{editor: e, root: root, owner: []string{"etcd", "local"}, asList: asList}
	have, wanted := etcdflag.Settings{}, etcdflag.Settings{}
	for name, value := range etcdArgs.all() {
		have.Set(name, value)
	}
	if !everything {
		maps.Copy(wanted, have)
	}
	for name, value := range c.want.Main().SharedSettings() {
		if everything || m.Asks(name) {
			wanted[name] = value
		}
	}
	maps.DeleteFunc(wanted, func(name, value string) bool { return kubeadmPasses[name] == value && have[name] != value })
	etcdArgs.replace(wanted.Flags(m.Host.Version.Minor))
}

// kubeadmPasses holds what kubeadm passes by itself, in the spelling that it thinks fit. etcd refuses a setting in two spellings.
var kubeadmPasses = etcdflag.Settings{
	etcdflag.Gate("InitialCorruptCheck"): "true",
	"watch-progress-notify-interval":     "5s",
	"client-cert-auth":                   "true",
	"peer-client-cert-auth":              "true",
}

// saysStacked reports whether a ClusterConfiguration has kubeadm run etcd.
func saysStacked(clusterConfig []byte) bool {
	var config struct{ Etcd struct{ External *struct{} } }
	return yaml.Unmarshal(clusterConfig, &config) == nil && config.Etcd.External == nil
}

// endpointIn is the address at which nodes find the control plane, or "".
func endpointIn(clusterConfig []byte) string {
	var config struct {
		Endpoint string `yaml:"controlPlaneEndpoint"`
	}
	_ = yaml.Unmarshal(clusterConfig, &config)
	return config.Endpoint
}
