package addons

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// flannelConfig is flannel's net-conf.json.
type flannelConfig struct {
	Network                string `json:",omitempty"`
	IPv6Network            string `json:",omitempty"`
	EnableIPv4, EnableIPv6 bool
	Backend                struct {
		Type          string
		VNI, Port     int  `json:",omitempty"`
		DirectRouting bool `json:",omitempty"`
	}
}

func (m *manifest) adaptFlannel(k *spec.Kubernetes) {
	options := k.Network.Flannel
	var config flannelConfig
	config.Network, config.IPv6Network = byFamily(k.Network.PodSubnets)
	config.EnableIPv4, config.EnableIPv6 = config.Network != "", config.IPv6Network != ""
	config.Backend.Type = options.Backend
	if options.Backend == "vxlan" {
		config.Backend.VNI, config.Backend.Port, config.Backend.DirectRouting = options.VNI, options.Port, options.DirectRouting
	}
	text, err := json.MarshalIndent(config, "", "  ")
	m.err = cmp.Or(m.err, err)
	m.Set(m.configMapData("kube-flannel-cfg"), "net-conf.json", string(text)+"\n")

	daemon := m.container("kube-flannel")
	args := yamltree.Texts(yamltree.Child(daemon, "args"))
	if options.Interface != "" {
		args = append(args, "--iface="+options.Interface)
	}
	if options.InterfaceRegex != "" {
		args = append(args, "--iface-regex="+options.InterfaceRegex)
	}
	m.SetList(daemon, "args", args)
	// By the API's Service, flannel would wait out a timeout whenever it starts before kube-proxy.
	if balancer := k.LocalLoadBalancer; balancer != nil {
		m.setEnv(daemon, "KUBERNETES_SERVICE_HOST", spec.Loopback)
		m.setEnv(daemon, "KUBERNETES_SERVICE_PORT", strconv.Itoa(balancer.Port))
	}
}
