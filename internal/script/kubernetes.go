package script

import (
	"strconv"
	"time"
)

// LoadKernelSettings loads a node's modules and sets its sysctls.
func LoadKernelSettings(sysctlFile string, modules ...string) Script {
	return file("kernel.sh", prepend(modules, sysctlFile)...)
}

// Kubeadm runs kubeadm, and drops its output.
func Kubeadm(proxy Proxy, timeout time.Duration, args ...string) Script {
	return proxy.around(KubeadmAt("kubeadm", timeout, args...))
}

// KubeadmAt is Kubeadm for one that is not installed yet, and needs no proxy.
func KubeadmAt(kubeadm string, timeout time.Duration, args ...string) Script {
	return file("kubeadm.sh", prepend(args, strconv.Itoa(int(timeout.Seconds())), kubeadm)...)
}

// RenderManifests has kubeadm make the control plane's manifests from the config.yaml and the patches in a directory.
func RenderManifests(proxy Proxy, kubeadm, dir string) Script {
	return proxy.around(file("kubeadm-render.sh", kubeadm, dir))
}

// ReissueAPIServerCertificate goes by the config.yaml in a scratch directory.
func ReissueAPIServerCertificate(scratch, certDir string) Script {
	return file("kubeadm-reissue.sh", scratch, certDir)
}

// RenewCertificates renews those that kubeadm knows by these names.
func RenewCertificates(kubeadm, config, adminConfig string, names ...string) Script {
	return file("kubeadm-renew.sh", prepend(names, kubeadm, config, adminConfig)...)
}

// EncryptionConfig prints one without its keys.
func EncryptionConfig(name string) Script { return file("encryption-config.sh", name) }

// RewriteObjects has the API server store every object of a resource anew.
func RewriteObjects(resource string, kubectlFlags ...string) Script {
	return file("rewrite-objects.sh", prepend(kubectlFlags, resource)...)
}

// KubeadmToken runs a subcommand of kubeadm token.
func KubeadmToken(kubeconfig string, args ...string) Script {
	return Command("timeout", prepend(args, "90", "kubeadm", "token", "--kubeconfig", kubeconfig)...)
}

// KubeletLog prints what the kubelet has said lately.
func KubeletLog() Script { return UnitLog("kubelet") }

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
