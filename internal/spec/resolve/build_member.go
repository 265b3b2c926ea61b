package resolve

import (
	"cmp"
	"fmt"
	"maps"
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
	peerURL, clientURL := r.text(service.Variable("peer_url")), r.text(service.Variable("client_url"))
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

func (r reader) nameOfMember(service spec.Service, h *spec.Host) string {
	chosen := h.Type != spec.TypeKubeadm && r.isSet("etcd_member_name")
	if name := r.running(service).Settings["name"]; name != "" && !chosen {
		return name
	}
	if h.Type == spec.TypeKubeadm {
		return cmp.Or(r.liveName(), h.Node.Name) + service.MemberSuffix
	}
	return r.text("etcd_member_name") + service.MemberSuffix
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

	const metrics = "listen-metrics-urls"
	urls, port := r.text("etcd_listen_metrics_urls"), r.number("etcd_metrics_port")
	switch isMain := m.Service == spec.MainService; {
	case isMain && urls != "":
		m.Settings[metrics] = urls
	case isMain && port != 0 && wildcard:
		m.Settings[metrics] = "http://" + spec.HostPort(address, port)
	case isMain && port != 0:
		m.Settings[metrics] = "http://" + spec.HostPort(address, port) + ",http://" + spec.HostPort(spec.Loopback, port)
	case m.Host.Type == spec.TypeKubeadm:
		m.Settings[metrics], m.Defaulted[metrics] = "http://"+spec.HostPort(spec.Loopback, m.Service.MetricsPort), true
	}
}

// notInKubespraysEvents lists settings that Kubespray leaves out of the events cluster.
// We pass them, but never restart an adopted member for them.
var notInKubespraysEvents = []string{
	"log-level", "max-snapshots", "max-wals", "experimental-initial-corrupt-check", "watch-progress-notify-interval",
}

func (r reader) readTuning(m *spec.Member) {
	const tracing = "distributed-tracing"
	traced := r.flag("etcd_experimental_enable_distributed_tracing")
	for name, v := range variables() {
		if v.flag == "" || strings.Contains(v.flag, tracing) && !traced {
			continue
		}
		if text := flagText(read[any](r, name)); text != "" {
			m.Settings.Set(v.flag, text)
			m.Defaulted[etcdflag.Keys(v.flag, text)[0]] = !r.isSet(name) || m.Service == spec.EventsService && slices.Contains(notInKubespraysEvents, v.flag)
		}
	}
	if traced {
		m.Settings[tracing+"-instance-id"] = m.Name
	}
	// The old logger of 3.4 pays no heed to log-level.
	if m.Host.Version.Minor == 4 {
		m.Settings["logger"], m.Defaulted["logger"] = "zap", true
	}
	// Without this, etcd refuses to start on an architecture that its release calls experimental.
	if arch := m.Host.Arch; arch == "arm" || arch == "arm64" && m.Host.Version.Minor == 4 {
		m.Settings[etcdflag.UnsupportedArch], m.Defaulted[etcdflag.UnsupportedArch] = arch, true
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

// isEnvironment tells a key of etcd_extra_vars such as GOGC from one of etcd's own settings.
func isEnvironment(key string) bool {
	return key == strings.ToUpper(key) && !strings.HasPrefix(key, "ETCD_") && !strings.Contains(key, "-")
}

// extraFlags lists the entries of etcd_extra_vars that are flags of a service, as they are spelled.
func (r reader) extraFlags(service spec.Service) []spec.Flag {
	var flags []spec.Flag
	extra := r.table(extraVars)
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		name := etcdflag.Name(key)
		switch instead, owned := spec.OwnedFlags[name]; {
		case isEnvironment(key):
		case owned:
			r.reject(extraVars, fmt.Sprintf("etcd_extra_vars must not set %s; use %s", key, instead))
		case service == spec.EventsService && strings.HasPrefix(name, "listen-"): // Two clusters on one host cannot share a listener.
		default:
			flags = append(flags, spec.Flag{Name: key, Value: extra[key]})
		}
	}
	return flags
}

func (r reader) readExtraVars(m *spec.Member) {
	for key, value := range r.table(extraVars) {
		if isEnvironment(key) {
			m.Environment[key] = value
		}
	}
	for _, flag := range r.extraFlags(m.Service) {
		m.Settings.Set(flag.Name, flag.Value)
		for _, setting := range etcdflag.Keys(flag.Name, flag.Value) {
			delete(m.Defaulted, setting)
		}
	}
}
