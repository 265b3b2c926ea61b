package resolve

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/text"
)

// firstControlPlane reads what holds for the whole of Kubernetes.
func (r reader) firstControlPlane() reader {
	if len(r.roles.ControlPlane) > 0 {
		r.host = r.roles.ControlPlane[0]
	}
	return r
}

// imageOf takes the repository and the tag from the first control plane, and the architecture from this host.
func (r reader) imageOf(prefix string) spec.Image {
	cluster := r.firstControlPlane()
	return r.image(cluster.text(prefix+"_image_repo"), cluster.text(prefix+"_image_tag"))
}

// plugin is "" unless the inventory names one.
func (r reader) plugin() string {
	if cluster := r.firstControlPlane(); cluster.isSet("kube_network_plugin") {
		return cluster.text("kube_network_plugin")
	}
	return ""
}

// networkImages maps the images of the maker's manifest to ours. It is nil for a plugin that etcdspray has no manifest of.
func (r reader) networkImages() map[string]spec.Image {
	switch plugin := r.plugin(); {
	case plugin == spec.Flannel:
		return map[string]spec.Image{"flannel": r.imageOf("flannel"), "flannel-cni-plugin": r.imageOf("flannel_init")}
	case plugin == spec.Calico && r.firstControlPlane().text("calico_datastore") != "etcd":
		return map[string]spec.Image{
			"node": r.imageOf("calico_node"), "cni": r.imageOf("calico_cni"), "kube-controllers": r.imageOf("calico_policy"),
		}
	}
	return nil
}

func (r reader) network(k *spec.Kubernetes) *spec.Network {
	n := &spec.Network{Plugin: r.plugin(), PodSubnets: cmp.Or(r.observed.Running.PodSubnets, k.PodSubnets), Images: r.networkImages()}
	switch {
	case n.Plugin == spec.CustomCNI && len(r.list("custom_cni_manifests")) > 0:
		n.Custom = r.customManifests()
		sum := sha256.New()
		for _, f := range n.Custom {
			sum.Write(f.Content)
		}
		n.Variables = map[string]string{"custom_cni_manifests": fmt.Sprintf("sha256:%x", sum.Sum(nil))}
	case n.Images == nil:
		return nil
	case n.Plugin == spec.Flannel:
		n.Manifest = r.manifest(spec.Flannel, "kube-flannel.yml")
		n.Flannel = r.flannelOptions()
		n.Variables = r.valuesOf(flannelVariables())
	default:
		n.Calico = r.calicoOptions(k)
		n.Manifest = r.manifest(spec.Calico, map[bool]string{true: "calico.yaml", false: "calico-vxlan.yaml"}[n.Calico.Backend == "bird"])
		n.Variables = r.valuesOf(calicoVariables())
	}
	n.Variables["kube_network_plugin"] = n.Plugin
	return n
}

// valuesOf leaves out where a manifest comes from, which changes nothing in the cluster, and may hold a password.
func (r reader) valuesOf(variables []variable) map[string]string {
	values := map[string]string{}
	for _, v := range variables {
		value := unlessNone(read[any](r, v.name))
		if text, isScalar := scalar(value); isScalar && text != "" {
			values[v.name] = text
		} else if !isScalar && value != nil {
			values[v.name] = asJSON(value)
		}
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return strings.HasPrefix(name, "etcdspray_") })
	return values
}

func (r reader) manifest(plugin, name string) spec.File {
	version, variable := r.text(plugin+"_version"), "etcdspray_"+plugin+"_manifest_checksum"
	return spec.File{
		Name:     fmt.Sprintf("%s %s", name, version),
		URL:      r.text("etcdspray_" + plugin + "_manifest_url"),
		Checksum: cmp.Or(r.checksum(variable), publishedChecksums()[releaseFile{name, "all", version}]),
		Variable: variable,
	}
}

func (r reader) flannelOptions() spec.FlannelOptions {
	return spec.FlannelOptions{
		Backend: r.text("flannel_backend_type"), VNI: r.number("flannel_vxlan_vni"), Port: r.number("flannel_vxlan_port"),
		DirectRouting: r.boolean("flannel_vxlan_direct_routing"),
		Interface:     r.text("flannel_interface"), InterfaceRegex: r.text("flannel_interface_regexp"),
	}
}

func (r reader) calicoOptions(k *spec.Kubernetes) spec.CalicoOptions {
	o := spec.CalicoOptions{
		Backend: r.text("calico_network_backend"),
		MTU:     cmp.Or(r.number("calico_veth_mtu"), r.number("calico_mtu")),
		IPv4: spec.CalicoPool{
			IPIP: r.text("calico_ipip_mode"), VXLAN: r.text("calico_vxlan_mode"), Autodetection: r.text("calico_ip_auto_method"),
			BlockSize: r.number("calico_pool_blocksize"), NATOutgoing: r.boolean("nat_outgoing"),
		},
		IPv6: spec.CalicoPool{
			VXLAN: r.text("calico_vxlan_mode_ipv6"), Autodetection: r.text("calico_ip6_auto_method"),
			BlockSize: r.number("calico_pool_blocksize_ipv6"), NATOutgoing: r.boolean("nat_outgoing_ipv6"),
		},
	}
	if o.IPv4.IPIP != "Never" && (o.IPv4.VXLAN != "Never" || o.Backend != "bird") {
		r.cannotCreate(k, "calico_ipip_mode", "Calico cannot use IP in IP beside VXLAN, or without BGP; "+
			"set calico_vxlan_mode: Never and calico_network_backend: bird")
	}
	return o
}

// customManifests evaluates templates in the files, as Kubespray does. A relative path may be from the inventory's folder.
func (r reader) customManifests() []spec.ConfigFile {
	const name = "custom_cni_manifests"
	var files []spec.ConfigFile
	for _, file := range r.list(name) {
		if _, err := os.Stat(file); err != nil && !filepath.IsAbs(file) {
			file = r.besideInventory(file)
		}
		content, err := r.renderFile(file)
		if err != nil {
			r.reject(name, fmt.Sprintf("%s names a file that cannot be used: %v", name, err))
		}
		files = append(files, spec.ConfigFile{Path: file, Content: []byte(content)})
	}
	return files
}

func (r reader) renderFile(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	template, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	// The comment keeps a file that is one expression from becoming that expression's value.
	rendered, err := r.vars.Eval(r.host, "#\n"+template)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	return strings.TrimPrefix(fmt.Sprint(rendered), "#\n"), nil
}

func (s scope) besideInventory(name string) string {
	dir, _ := s.firstText("inventory_dir")
	return filepath.Join(dir, name)
}

// replacesKubeProxy reports a plugin that does kube-proxy's job.
func (r reader) replacesKubeProxy() bool {
	switch cluster := r.firstControlPlane(); r.plugin() {
	case "cilium":
		mode := cluster.text("cilium_kube_proxy_replacement")
		on, _ := parseBoolean(mode)
		return on == true || mode == "strict"
	case "kube-router":
		return cluster.boolean("kube_router_run_service_proxy")
	}
	return false
}

// networkAdvice is for a cluster whose network etcdspray does not install.
func (r reader) networkAdvice(k *spec.Kubernetes) string {
	const notReady = ", so nodes stay NotReady until "
	switch plugin := r.plugin(); plugin {
	case "":
		return "kube_network_plugin is not set" + notReady + "you install a pod network, or set it to flannel or calico"
	case "cni", "none":
		return "kube_network_plugin is " + plugin + notReady + "you install a pod network"
	case "cilium":
		return "etcdspray does not install Cilium" + notReady + "you run: " + r.ciliumCommand(k)
	case "kube-router":
		manifest := map[bool]string{true: "kubeadm-kuberouter.yaml", false: "kubeadm-kuberouter-all-features.yaml"}[k.HasKubeProxy()]
		return "etcdspray does not install kube-router" + notReady + "you run: kubectl apply -f " +
			"https://raw.githubusercontent.com/cloudnativelabs/kube-router/master/daemonset/" + manifest
	case "kube-ovn":
		return "etcdspray does not install Kube-OVN" + notReady + "you set POD_CIDR=" + r.text("kube_pods_subnets") + " and SVC_CIDR=" +
			k.ServiceSubnets + " in its install.sh, and run: bash install.sh"
	default:
		return "etcdspray does not install " + plugin + " as the inventory has it" + notReady +
			"you run `kubectl apply -f FILE` with its manifest, for the pod subnet " + k.PodSubnets
	}
}

func (r reader) ciliumCommand(k *spec.Kubernetes) string {
	command := "cilium install --version " + r.text("cilium_version") + " --set ipam.mode=kubernetes"
	if r.boolean("ipv6_stack") {
		command += " --set ipv6.enabled=true"
	}
	if k.HasKubeProxy() {
		return command
	}
	// Without kube-proxy, Cilium cannot find the API by its Service.
	endpoint := cmp.Or(k.LoadBalancer, k.ControlPlane[0].Node.AccessEndpoint)
	if k.LocalLoadBalancer != nil {
		endpoint = k.LocalLoadBalancer.Endpoint()
	}
	apiHost, apiPort, _ := net.SplitHostPort(endpoint)
	return command + " --set kubeProxyReplacement=true --set k8sServiceHost=" + apiHost + " --set k8sServicePort=" + apiPort
}

// nodeMetadata covers every node, also those that the run does not contact.
func (r reader) nodeMetadata() map[string]spec.NodeMetadata {
	all := map[string]spec.NodeMetadata{}
	for _, host := range slices.Concat(r.roles.ControlPlane, r.roles.Workers) {
		node := r.reader(host, r.results)
		if !node.isSet("node_labels") && !node.isSet("node_taints") {
			continue
		}
		metadata := spec.NodeMetadata{NodeName: node.nodeName(), Labels: node.textMap("node_labels")}
		for _, text := range node.list("node_taints") {
			var t spec.Taint
			text, t.Remove = strings.CutSuffix(text, "-")
			text, t.Effect, _ = strings.Cut(text, ":")
			t.Key, t.Value, _ = strings.Cut(text, "=")
			metadata.Taints = append(metadata.Taints, t)
		}
		if len(metadata.Labels)+len(metadata.Taints) > 0 {
			all[host] = metadata
		}
	}
	return all
}
