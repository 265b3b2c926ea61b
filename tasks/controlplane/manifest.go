package controlplane

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// manifest is an API server's static pod. It is edited line by line, so that all but etcd's flags keeps every byte.
type manifest struct {
	content []byte
	image   string
	// args, mounts and volumes know their lines.
	args, mounts, volumes []*yaml.Node
}

func parseManifest(content []byte) (*manifest, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal(content, &doc); err != nil {
		return nil, err
	}
	for _, root := range doc.Content {
		for _, c := range items(child(root, "spec", "containers")) {
			m := &manifest{
				content: content, image: text(child(c, "image")),
				args:   slices.Concat(items(child(c, "command")), items(child(c, "args"))),
				mounts: items(child(c, "volumeMounts")), volumes: items(child(root, "spec", "volumes")),
			}
			if m.arg(flagServers) != nil {
				return m, nil
			}
		}
	}
	return nil, errors.New("no container has --etcd-servers=")
}

// arg finds the last use of a flag, which is the one that counts.
func (m *manifest) arg(name string) *yaml.Node {
	for _, n := range slices.Backward(m.args) {
		if strings.HasPrefix(n.Value, "--"+name+"=") {
			return n
		}
	}
	return nil
}

func (m *manifest) flag(name string) string {
	_, value, _ := strings.Cut(text(m.arg(name)), "=")
	return value
}

func (m *manifest) wiring() wiring {
	return wiring{
		servers: splitList(m.flag(flagServers), ","), overrides: m.flag(flagOverrides),
		ca: m.flag(flagCA), client: spec.Pair{Cert: m.flag(flagCert), Key: m.flag(flagKey)},
	}
}

// wired returns the manifest with other wiring.
func (m *manifest) wired(w wiring) (*manifest, error) {
	lines := strings.SplitAfter(string(m.content), "\n")
	// New flags take the form of this line, and go below it.
	anchor := m.arg(flagServers)
	pattern, added := lines[anchor.Line-1], ""
	for _, f := range w.flags() {
		arg, n := "--"+f.name+"="+f.value, m.arg(f.name)
		switch {
		case m.flag(f.name) == f.value:
		case n == nil:
			added += strings.Replace(strings.TrimSuffix(pattern, "\n")+"\n", anchor.Value, arg, 1)
		case f.value == "":
			lines[n.Line-1] = ""
		default:
			lines[n.Line-1] = strings.Replace(lines[n.Line-1], n.Value, arg, 1)
		}
	}
	lines[anchor.Line-1] += added
	if have := m.wiring(); have.ca != w.ca || have.client != w.client {
		m.mount(lines, path.Dir(w.ca), path.Dir(w.client.Cert), path.Dir(w.client.Key))
	}
	edited, err := parseManifest([]byte(strings.Join(lines, "")))
	if err != nil || !slices.Equal(edited.wiring().flags(), w.flags()) || len(edited.args)-len(m.args) != edited.wiring().count()-m.wiring().count() {
		return nil, fmt.Errorf("cannot be edited safely; give each of the API server's flags a line of its own: %w", cmp.Or(err, errors.New("the edit did not take")))
	}
	return edited, nil
}

// mount lets the container see directories that it does not see yet.
func (m *manifest) mount(lines []string, dirs ...string) {
	if len(m.mounts) == 0 || len(m.volumes) == 0 {
		return
	}
	insert := func(before *yaml.Node, entry ...string) {
		indent := strings.Repeat(" ", max(0, before.Column-3))
		lines[before.Line-1] = indent + "- " + strings.Join(entry, "\n"+indent+"  ") + "\n" + lines[before.Line-1]
	}
	number := 0
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		if slices.ContainsFunc(m.mounts, func(n *yaml.Node) bool {
			return strings.HasPrefix(dir+"/", path.Clean(text(child(n, "mountPath")))+"/")
		}) {
			continue
		}
		for strings.Contains(strings.Join(lines, ""), fmt.Sprint("etcd-certs-", number)) {
			number++
		}
		name := fmt.Sprint("name: etcd-certs-", number)
		insert(m.mounts[0], "mountPath: "+strconv.Quote(dir), name, "readOnly: true")
		insert(m.volumes[0], "hostPath:", "  path: "+strconv.Quote(dir), "  type: DirectoryOrCreate", name)
	}
}
