package templates

import (
	"fmt"
	"maps"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Kubelet is the KubeletConfiguration that all nodes share, and then patch.
func (n kubeadmNode) Kubelet() map[string]any {
	fields := nodeKubeletFields(n.Host)
	delete(fields, "address")
	return fields
}

func nodeKubeletFields(h *spec.Host) map[string]any {
	fields := h.Node.Kubelet.Settings.Fields()
	maps.Copy(fields, kubeletFields(h, nil))
	return fields
}

// KubeletConfig is all that the inventory says of a node's kubelet.
func KubeletConfig(h *spec.Host) []byte { return render("kubelet.yaml", nodeKubeletFields(h)) }

// KubeletPatch turns the shared configuration into a node's own, whichever control plane it has come from.
func KubeletPatch(cluster *spec.Kubernetes, h *spec.Host) []byte {
	cleared := map[string]any{}
	for _, other := range append([]*spec.Host{h}, cluster.ControlPlane...) {
		for field := range nodeKubeletFields(other) {
			cleared[field] = nil
		}
	}
	return render("kubelet-patch.yaml", struct{ Cleared, Own map[string]any }{cleared, nodeKubeletFields(h)})
}

// kubeletFields holds inventory values, which may be of any type.
func kubeletFields(h *spec.Host, forced map[string]any) map[string]any {
	k := h.Node.Kubelet
	fields := map[string]any{
		"cgroupDriver":  k.CgroupDriver,
		"failSwapOn":    k.FailSwapOn,
		"maxPods":       k.MaxPods,
		"staticPodPath": h.Paths.KubeManifests,
	}
	if k.AllowsCgroupV1 && h.Node.Version.AtLeast(1, 35, 0) {
		fields["failCgroupV1"] = false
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
	return Marked(config), render("kubeadm-flags.env", strings.Join(args, " "))
}
