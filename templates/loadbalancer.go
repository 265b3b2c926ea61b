package templates

import (
	"crypto/sha256"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// LoadBalancerLabel is in the manifest of a local load balancer, whatever its name and type.
const LoadBalancerLabel = "component: apiserver-load-balancer"

// LoadBalancer gives the configuration and the static pod. The pod has the configuration's checksum, so that it restarts with a new one.
func LoadBalancer(l *spec.LocalLoadBalancer, image spec.Image) (config, manifest []byte) {
	config = render(l.ConfigFile(), l)
	mountPath := "/etc/nginx"
	if l.Type == "haproxy" {
		mountPath = "/usr/local/etc/haproxy"
	}
	return config, render("load-balancer.yaml", struct {
		*spec.LocalLoadBalancer
		Image                      spec.Image
		Label, Checksum, MountPath string
	}{l, image, LoadBalancerLabel, fmt.Sprintf("%x", sha256.Sum256(config)), mountPath})
}
