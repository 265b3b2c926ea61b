package controlplane

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/yamltree"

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

func (c configEdit) apply(file []byte) ([]byte, error) { return editClusterConfig(file, c.edit) }

// editClusterConfig edits the ClusterConfiguration among a file's documents. All else, and a file that is right, keeps every byte.
func editClusterConfig(file []byte, edit func(root *yaml.Node) (changed bool)) ([]byte, error) {
	start := 0
	for _, separator := range append(documentStart.FindAllIndex(file, -1), []int{len(file), len(file)}) {
		var doc yaml.Node
		if err := yaml.Unmarshal(bytes.ReplaceAll(file[start:separator[0]], []byte("\r\n"), []byte("\n")), &doc); err != nil {
			return nil, err
		}
		if len(doc.Content) == 1 && yamltree.Text(yamltree.Child(doc.Content[0], "kind")) == "ClusterConfiguration" {
			if !edit(doc.Content[0]) {
				return file, nil
			}
			edited, err := yamltree.Encode(&doc)
			edited = bytes.ReplaceAll(edited, []byte("\n"), []byte(lineEnd(file)))
			return slices.Concat(file[:start], edited, file[separator[0]:]), err
		}
		start = separator[1]
	}
	return file, nil
}

func (c configEdit) edit(root *yaml.Node) (changed bool) {
	e := &yamltree.Editor{}
	asList := isV1beta4(root)
	apiArgs := args{Editor: e, root: root, owner: []string{"apiServer"}, asList: asList}
	have := wiring{servers: splitList(apiArgs.all()[flagServers], ","), overrides: apiArgs.all()[flagOverrides]}
	stacked := c.want.Type == spec.TypeKubeadm
	if !stacked {
		have.servers = yamltree.Texts(yamltree.Child(root, "etcd", "external", "endpoints"))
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
	return e.Changed
}

// isV1beta4 also holds for what comes after it.
func isV1beta4(root *yaml.Node) bool {
	version := strings.TrimPrefix(yamltree.Text(yamltree.Child(root, "apiVersion")), "kubeadm.k8s.io/")
	return !slices.Contains([]string{"v1beta1", "v1beta2", "v1beta3"}, version)
}

func (c configEdit) editExternal(e *yamltree.Editor, root *yaml.Node, servers []string) {
	etcd := e.Branch(root, "etcd", yaml.MappingNode)
	e.Drop(etcd, "local")
	external := e.Branch(etcd, "external", yaml.MappingNode)
	e.SetList(external, "endpoints", servers)
	certFile := yamltree.Text(yamltree.Child(external, "certFile"))
	onEveryHost := slices.ContainsFunc(c.want.Kubernetes.ControlPlane, func(h *spec.Host) bool { return h.Certs.Client.Cert == certFile })
	if certFile == "" || !c.foreign && !onEveryHost {
		e.Set(external, "caFile", c.certs.ClientCA)
		e.Set(external, "certFile", c.certs.Client.Cert)
		e.Set(external, "keyFile", c.certs.Client.Key)
	}
}

func (c configEdit) editLocal(e *yamltree.Editor, root *yaml.Node, asList bool) {
	m := c.want.Main().Members[0]
	// In another tool's configuration, our defaults change nothing.
	everything := !c.foreign || yamltree.Child(root, "etcd", "external") != nil
	e.Drop(yamltree.Child(root, "etcd"), "external")
	// A configuration that says nothing of etcd is stacked, and needs no branch until it has something to say.
	local := func() *yaml.Node {
		return e.Branch(e.Branch(root, "etcd", yaml.MappingNode), "local", yaml.MappingNode)
	}
	if repository, ok := strings.CutSuffix(m.Host.Image.Repository, "/etcd"); ok && (everything || m.Host.ImageIsAsked) {
		e.Set(local(), "imageRepository", repository)
		e.Set(local(), "imageTag", m.Host.Image.Tag)
	}
	if everything {
		e.Set(local(), "dataDir", m.DataDir)
		e.SetList(local(), "serverCertSANs", m.Host.AltNames)
		e.SetList(local(), "peerCertSANs", m.Host.AltNames)
	}
	etcdArgs := args{Editor: e, root: root, owner: []string{"etcd", "local"}, asList: asList}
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
