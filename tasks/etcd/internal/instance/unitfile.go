package instance

import (
	"bytes"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/templates"
)

// dropInDirs lists where systemd looks for additions to a unit. Of two files with one name, the later counts.
func dropInDirs(service spec.Service) []string {
	var dirs []string
	for _, root := range []string{"/usr/lib", "/run", "/etc"} {
		dirs = append(dirs, root+"/systemd/system/"+service.Name+".service.d")
	}
	return dirs
}

// dropIns lists those that someone else has added, in systemd's order.
func (u unit) dropIns() []string {
	byName := map[string]string{}
	for _, dir := range dropInDirs(u.Service) {
		for file, content := range u.Host.Files {
			if path.Dir(file) == dir && path.Ext(file) == ".conf" && !templates.IsOurs(content) {
				byName[path.Base(file)] = file
			}
		}
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		files = append(files, byName[name])
	}
	return files
}

// configuration is what a unit and its drop-ins come to.
type configuration struct {
	user             string
	environment      map[string]string
	environmentFiles []string
	// command is the ExecStart that counts, and commandFile where it stands.
	command, commandFile string
}

// configuration takes the unit from files, which may be planned ones, and the drop-ins from the host.
func (u unit) configuration(files map[string][]byte) configuration {
	c := configuration{environment: map[string]string{}}
	c.add(u.Service.UnitFile(), files[u.Service.UnitFile()])
	for _, file := range u.dropIns() {
		c.add(file, u.Host.Files[file])
	}
	// A unit that does not name the environment file reads it in some other way, as through a wrapper.
	if !slices.Contains(c.environmentFiles, u.Service.EnvFile()) {
		c.environmentFiles = slices.Insert(c.environmentFiles, 0, u.Service.EnvFile())
	}
	return c
}

func (c *configuration) add(file string, content []byte) {
	for _, d := range host.ParseUnit(content) {
		switch {
		case d.Section != "Service":
		case d.Name == "User":
			c.user = d.Value
		case d.Name == "ExecStart":
			c.command, c.commandFile = d.Value, file
		case d.Name == "EnvironmentFile" && d.Value == "":
			c.environmentFiles = nil
		case d.Name == "EnvironmentFile":
			c.environmentFiles = append(c.environmentFiles, strings.TrimPrefix(d.Value, "-"))
		case d.Name == "Environment" && d.Value == "":
			clear(c.environment)
		case d.Name == "Environment":
			for _, word := range host.UnitWords(strings.ReplaceAll(d.Value, "%%", "%")) {
				name, value, _ := strings.Cut(word, "=")
				c.environment[name] = value
			}
		}
	}
}

// applyUnit turns the settings of the environment file into those that the process gets.
// Files win over Environment, later files over earlier ones, and the command line over all.
func (u unit) applyUnit(d *Definition, files map[string][]byte) {
	c := u.configuration(files)
	vars := c.environment
	d.Settings = maps.Clone(d.written)
	d.overriddenBy = map[string]string{}
	override := func(file string, settings etcdflag.Settings) {
		for name, value := range settings {
			d.Settings[name] = value
			d.overriddenBy[name] = file
		}
	}
	// The unit's environment ends at Docker's client.
	if d.Type == spec.TypeHost {
		d.Settings, _ = splitEnvironment(vars)
		for _, file := range c.environmentFiles {
			content, planned := files[file]
			if !planned {
				content = u.Host.Files[file]
			}
			more := host.ParseEnvFile(content)
			maps.Copy(vars, more)
			settings, _ := splitEnvironment(more)
			override(file, settings)
		}
	}
	flags := etcdflag.FromArgs(host.UnitWords(os.Expand(c.command, func(name string) string { return vars[name] })))
	override(c.commandFile, flags)
	if c.commandFile == u.Service.UnitFile() {
		maps.Copy(d.written, flags)
	}
}

// keptHeading starts the part of our unit that is from the one which it replaced.
const keptHeading = "\n# Kept from the unit that etcdspray adopted:\n"

// adoptUnit adds to our unit what the host's own has beyond it, such as User or RequiresMountsFor.
func (u unit) adoptUnit(ours []byte) []byte {
	found := u.Host.Files[u.Service.UnitFile()]
	if _, kept, hasKept := bytes.Cut(found, []byte(keptHeading)); hasKept {
		return slices.Concat(ours, []byte(keptHeading), kept)
	}
	if templates.IsOurs(found) {
		return ours
	}
	var kept bytes.Buffer
	section := ""
	for _, d := range u.extraDirectives(found, ours) {
		if d.Name == "ExecStart" {
			continue
		}
		if d.Section != section {
			section = d.Section
			kept.WriteString("[" + section + "]\n")
		}
		kept.WriteString(d.Line())
	}
	if kept.Len() == 0 {
		return ours
	}
	return slices.Concat(ours, []byte(keptHeading), kept.Bytes())
}

var containerCommand = regexp.MustCompile(`docker (rm|stop) `)

// extraDirectives lists what one unit says and another does not, apart from how etcd is started, which is ours to say.
func (u unit) extraDirectives(have, other []byte) []host.Directive {
	known := host.ParseUnit(other)
	return slices.DeleteFunc(host.ParseUnit(have), func(d host.Directive) bool {
		switch d.Name {
		case "Description", "Type", "NotifyAccess":
			return true
		case "EnvironmentFile":
			return d.Value == "" || strings.TrimPrefix(d.Value, "-") == u.Service.EnvFile()
		case "ExecStart":
			return slices.Contains(host.UnitWords(d.Value), u.Host.Paths.Program("etcd")) || d.Value == u.Host.Paths.Program(u.Service.Name)
		}
		return containerCommand.MatchString(d.Value) || slices.Contains(known, d)
	})
}
