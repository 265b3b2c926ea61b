package script

import (
	"strconv"
	"time"
)

// LoadKernelSettings loads a node's modules and sets its sysctls.
func LoadKernelSettings(sysctlFile string) Script { return file("kernel.sh", sysctlFile) }

// Kubeadm runs kubeadm, and drops its output.
func Kubeadm(proxy Proxy, timeout time.Duration, args ...string) Script {
	return proxy.around(file("kubeadm.sh", prepend(args, strconv.Itoa(int(timeout.Seconds())))...))
}

// KubeadmToken runs a subcommand of kubeadm token.
func KubeadmToken(kubeconfig string, args ...string) Script {
	return Command("timeout", prepend(args, "90", "kubeadm", "token", "--kubeconfig", kubeconfig)...)
}

// KubeletLog prints what the kubelet has said lately.
func KubeletLog() Script {
	return Command("journalctl", "-u", "kubelet", "--since", "-5min", "-n", "100", "-o", "cat", "--no-pager", "-q")
}

// LinkPKI makes the certificate directory, and links kubeadm's usual one to it.
func LinkPKI(dir, link string) Script { return file("link-pki.sh", dir, link) }

// KubeconfigCertificates prints the client certificate of each of the kubeconfigs in a directory.
func KubeconfigCertificates(dir string, names ...string) Script {
	return file("kubeconfig-certificates.sh", prepend(names, dir)...)
}
