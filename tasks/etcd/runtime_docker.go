package etcd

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
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// container is the docker type: the unit runs a wrapper script around docker run.
type container struct{ unit }

func (c container) wrapper(content []byte) host.File {
	return host.File{Path: c.host.Paths.Program(c.service.Name), Mode: 0o750, Content: content}
}

func (c container) files(m *spec.Member, start spec.Start) []host.File {
	return append(c.unit.files(m, start), c.wrapper(templates.DockerWrapper(m)))
}

func (c container) read(files map[string][]byte) *definition {
	d := c.unit.read(files, spec.TypeDocker, parseDockerEnvFile)
	if d == nil {
		return nil
	}
	wrapper := c.wrapper(files[c.wrapper(nil).Path])
	d.files = append(d.files, wrapper)
	words := unitWords(comment.ReplaceAllString(string(wrapper.Content), ""))
	for i, word := range words {
		option, value, _ := strings.Cut(word, "=")
		switch {
		case word == "/usr/local/bin/etcd" && i > 0:
			flags := etcdflag.FromArgs(words[i+1:])
			maps.Copy(d.written, flags)
			maps.Copy(d.settings, flags)
			d.image = artifact.ParseImage(words[i-1])
			d.version, _ = spec.ParseVersion(d.image.Tag)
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

func (c container) losses(next *definition) []string {
	lost, wrapper := c.unit.losses(next), c.wrapper(nil).Path
	if c.defined.ours && next.kind != spec.TypeDocker {
		return lost
	}
	kept := string(next.snapshot().Files[wrapper])
	for _, match := range runOption.FindAllStringSubmatch(string(c.host.Files[wrapper]), -1) {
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

func (c container) stage(p *planner, m *spec.Member) ([]tasks.Task, error) {
	if c.host.Outputs["docker"] == "" {
		return nil, fmt.Errorf("etcd_deployment_type is docker, and no Docker answers at %s; install and start it, or set docker_bin_dir",
			c.host.Paths.Docker())
	}
	return []tasks.Task{c.host.ImageTask(p.Store, host.Docker(c.host.Paths.Docker()), m.Host.Image)}, nil
}

func (c container) start(ctx context.Context, _ spec.Version) (tasks.Action, error) {
	return c.unit.start(ctx, "")
}

// stop removes the container too: under Kubespray's wrapper, Docker restarts one that fails, whatever the unit does.
func (c container) stop(ctx context.Context) error {
	if err := c.unit.stop(ctx); err != nil {
		return err
	}
	return c.host.Run(host.Sh(`name=$(sed -n 's/^ *--name=\([^ ]*\).*/\1/p' %s 2>/dev/null) || :
[ -z "$name" ] || %s rm -f "$name" >/dev/null 2>&1 || :`, c.wrapper(nil).Path, c.host.Paths.Docker()))(ctx)
}

func (c container) remove(ctx context.Context) error {
	return tasks.Sequence(c.unit.remove, c.host.Remove(c.wrapper(nil).Path))(ctx)
}

func (c container) upkeep(_ *planner, _ *spec.Member, current, wanted *definition) (upkeep, error) {
	return c.unit.upkeep(current, wanted), nil
}
