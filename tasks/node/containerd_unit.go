package node

import (
	"bytes"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/templates"
)

// containerdDropIn sorts last, so that it wins over the unit and over what others have added to it.
const containerdDropIn = "/etc/systemd/system/containerd.service.d/zz-etcdspray.conf"

var (
	limitNames     = []string{"LimitNOFILE", "LimitNPROC", "LimitCORE", "LimitMEMLOCK"}
	limitVariables = []string{
		"containerd_limit_open_file_num", "containerd_limit_proc_num", "containerd_limit_core", "containerd_limit_mem_lock",
	}
)

// unitFields are the limits and the proxy of containerd's unit.
func unitFields(c spec.Containerd) []managed.Field {
	var all []managed.Field
	add := func(name, value string, variables ...string) {
		all = append(all, managed.Field{Path: []string{name}, Value: yamltree.Scalar(value), Variables: variables})
	}
	for i, name := range limitNames {
		add(name, c.Limits[name], limitVariables[i])
	}
	add("HTTP_PROXY", c.Proxy.HTTP, "http_proxy")
	add("HTTPS_PROXY", c.Proxy.HTTPS, "https_proxy")
	add("NO_PROXY", c.Proxy.Skip, "no_proxy", "additional_no_proxy")
	return all
}

// unitSettings reads what systemd shows of the unit, with its variables beside its limits.
func unitSettings(shown string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(shown) {
		words := []string{strings.TrimSpace(line)}
		if environment, ok := strings.CutPrefix(line, "Environment="); ok {
			words = host.UnitWords(environment)
		}
		for _, word := range words {
			name, value, _ := strings.Cut(word, "=")
			settings[name] = value
		}
	}
	return settings
}

// compareUnit works out our drop-in. That goes on holding each setting which it has once changed.
func (p *planner) compareUnit(u *update, fields []managed.Field) {
	h := u.Host
	have := unitSettings(h.Outputs["containerd unit"])
	changes := managed.Compare(yamltree.Of(have), fields)
	if len(changes) == 0 {
		return
	}
	p.differs(changes.Differences(h.Name, "containerd")...)
	u.diff += changes.Diff(containerdDropIn)
	settings := map[string]string{}
	for _, f := range unitFields(u.want.Node.Containerd) {
		if bytes.Contains(h.Files[containerdDropIn], []byte(f.Name()+"=")) {
			settings[f.Name()] = have[f.Name()]
		}
	}
	for _, c := range changes {
		settings[c.Name()] = yamltree.Text(c.Value)
	}
	u.files = append(u.files, host.File{Path: containerdDropIn, Mode: 0o640, Content: templates.ContainerdDropIn(settings)})
	u.restartsContainerd = true
}
