package instance

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// container is the docker type: the unit runs a wrapper script around docker run.
type container struct{ unit }

func (c container) wrapperPath() string { return c.Host.Paths.Program(c.Service.Name) }

func (c container) wrapper(content []byte) host.File {
	return host.File{Path: c.wrapperPath(), Mode: 0o750, Content: content}
}

func (c container) Files(m *spec.Member, start spec.Start) []host.File {
	return append(c.unit.Files(m, start), c.wrapper(templates.DockerWrapper(m)))
}

var (
	shellWord  = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\\.|[^\s"'])+`)
	quotedPart = regexp.MustCompile(`"([^"]*)"|'([^']*)'|\\(.)`)
)

func shellWords(script string) []string {
	words := shellWord.FindAllString(strings.ReplaceAll(script, "\\\n", " "), -1)
	for i, word := range words {
		words[i] = quotedPart.ReplaceAllString(word, "$1$2$3")
	}
	return words
}

func (c container) read(files map[string][]byte) *Definition {
	d := c.unit.read(files, spec.TypeDocker, parseDockerEnvFile)
	if d == nil {
		return nil
	}
	wrapper := c.wrapper(files[c.wrapperPath()])
	d.Files = append(d.Files, wrapper)
	words := shellWords(comment.ReplaceAllString(string(wrapper.Content), ""))
	for i, word := range words {
		option, value, _ := strings.Cut(word, "=")
		switch {
		case word == "/usr/local/bin/etcd" && i > 0:
			flags := etcdflag.FromArgs(words[i+1:])
			maps.Copy(d.written, flags)
			maps.Copy(d.Settings, flags)
			d.Image = artifact.ParseImage(words[i-1])
			d.Version, _ = spec.ParseVersion(d.Image.Tag)
		case option == "--memory" && spec.Size(value) > 0:
			d.options = append(d.options, fmt.Sprint(option, "=", spec.Size(value)))
		case slices.Contains([]string{"--name", "--cpu-shares", "--blkio-weight"}, option) && value != "0":
			d.options = append(d.options, word)
		}
	}
	slices.Sort(d.options)
	return d
}

var comment = regexp.MustCompile(`(?m)^\s*#.*$`)

// runOption matches an option of docker run with its value.
var runOption = regexp.MustCompile(`\s(--?[a-z][a-z-]*)(?:[= ] *([^-\s\\]\S*))?`)

func (c container) losses(next *Definition) []string {
	lost, wrapper := c.unit.losses(next), c.wrapperPath()
	if c.Defined.Ours && next.Type != spec.TypeDocker {
		return lost
	}
	kept := string(next.Snapshot().Files[wrapper])
	for _, match := range runOption.FindAllStringSubmatch(string(c.Host.Files[wrapper]), -1) {
		// These follow the inventory, or the check for the data.
		isOurs := slices.Contains([]string{"--name", "--memory", "--cpu-shares", "--blkio-weight", "--restart"}, match[1])
		if option := strings.TrimSpace(match[0]); !isOurs && !strings.Contains(kept, cmp.Or(match[2], option)) {
			lost = append(lost, option+" in "+wrapper)
		}
	}
	return lost
}

// parseDockerEnvFile takes values as they stand, as docker does.
func parseDockerEnvFile(content []byte) map[string]string {
	vars := map[string]string{}
	for line := range strings.SplitSeq(string(content), "\n") {
		if name, value, ok := strings.Cut(strings.TrimLeft(line, " \t"), "="); ok && !strings.HasPrefix(name, "#") {
			vars[name] = value
		}
	}
	return vars
}

func (c container) Download(store *artifact.Store, m *spec.Member) ([]tasks.Task, error) {
	if c.Host.Outputs["docker"] == "" {
		return nil, fmt.Errorf("etcd_deployment_type is docker, and no Docker answers at %s; install and start it, or set docker_bin_dir",
			c.Host.Paths.Docker())
	}
	return []tasks.Task{c.Host.ImageTask("etcd.image", store, host.Docker(c.Host.Paths), m.Host.Image)}, nil
}

func (c container) start(ctx context.Context, _ spec.Version) (tasks.Action, error) {
	return c.unit.start(ctx, script.Script{})
}

// Stop removes the container too: under Kubespray's wrapper, Docker restarts one that fails, whatever the unit does.
func (c container) Stop(ctx context.Context) error {
	return tasks.Sequence(c.unit.Stop, c.Host.Run(script.RemoveContainer(c.Host.Paths.Docker(), c.wrapperPath())))(ctx)
}

func (c container) remove(ctx context.Context) error {
	return tasks.Sequence(c.unit.remove, c.Host.Remove(c.wrapperPath()))(ctx)
}
