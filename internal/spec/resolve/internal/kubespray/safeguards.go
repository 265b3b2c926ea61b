package kubespray

import (
	"fmt"
	"net/netip"
	"slices"
)

// A safeguard is variables of which some values ask for more security than a cluster has without them.
type safeguard struct {
	// names is as in a Feature.
	names string
	asks  func(value any) bool
	// risk ends the sentence "... is not applied, so".
	risk string
	// evenAtDefault tells that Kubespray's default is stricter than that of Kubernetes.
	evenAtDefault bool
}

const (
	podTraffic = "traffic between pods is not encrypted"
	podChecks  = "pods are not held to the security policy"
	admission  = "the API server admits requests without these checks"
)

var safeguards = []safeguard{
	{names: "kube_api_anonymous_auth", asks: isOff, risk: "the API server accepts anonymous requests"},
	{names: "remove_anonymous_access", asks: isOn, risk: "anonymous users can read the ConfigMap cluster-info"},
	{names: "kube_apiserver_use_authentication_config_file", asks: isOn, risk: "the API server does not use your authentication rules"},
	{
		names: "kube_webhook_authorization kube_apiserver_use_authorization_config_file", asks: isOn,
		risk: "the API server does not ask your authorizers",
	},
	{names: "kube_apiserver_enable_admission_plugins kube_apiserver_admission_control_config_file", asks: isOn, risk: admission},
	{names: "kube_apiserver_admission_event_rate_limits", asks: isOn, risk: "nothing limits the rate of events"},
	{names: "kube_pod_security_use_default podsecuritypolicy_enabled", asks: isOn, risk: podChecks},
	{names: "kube_pod_security_default_enforce", asks: isNot("privileged"), risk: podChecks},
	{names: "kubernetes_audit kubernetes_audit_webhook", asks: isOn, risk: "requests to the API server are not audited"},
	{names: "kube_encrypt_secret_data", asks: isOn, risk: "Secrets are stored in etcd unencrypted"},
	{names: "kube_external_ca_mode", asks: isOn, risk: "the key of the cluster's CA is kept on the control planes"},
	{names: "tls_min_version", asks: is("VersionTLS13"), risk: "Kubernetes accepts TLS 1.2"},
	{names: "tls_cipher_suites", asks: isOn, risk: "Kubernetes accepts cipher suites that you did not list"},
	{names: "kube_profiling", asks: isOff, risk: "the control plane serves profiling data", evenAtDefault: true},

	{names: "kubelet_systemd_hardening", asks: isOn, risk: "systemd does not limit who can connect to the kubelet"},
	{names: "kubelet_rotate_server_certificates", asks: isOn, risk: "kubelets serve with self-signed certificates"},
	{names: "kubelet_seccomp_default", asks: isOn, risk: "containers run without a seccomp profile unless they name one"},
	{names: "kubelet_protect_kernel_defaults", asks: isOn, risk: "the kubelet may change kernel settings", evenAtDefault: true},
	{names: "kubelet_bind_address", asks: isOneAddress, risk: "the kubelet may listen on other addresses"},
	{names: "containerd_enable_selinux crio_selinux", asks: isOn, risk: "SELinux may not confine containers"},
	{names: "crio_signature_policy", asks: isOn, risk: "images are not checked against your signature policy"},
	{names: "crio_remap_enable", asks: isOn, risk: "root in a container is root on its host"},

	{names: "calico_wireguard_enabled cilium_encryption_enabled cilium_ipsec_enabled weave_password", asks: isOn, risk: podTraffic},
	{names: "cilium_encryption_node_encryption cilium_ipsec_node_encryption", asks: isOn, risk: "traffic between nodes is not encrypted"},
	{names: "cilium_enable_host_firewall", asks: isOn, risk: "network policies do not protect the hosts"},
	{names: "typha_secure kube_ovn_enable_ssl", asks: isOn, risk: "the parts of the network plugin talk without TLS"},
}

func is(text string) func(any) bool {
	return func(value any) bool { return fmt.Sprint(value) == text }
}

func isNot(text string) func(any) bool {
	return func(value any) bool { return fmt.Sprint(value) != text }
}

func isOneAddress(value any) bool {
	address, err := netip.ParseAddr(fmt.Sprint(value))
	return err == nil && !address.IsUnspecified()
}

func safeguardOf(name string) *safeguard {
	if i := slices.IndexFunc(safeguards, func(s safeguard) bool { return match(s.names, name) > 0 }); i >= 0 {
		return &safeguards[i]
	}
	return nil
}

// Risk says how a cluster is less secure if the variable is not applied. It is empty for most variables.
func (v *Variable) Risk() string {
	if v.safeguard == nil {
		return ""
	}
	return v.safeguard.risk
}

// AsksForSecurity reports whether this value is one to which the Risk applies.
func (v *Variable) AsksForSecurity(value any) bool {
	return v.safeguard != nil && v.safeguard.asks(value)
}
