package resolve

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
)

func (r reader) member(service spec.Service, h *spec.Host) *spec.Member {
	m := &spec.Member{
		Host: h, Service: service, Name: r.nameOfMember(service, h), DataDir: h.Paths.Data[service.Name], Ports: r.ports(service),
		Environment: map[string]string{}, Defaulted: map[string]bool{},
	}
	peerURL := r.text(service.Variable("peer_url"))
	clientURL := r.text(service.Variable("client_url"))
	if peerURL != "" && clientURL != "" {
		m.PeerURLs = spec.Unique([]string{peerURL}, r.list(service.Variable("additional_peer_urls")))
		m.ClientURLs = spec.Unique([]string{clientURL}, r.list(service.Variable("additional_client_urls")))
	}
	m.Settings = etcdflag.Settings{
		"name":                        m.Name,
		"data-dir":                    m.DataDir,
		"initial-cluster-token":       service.Token,
		"initial-advertise-peer-urls": strings.Join(m.PeerURLs, ","),
		"advertise-client-urls":       strings.Join(m.ClientURLs, ","),
		"trusted-ca-file":             h.Certs.CA.Cert,
		"cert-file":                   h.Certs.Server.Cert,
		"key-file":                    h.Certs.Server.Key,
		"peer-trusted-ca-file":        h.Certs.CA.Cert,
		"peer-cert-file":              h.Certs.Peer.Cert,
		"peer-key-file":               h.Certs.Peer.Key,
	}
	r.readListeners(m)
	r.readTuning(m)
	r.readExtraVars(m)
	return m
}

func (r reader) readListeners(m *spec.Member) {
	address := r.text("etcd_address")
	wildcard := spec.IsWildcard(address)
	listen := func(flag string, port int, advertised []string, more ...string) {
		urls := []string{spec.URL(address, port)}
		if !wildcard {
			urls = append(urls, more...)
		}
		for i, text := range advertised {
			u, _ := url.Parse(text)
			covered := wildcard && u.Port() == fmt.Sprint(port)
			if i > 0 && !covered && r.observed.Facts[r.host].HasAddress(u.Hostname()) {
				urls = append(urls, text)
			}
		}
		m.Settings[flag] = strings.Join(spec.Unique(urls), ",")
		m.Defaulted[flag] = !r.isSet("etcd_address") && len(advertised) <= 1
	}
	listen("listen-client-urls", m.Ports.Client, m.ClientURLs, spec.URL(spec.Loopback, m.Ports.Client))
	listen("listen-peer-urls", m.Ports.Peer, m.PeerURLs)
	r.readMetricsListener(m, address)
}

func (r reader) readMetricsListener(m *spec.Member, address string) {
	const flag = "listen-metrics-urls"
	urls := r.text("etcd_listen_metrics_urls")
	port := r.number("etcd_metrics_port")
	isMain := m.Service == spec.MainService
	switch {
	case isMain && urls != "":
		m.Settings[flag] = urls
	case isMain && port != 0 && spec.IsWildcard(address):
		m.Settings[flag] = httpURL(address, port)
	case isMain && port != 0:
		m.Settings[flag] = httpURL(address, port) + "," + httpURL(spec.Loopback, port)
	case m.Host.Type == spec.TypeKubeadm:
		setDefault(m, flag, httpURL(spec.Loopback, m.Service.MetricsPort))
	}
}

func httpURL(address string, port int) string { return "http://" + spec.HostPort(address, port) }

// setDefault gives a member a setting that the inventory does not ask for.
func setDefault(m *spec.Member, flag, value string) {
	m.Settings[flag] = value
	m.Defaulted[flag] = true
}

// notInKubespraysEvents lists settings that Kubespray leaves out of the events cluster.
// We pass them, but never restart an adopted member for them.
var notInKubespraysEvents = []string{
	"log-level", "max-snapshots", "max-wals", "experimental-initial-corrupt-check", "watch-progress-notify-interval",
}

func (r reader) readTuning(m *spec.Member) {
	const tracing = "distributed-tracing"
	traced := r.boolean("etcd_experimental_enable_distributed_tracing")
	for name, v := range variables() {
		if v.flag == "" || strings.Contains(v.flag, tracing) && !traced {
			continue
		}
		text := flagText(read[any](r, name))
		if text == "" {
			continue
		}
		m.Settings.Set(v.flag, text)
		setting := etcdflag.Keys(v.flag, text)[0]
		kubesprayOmits := m.Service == spec.EventsService && slices.Contains(notInKubespraysEvents, v.flag)
		m.Defaulted[setting] = !r.isSet(name) || kubesprayOmits
	}
	if traced {
		m.Settings[tracing+"-instance-id"] = m.Name
	}
	// The old logger of 3.4 ignores log-level.
	if m.Host.Version.Minor == 4 {
		setDefault(m, "logger", "zap")
	}
	// Without this, etcd refuses to start on an architecture that its release calls experimental.
	if arch := m.Host.Arch; arch == "arm" || arch == "arm64" && m.Host.Version.Minor == 4 {
		setDefault(m, etcdflag.UnsupportedArch, arch)
	}
}

func flagText(value any) string {
	switch v := value.(type) {
	case []string:
		return strings.Join(v, ",")
	case time.Duration:
		return v.String()
	}
	text, _ := scalar(value)
	return text
}
