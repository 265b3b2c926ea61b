package addons

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// adaptCalico sets the variables from which calico-node makes its first pools.
func (m *manifest) adaptCalico(n *spec.Network) {
	v4, v6 := byFamily(n.PodSubnets)
	config, daemon := m.configMapData("calico-config"), m.container("calico-node")
	m.Set(config, "calico_backend", n.Calico.Backend)
	m.Set(config, "veth_mtu", strconv.Itoa(n.Calico.MTU))

	if v4 != "" {
		m.setCalicoPool(daemon, "IP", "CALICO_IPV4POOL_", v4, n.Calico.IPv4)
		m.setEnv(daemon, "CALICO_IPV4POOL_IPIP", n.Calico.IPv4.IPIP)
	} else {
		m.setEnv(daemon, "IP", "none")
		m.setEnv(daemon, "CALICO_IPV4POOL_CIDR", "none")
		m.setEnv(daemon, "CALICO_ROUTER_ID", "hash")
	}
	if v6 == "" {
		return
	}
	m.setCalicoPool(daemon, "IP6", "CALICO_IPV6POOL_", v6, n.Calico.IPv6)
	m.setEnv(daemon, "FELIX_IPV6SUPPORT", "true")

	// The text has placeholders that are not JSON.
	const ipam = `"type": "calico-ipam"`
	cni := yamltree.Text(yamltree.Child(config, "cni_network_config"))
	if !strings.Contains(cni, ipam) {
		m.lacks("calico-ipam")
	}
	families := fmt.Sprintf(`%s, "assign_ipv4": "%t", "assign_ipv6": "true"`, ipam, v4 != "")
	m.Set(config, "cni_network_config", strings.Replace(cni, ipam, families, 1))
}

// setCalicoPool takes the name of the variable for the node's own address, and the prefix of those for the pool.
func (m *manifest) setCalicoPool(daemon *yaml.Node, address, prefix, subnet string, pool spec.CalicoPool) {
	m.setEnv(daemon, address, "autodetect")
	m.setEnv(daemon, address+"_AUTODETECTION_METHOD", pool.Autodetection)
	m.setEnv(daemon, prefix+"CIDR", subnet)
	m.setEnv(daemon, prefix+"VXLAN", pool.VXLAN)
	m.setEnv(daemon, prefix+"BLOCK_SIZE", strconv.Itoa(pool.BlockSize))
	m.setEnv(daemon, prefix+"NAT_OUTGOING", strconv.FormatBool(pool.NATOutgoing))
}
