package templates

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// kubeadmNode is the data of a kubeadm configuration.
type kubeadmNode struct {
	*spec.Host
	Cluster      *spec.Kubernetes
	Endpoint     string
	ControlPlane bool
	Join         Join
}

// V1beta4 tells the newer of the two configuration formats.
func (n kubeadmNode) V1beta4() bool { return n.Cluster.Version.AtLeast(1, 31, 0) }

type argList struct {
	Key, Indent string
	Args        []spec.Flag
	AsList      bool
}

// Args prepares flags for the form that this format gives them.
func (n kubeadmNode) Args(key, indent string, args map[string]string) argList {
	var flags []spec.Flag
	for _, name := range slices.Sorted(maps.Keys(args)) {
		flags = append(flags, spec.Flag{Name: name, Value: args[name]})
	}
	return argList{key, indent, flags, n.V1beta4()}
}

// KubeletArgs are the flags that differ from node to node.
func (n kubeadmNode) KubeletArgs() argList {
	flags := slices.Clone(n.Node.Kubelet.Flags)
	if !slices.ContainsFunc(flags, func(f spec.Flag) bool { return f.Name == "node-ip" }) {
		flags = append(flags, spec.Flag{Name: "node-ip", Value: strings.Join(n.Node.IPs, ",")})
	}
	slices.SortStableFunc(flags, func(a, b spec.Flag) int { return strings.Compare(a.Name, b.Name) })
	if !n.V1beta4() { // The older format is a map, which holds each name once.
		flags = spec.JoinLists(flags)
	}
	return argList{"kubeletExtraArgs", "  ", flags, n.V1beta4()}
}

// Kubelet is the KubeletConfiguration that all nodes share.
func (n kubeadmNode) Kubelet() map[string]any { return kubeletFields(n.Host, nil) }

// kubeletFields holds inventory values, which may be of any type.
func kubeletFields(h *spec.Host, forced map[string]any) map[string]any {
	k := h.Node.Kubelet
	fields := map[string]any{
		"cgroupDriver":  k.CgroupDriver,
		"failSwapOn":    k.FailSwapOn,
		"maxPods":       k.MaxPods,
		"staticPodPath": h.Paths.KubeManifests,
	}
	if len(k.FeatureGates) > 0 {
		fields["featureGates"] = k.FeatureGates
	}
	for key, value := range k.Extra.All() {
		fields[fmt.Sprint(key)] = value
	}
	maps.Copy(fields, forced)
	return fields
}

// KubeadmConfig is a control plane's configuration for kubeadm init, without etcd's part.
func KubeadmConfig(cluster *spec.Kubernetes, h *spec.Host, endpoint string) []byte {
	return render("kubeadm-init.yaml", kubeadmNode{Host: h, Cluster: cluster, Endpoint: endpoint, ControlPlane: true})
}

// Join is how a node finds, trusts and enters a cluster.
type Join struct {
	Endpoint, Token, CAHash string
	ControlPlane            bool
}

// JoinConfig is the configuration for kubeadm join. It holds the token.
func JoinConfig(cluster *spec.Kubernetes, h *spec.Host, join Join) []byte {
	return render("kubeadm-join.yaml", kubeadmNode{Host: h, Cluster: cluster, ControlPlane: join.ControlPlane, Join: join})
}

// KubeletUnit runs the kubelet as kubeadm expects.
func KubeletUnit(h *spec.Host) []byte { return render("kubelet.service", h) }

// StandaloneKubelet lets a kubelet run static pods before its node is in any cluster.
// The flags go where kubeadm writes its own, so that init or join ends this mode.
func StandaloneKubelet(h *spec.Host, configPath string) (config, flags []byte) {
	config = render("kubelet.yaml", kubeletFields(h, map[string]any{
		"enableServer":       false,
		"rotateCertificates": false,
		"serverTLSBootstrap": false,
		"authentication":     map[string]map[string]bool{"webhook": {"enabled": false}},
		"authorization":      map[string]string{"mode": "AlwaysAllow"},
	}))
	args := []string{
		"--kubeconfig=", "--bootstrap-kubeconfig=", "--config=" + configPath,
		"--hostname-override=" + h.Node.Name, "--container-runtime-endpoint=" + h.Node.CRISocket,
	}
	if len(h.Node.IPs) > 0 {
		args = append(args, "--node-ip="+strings.Join(h.Node.IPs, ","))
	}
	return append([]byte(header+"\n"), config...), render("kubeadm-flags.env", strings.Join(args, " "))
}

// Containerd configures and runs containerd.
func Containerd(h *spec.Host) (config, unit []byte) {
	extra := map[string]any{}
	for key, value := range h.Node.Containerd.Extra.All() {
		extra[fmt.Sprint(key)] = value
	}
	return render("containerd.toml", struct {
		*spec.Node
		Extra map[string]any
	}{h.Node, extra}), render("containerd.service", h)
}

// Kernel lists the modules and sysctls that pod networks need.
func Kernel(h *spec.Host) (modules, sysctls []byte) {
	return render("modules.conf", h), render("sysctl.conf", strings.Contains(strings.Join(h.Node.IPs, ""), ":"))
}
