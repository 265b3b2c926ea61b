package templates

import (
	"maps"
	"net/url"
	"slices"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// EnvFile holds the settings of a host or docker member.
func EnvFile(m *spec.Member, start spec.Start) []byte {
	vars := maps.Clone(m.Environment)
	for _, flag := range m.SettingsFor(start).Flags(m.Host.Version.Minor) {
		vars[etcdflag.EnvName(flag.Name)] = flag.Value
	}
	if m.Service == spec.MainService {
		vars["ETCDCTL_ENDPOINTS"] = m.LocalURL()
		vars["ETCDCTL_CACERT"] = m.Host.Certs.CA.Cert
		vars["ETCDCTL_CERT"] = m.Host.Certs.Admin.Cert
		vars["ETCDCTL_KEY"] = m.Host.Certs.Admin.Key
	}
	return render("etcd.env", struct {
		Vars map[string]string
		// Docker takes the rest of a line as it is, quotes and all.
		Verbatim bool
	}{vars, m.Host.Type == spec.TypeDocker})
}

// Unit runs a host or docker member.
func Unit(m *spec.Member) []byte { return render("etcd-"+string(m.Host.Type)+".service", m) }

// DockerWrapper starts a docker member's container.
func DockerWrapper(m *spec.Member) []byte { return render("etcd-docker.sh", m) }

// Manifest is a kubeadm member's static pod.
func Manifest(m *spec.Member, start spec.Start) []byte {
	settings, environment := m.SettingsFor(start), maps.Clone(m.Environment)
	if arch := settings[etcdflag.UnsupportedArch]; arch != "" {
		environment[etcdflag.EnvName(etcdflag.UnsupportedArch)] = arch
		delete(settings, etcdflag.UnsupportedArch)
	}
	data := struct {
		*spec.Member
		Flags       []etcdflag.Flag
		Environment map[string]string
		Probe       *url.URL
		Live, Ready string
	}{Member: m, Flags: settings.Flags(m.Host.Version.Minor), Environment: environment, Probe: probeURL(m), Live: "/livez",
		Ready: "/readyz"}
	if v := m.Host.Version; !v.AtLeast(3, 5, 11) && (v.Minor != 4 || v.Patch < 29) {
		data.Live, data.Ready = "/health?exclude=NOSPACE&serializable=true", "/health?exclude=NOSPACE"
	}
	return render("etcd.yaml", data)
}

// probeURL is a metrics listener that the kubelet can ask without a certificate, or nil.
func probeURL(m *spec.Member) *url.URL {
	for _, text := range m.Settings.List("listen-metrics-urls") {
		if u, err := url.Parse(text); err == nil && u.Scheme == "http" {
			if slices.Contains([]string{"0.0.0.0", "::"}, u.Hostname()) {
				u.Host = "127.0.0.1:" + u.Port()
			}
			return u
		}
	}
	return nil
}

// Etcdctl is the wrapper that gives etcdctl a member's certificates.
func Etcdctl(m *spec.Member) []byte { return render("etcdctl.sh", m) }

// Backup is what takes a member's scheduled snapshots.
func Backup(m *spec.Member) (script, service, timer []byte) {
	return render("backup.sh", m), render("backup.service", m), render("backup.timer", m)
}

// DataCheck keeps a member from starting without its data.
type DataCheck struct {
	*spec.Member
	// Script is the path of the check.
	Script string
	// Held is where a static pod's manifest waits. Container names one that Docker would restart by itself.
	Held, Container string
}

// Render gives the script, the drop-in that runs it before a unit, and the two units that run it for a static pod.
func (c DataCheck) Render() (script, dropIn, service, watch []byte) {
	return render("data-check.sh", c), render("data-check.conf", c), render("data-check.service", c), render("data-check.path", c)
}
