package spec

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Member is one etcd process that the inventory asks for.
type Member struct {
	Host    *Host
	Service Service
	Name    string
	// Bootstrap marks a member that serves only until the permanent ones do.
	Bootstrap bool
	DataDir   string
	Ports     Ports
	// PeerURLs and ClientURLs start with the main one. They are empty if the host's address is unknown.
	PeerURLs, ClientURLs []string

	// Settings holds every flag but those that say how to join; see Start.
	Settings etcdflag.Settings
	// Environment holds variables that are not etcd's own, such as GOGC.
	Environment map[string]string
	// defaulted names the settings that only a default of ours asks for.
	defaulted map[string]bool
}

// Peer is an entry of the initial cluster.
type Peer struct {
	Name string
	URLs []string
}

// Start is how a member finds its cluster when it has no data yet.
type Start struct {
	Peers    []Peer
	Existing bool
}

// Founding is the Start of a new cluster with these members.
func Founding(members []*Member) Start {
	var start Start
	for _, m := range members {
		start.Peers = append(start.Peers, Peer{m.Name, m.PeerURLs})
	}
	return start
}

// InitialCluster is the value of the flag of that name. The order of the inventory does not show in it.
func (s Start) InitialCluster() string {
	var entries []string
	for _, peer := range s.Peers {
		for _, u := range peer.URLs {
			entries = append(entries, peer.Name+"="+u)
		}
	}
	slices.Sort(entries)
	return strings.Join(entries, ",")
}

// SettingsFor completes the member's settings.
func (m *Member) SettingsFor(start Start) etcdflag.Settings {
	settings := maps.Clone(m.Settings)
	settings["initial-cluster"] = start.InitialCluster()
	settings["initial-cluster-state"] = "new"
	if start.Existing {
		settings["initial-cluster-state"] = "existing"
	}
	return settings
}

// Asks reports whether the inventory itself, and not just a default, asks for a setting.
func (m *Member) Asks(setting string) bool {
	_, wanted := m.Settings[setting]
	return wanted && !m.defaulted[setting]
}

// LocalURL is where the member's own host reaches it.
func (m *Member) LocalURL() string { return "https://" + LocalAddress(m.Settings) }

// LocalAddress is the host and port at which a member with these settings answers on its own host.
func LocalAddress(settings etcdflag.Settings) string {
	address, port := Listener(settings, "listen-client-urls")
	if isWildcard(address) || slices.Contains(settings.List("listen-client-urls"), URL(loopback, port)) {
		address = loopback
	}
	return hostPort(address, port)
}

func isWildcard(address string) bool { return address == "0.0.0.0" || address == "::" }

// BackupDir holds the member's scheduled snapshots.
func (m *Member) BackupDir() string { return m.Host.Paths.BackupDir(m.Service) }

// Hostnames lists the addresses and names in a member's URLs.
func Hostnames(settings etcdflag.Settings) []string {
	var names []string
	for _, flag := range []string{"advertise-client-urls", "initial-advertise-peer-urls", "listen-client-urls", "listen-peer-urls"} {
		for _, text := range settings.List(flag) {
			if u, err := url.Parse(text); err == nil && !isWildcard(u.Hostname()) {
				names = append(names, u.Hostname())
			}
		}
	}
	return unique(names)
}

func (r reader) member(service Service, h *Host) *Member {
	m := &Member{
		Host: h, Service: service, Name: r.nameOfMember(service, h), DataDir: h.Paths.Data[service.Name], Ports: r.ports(service),
		Environment: map[string]string{}, defaulted: map[string]bool{},
	}
	peerURL, clientURL := r.text(service.variable("peer_url")), r.text(service.variable("client_url"))
	if peerURL != "" && clientURL != "" {
		m.PeerURLs = unique([]string{peerURL}, r.list(service.variable("additional_peer_urls")))
		m.ClientURLs = unique([]string{clientURL}, r.list(service.variable("additional_client_urls")))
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

func (r reader) nameOfMember(service Service, h *Host) string {
	chosen := h.Type != TypeKubeadm && r.isSet("etcd_member_name")
	if name := r.running(service).Settings["name"]; name != "" && !chosen {
		return name
	}
	if h.Type == TypeKubeadm {
		return cmp.Or(r.liveName(), h.Node.Name) + service.MemberSuffix
	}
	return r.text("etcd_member_name") + service.MemberSuffix
}

const loopback = "127.0.0.1"

func (r reader) readListeners(m *Member) {
	address := r.text("etcd_address")
	wildcard := isWildcard(address)
	listen := func(flag string, port int, advertised []string, more ...string) {
		urls := []string{URL(address, port)}
		if !wildcard {
			urls = append(urls, more...)
		}
		for i, text := range advertised {
			u, _ := url.Parse(text)
			covered := wildcard && u.Port() == fmt.Sprint(port)
			if i > 0 && !covered && r.observed.Facts[r.host].Has(u.Hostname()) {
				urls = append(urls, text)
			}
		}
		m.Settings[flag] = strings.Join(unique(urls), ",")
		m.defaulted[flag] = !r.isSet("etcd_address") && len(advertised) <= 1
	}
	listen("listen-client-urls", m.Ports.Client, m.ClientURLs, URL(loopback, m.Ports.Client))
	listen("listen-peer-urls", m.Ports.Peer, m.PeerURLs)

	const metrics = "listen-metrics-urls"
	urls, port := r.text("etcd_listen_metrics_urls"), r.number("etcd_metrics_port")
	switch isMain := m.Service == MainService; {
	case isMain && urls != "":
		m.Settings[metrics] = urls
	case isMain && port != 0 && wildcard:
		m.Settings[metrics] = "http://" + hostPort(address, port)
	case isMain && port != 0:
		m.Settings[metrics] = "http://" + hostPort(address, port) + ",http://" + hostPort(loopback, port)
	case m.Host.Type == TypeKubeadm:
		m.Settings[metrics], m.defaulted[metrics] = "http://"+hostPort(loopback, m.Service.MetricsPort), true
	}
}

// notInKubespraysEvents lists settings that Kubespray leaves out of the events cluster.
// We pass them, but never restart an adopted member for them.
var notInKubespraysEvents = []string{
	"log-level", "max-snapshots", "max-wals", "experimental-initial-corrupt-check", "watch-progress-notify-interval",
}

func (r reader) readTuning(m *Member) {
	const tracing = "distributed-tracing"
	traced := r.flag("etcd_experimental_enable_distributed_tracing")
	for name, v := range variables() {
		if v.flag == "" || strings.Contains(v.flag, tracing) && !traced {
			continue
		}
		if text := flagText(read[any](r, name)); text != "" {
			m.Settings.Set(v.flag, text)
			m.defaulted[etcdflag.Keys(v.flag, text)[0]] = !r.isSet(name) || m.Service == EventsService && slices.Contains(notInKubespraysEvents, v.flag)
		}
	}
	if traced {
		m.Settings[tracing+"-instance-id"] = m.Name
	}
	// The old logger of 3.4 pays no heed to log-level.
	if m.Host.Version.Minor == 4 {
		m.Settings["logger"], m.defaulted["logger"] = "zap", true
	}
	// Without this, etcd refuses to start on an architecture that its release calls experimental.
	if arch := m.Host.Arch; arch == "arm" || arch == "arm64" && m.Host.Version.Minor == 4 {
		m.Settings[etcdflag.UnsupportedArch], m.defaulted[etcdflag.UnsupportedArch] = arch, true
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

// ownedFlags must stay in step with certificates, membership and wiring, so each has its own variable.
var ownedFlags = map[string]string{
	"name":                        "etcd_member_name",
	"data-dir":                    "etcd_data_dir",
	"advertise-client-urls":       "etcd_client_url and etcd_additional_client_urls",
	"initial-advertise-peer-urls": "etcd_peer_url and etcd_additional_peer_urls",
	"initial-cluster":             "the etcd group",
	"initial-cluster-state":       "the etcd group",
	"force-new-cluster":           "`etcdspray restore --from-member`",
	"config-file":                 "the other variables, which etcd would ignore beside it",
	"wal-dir":                     "a mount at member/wal, so that moving the data aside takes the log too",
}

func (r reader) readExtraVars(m *Member) {
	extra := r.table("etcd_extra_vars")
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		if key == strings.ToUpper(key) && !strings.HasPrefix(key, "ETCD_") && !strings.Contains(key, "-") {
			m.Environment[key] = extra[key]
			continue
		}
		name := etcdflag.Name(key)
		if instead, owned := ownedFlags[name]; owned {
			r.reject("etcd_extra_vars", fmt.Sprintf("etcd_extra_vars must not set %s; use %s", key, instead))
			continue
		}
		// Two clusters on one host cannot share a listener.
		if m.Service == EventsService && strings.HasPrefix(name, "listen-") {
			continue
		}
		m.Settings.Set(key, extra[key])
		for _, setting := range etcdflag.Keys(key, extra[key]) {
			delete(m.defaulted, setting)
		}
	}
}

// SharedSettings are those that hold for any member, whatever its host and its files.
func (e *Etcd) SharedSettings() etcdflag.Settings {
	first := e.Members[0]
	shared := maps.Clone(first.Settings)
	maps.DeleteFunc(shared, func(name, value string) bool {
		_, owned := ownedFlags[name]
		ownFile := strings.HasSuffix(name, "-file") && strings.HasPrefix(value, first.Host.Certs.Dir)
		ownAddress := slices.ContainsFunc(first.Host.Addresses, func(address string) bool { return strings.Contains(value, address) })
		differs := slices.ContainsFunc(e.Members, func(m *Member) bool { return m.Settings[name] != value })
		return owned || ownFile || ownAddress || differs || value == first.Name && strings.HasSuffix(name, "-id") ||
			slices.Contains([]string{"initial-cluster-token", "listen-client-urls", "listen-peer-urls"}, name)
	})
	return shared
}
