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

// KubeconfigServers prints the server of each of the kubeconfigs that are there, after its name and a colon.
func KubeconfigServers(files ...string) Script { return file("kubeconfig-servers.sh", files...) }

// SetKubeconfigServer changes the server in each of the kubeconfigs that are there.
func SetKubeconfigServer(url string, files ...string) Script {
	return file("kubeconfig-set-server.sh", prepend(files, url)...)
}

// LinkKubeconfig lets root's kubectl work without flags, unless root has a kubeconfig.
func LinkKubeconfig(kubeconfig string) Script { return file("link-kubeconfig.sh", kubeconfig) }

// RemovePodNetwork takes away what flannel and Calico leave on a node, and the next cluster would stumble over.
func RemovePodNetwork(stamp string) Script { return file("remove-pod-network.sh", stamp) }
