package instance

import (
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// An adopted cluster keeps every setting of which the inventory says nothing, be it a larger quota or a flag
// added by hand. When we write its files, a comment lists those settings, so that they outlive the adoption.

const inheritedComment = "# Kept as they were found, until the inventory sets them: "

var inheritedLine = regexp.MustCompile("(?m)^" + inheritedComment + "(.*)$")

// InheritedSettings gives the settings that a member takes over from this definition, its own or a peer's. An empty one stays unset.
func (d *Definition) InheritedSettings(m *spec.Member) etcdflag.Settings {
	inherited := etcdflag.Settings{}
	isSameMember := d.Type == m.Host.Type && d.Settings["initial-advertise-peer-urls"] == m.Settings["initial-advertise-peer-urls"]
	for _, name := range d.inheritedNames(m) {
		isListener := strings.HasPrefix(name, "listen-")
		_, isVariable := d.environment[name]
		if !m.Asks(name) && !isVariable && name != "force-new-cluster" && (!isListener || isSameMember) {
			inherited[name] = d.written[name]
		}
	}
	// etcd refuses to start unless these two fit each other.
	if m.Asks("heartbeat-interval") || m.Asks("election-timeout") {
		delete(inherited, "heartbeat-interval")
		delete(inherited, "election-timeout")
	}
	return inherited
}

// InheritedEnvironment gives the variables that are not etcd's own, such as GOGC.
func (d *Definition) InheritedEnvironment(m *spec.Member) map[string]string {
	inherited := map[string]string{}
	for name, value := range d.environment {
		if _, isSet := m.Environment[name]; !isSet && (!d.Ours || slices.Contains(d.inheritedNames(m), name)) {
			inherited[name] = value
		}
	}
	return inherited
}

func (d *Definition) inheritedNames(m *spec.Member) []string {
	if !d.Ours {
		return etcdflag.Differences(d.written, m.Settings, m.Host.Version.Minor)
	}
	if match := inheritedLine.FindSubmatch(d.Files[0].Content); match != nil {
		return strings.Fields(string(match[1]))
	}
	return nil
}
