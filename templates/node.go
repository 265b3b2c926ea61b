package templates

import (
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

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

// ContainerdLimits is a drop-in for containerd's unit.
func ContainerdLimits(h *spec.Host) []byte {
	return render("containerd-limits.conf", h.Node.Containerd.Limits)
}

// ContainerdDropIn changes limits and variables of a running node's unit.
func ContainerdDropIn(settings map[string]string) []byte {
	return render("containerd-drop-in.conf", settings)
}

// Crictl lets crictl find the runtime without flags.
func Crictl(h *spec.Host) []byte { return render("crictl.yaml", h.Node.CRISocket) }

// Kernel lists the modules and sysctls that pod networks need.
func Kernel(h *spec.Host) (modules, sysctls []byte) {
	return render("modules.conf", h.Node.Modules), render("sysctl.conf", struct {
		IPv6 bool
		More []string
	}{strings.Contains(strings.Join(h.Node.IPs, ""), ":"), h.Node.Sysctls})
}
