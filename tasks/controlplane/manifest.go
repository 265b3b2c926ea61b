package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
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
		for _, c := range yamltree.Items(yamltree.Child(root, "spec", "containers")) {
			m := &manifest{
				content: content, image: yamltree.Text(yamltree.Child(c, "image")),
				args:   slices.Concat(yamltree.Items(yamltree.Child(c, "command")), yamltree.Items(yamltree.Child(c, "args"))),
				mounts: yamltree.Items(yamltree.Child(c, "volumeMounts")), volumes: yamltree.Items(yamltree.Child(root, "spec", "volumes")),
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
	_, value, _ := strings.Cut(yamltree.Text(m.arg(name)), "=")
	return value
}

// version is zero for an image whose tag is none.
func (m *manifest) version() spec.Version {
	v, _ := spec.ParseVersion(artifact.ParseImage(m.image).Tag)
	return v
}

func (m *manifest) localAddress() string {
	return kubeapi.LocalAddress(m.flag("bind-address"), m.flag("secure-port"))
}

func (m *manifest) wiring() wiring { return wiringIn(m.flag) }

var errUnsafeEdit = errors.New("cannot be edited safely; give each of the API server's flags, mounts and volumes a line of its own")

// wired returns the manifest with other wiring. It reads its own edit back, and refuses one that did anything else.
func (m *manifest) wired(w wiring) (*manifest, error) {
	lines := strings.SplitAfter(string(m.content), "\n")
	// YAML counts line breaks that we do not, such as a lone CR.
	if slices.ContainsFunc(slices.Concat(m.args, m.mounts, m.volumes), func(n *yaml.Node) bool { return n.Line > len(lines) }) {
		return nil, errUnsafeEdit
	}
	m.setFlags(lines, w.flags())
	var dirs []string
	if have := m.wiring(); have.ca != w.ca || have.client != w.client {
		dirs = []string{path.Dir(w.ca), path.Dir(w.client.Cert), path.Dir(w.client.Key)}
	}
	m.mount(lines, m.unseen(dirs))
	edited, err := parseManifest([]byte(strings.Join(lines, "")))
	if err != nil || !edited.wiring().equal(w) || !slices.Equal(edited.otherArgs(), m.otherArgs()) || len(edited.unseen(dirs)) > 0 {
		return nil, errUnsafeEdit
	}
	return edited, nil
}

func (m *manifest) setFlags(lines []string, flags []flag) {
	// New flags go above --etcd-servers, with its indent and its quotes.
	anchor := m.arg(flagServers)
	start, _, _ := strings.Cut(lines[anchor.Line-1], anchor.Value)
	end := start[len(strings.TrimRight(start, `"'`)):] + lineEnd(m.content)
	var added []string
	for _, f := range flags {
		arg, n := "--"+f.name+"="+f.value, m.arg(f.name)
		switch {
		case m.flag(f.name) == f.value:
		case n == nil:
			added = append(added, start+arg+end)
		case f.value == "":
			lines[n.Line-1] = ""
		default:
			lines[n.Line-1] = strings.Replace(lines[n.Line-1], n.Value, arg, 1)
		}
	}
	lines[anchor.Line-1] = strings.Join(added, "") + lines[anchor.Line-1]
}

// otherArgs lists the arguments that are not wiring.
func (m *manifest) otherArgs() []string {
	var others []string
	for _, n := range m.args {
		if !slices.ContainsFunc(wiring{}.flags(), func(f flag) bool { return strings.HasPrefix(n.Value, "--"+f.name+"=") }) {
			others = append(others, n.Value)
		}
	}
	return others
}

// unseen picks the directories that no mount shows to the container.
func (m *manifest) unseen(dirs []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(dirs))), func(dir string) bool {
		return slices.ContainsFunc(m.mounts, func(n *yaml.Node) bool {
			return strings.HasPrefix(dir+"/", path.Clean(yamltree.Text(yamltree.Child(n, "mountPath")))+"/")
		})
	})
}

// mount shows the host's directories to the container, in the same places.
func (m *manifest) mount(lines, dirs []string) {
	if len(m.mounts) == 0 || len(m.volumes) == 0 {
		return
	}
	end := lineEnd(m.content)
	insert := func(before *yaml.Node, entry ...string) {
		line := lines[before.Line-1]
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		lines[before.Line-1] = indent + "- " + strings.Join(entry, end+indent+"  ") + end + line
	}
	number := 0
	for _, dir := range dirs {
		for strings.Contains(strings.Join(lines, ""), fmt.Sprint("etcd-certs-", number)) {
			number++
		}
		name := fmt.Sprint("name: etcd-certs-", number)
		insert(m.mounts[0], "mountPath: "+strconv.Quote(dir), name, "readOnly: true")
		insert(m.volumes[0], "hostPath:", "  path: "+strconv.Quote(dir), "  type: DirectoryOrCreate", name)
	}
}

// lineEnd is the one that a file uses.
func lineEnd(content []byte) string {
	if bytes.Contains(content, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
