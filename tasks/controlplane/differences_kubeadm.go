package controlplane

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// clusterFields maps the paths in kubeadm's ClusterConfiguration to their variables.
var clusterFields = map[string]string{
	"clusterName":                 "cluster_name",
	"controlPlaneEndpoint":        "loadbalancer_apiserver",
	"imageRepository":             "kubeadm_image_repo kube_image_repo",
	"encryptionAlgorithm":         "kube_asymmetric_encryption_algorithm",
	"certificateValidityPeriod":   "kube_cert_validity_period",
	"caCertificateValidityPeriod": "kube_ca_cert_validity_period",
	"featureGates":                "kubeadm_feature_gates",
	"networking.dnsDomain":        "dns_domain cluster_name",
	"networking.serviceSubnet":    "kube_service_subnets kube_service_addresses kube_service_addresses_ipv6 ipv6_stack",
	"networking.podSubnet":        "kube_pods_subnets kube_pods_subnet kube_pods_subnet_ipv6 ipv6_stack",
}

func (c *hostDifferences) clusterConfig(have *yaml.Node, wanted map[string]*yaml.Node) {
	for _, field := range slices.Sorted(maps.Keys(clusterFields)) {
		keys := strings.Split(field, ".")
		value := yamltree.Child(wanted["ClusterConfiguration"], keys...)
		isAsked := value != nil && (value.Kind != yaml.ScalarNode || value.Value != "")
		// Kubespray has had a name of its own for the load balancer, which it puts into /etc/hosts.
		isAsked = isAsked && !strings.HasPrefix(yamltree.Text(yamltree.Child(have, keys...)), "lb-apiserver.kubernetes.local:")
		c.add(have != nil && isAsked && !includes(yamltree.Child(have, keys...), value), "kubeadm's "+field, clusterFields[field])
	}
}

func (c *hostDifferences) kubeProxy(created, wanted map[string]*yaml.Node, settings spec.Settings) {
	const kind = "KubeProxyConfiguration"
	for _, setting := range settings {
		keys := strings.Split(setting.Name, ".")
		if value := yamltree.Child(wanted[kind], keys...); value != nil && created[kind] != nil {
			c.add(!includes(yamltree.Child(created[kind], keys...), value), "kube-proxy's "+setting.Name,
				strings.Join(setting.Variables, " "))
		}
	}
}
