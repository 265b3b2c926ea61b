package deprecations

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/etcdspray/etcdspray/inventory"
)

// choices are the variables that a random inventory may have, with their values.
func choices() map[string][]string {
	return map[string][]string{
		kubeadmEnabledVar:            {"True", "False"},
		typeVar:                      {"host", "docker", "kubeadm"},
		"etcd_version":               {"v3.5.21", "3.5.22", "v3.10"},
		"etcd_download_url":          {"m/etcd-{{etcd_version}}.tgz", "m/{{etcd_version[1:]}}"},
		"disable_swap":               {"True", "False"},
		"kubelet_fail_swap_on":       {"True", "False"},
		"enable_dual_stack_networks": {"True", "False"},
		"kube_master_cpu_reserved":   {"100m", "200m"},
		"krew_enabled":               {"True", "False"},
		"own":                        {"a", "b", "{{disable_swap}}", "{{krew_enabled}}", "{{etcd_deployment_type}}"},
	}
}

type generator struct {
	*rapid.T
	comments int
}

func (g *generator) oneOf(options ...string) string { return rapid.SampledFrom(options).Draw(g.T, "") }

func (g *generator) comment() string {
	g.comments++
	return fmt.Sprintf("# note%d.", g.comments)
}

// variables returns a few definitions, with the given separator.
func (g *generator) variables(most int, separator string) []string {
	all := choices()
	names := rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(all))), 0, most, rapid.ID).Draw(g.T, "names")
	for i, name := range names {
		value, quote := g.oneOf(all[name]...), g.oneOf(`"`, `'`, "", "")
		if value == "True" || value == "False" {
			quote = ""
		} else if strings.Contains(value, "{") {
			quote = `"`
		}
		names[i] = name + separator + quote + value + quote
	}
	return names
}

func (g *generator) varsFile() string {
	lines := g.variables(4, ": ")
	if g.oneOf("block", "block", "flow") == "flow" {
		return "{" + strings.Join(lines, g.oneOf(", ", ",\n  ")) + "}\n"
	}
	for i, line := range lines {
		lines[i] = g.oneOf("", "\n", g.comment()+"\n") + line + g.oneOf("", "  "+g.comment()) + "\n"
	}
	return g.oneOf("", "---\n") + strings.Join(lines, "")
}

func (g *generator) inventory() files {
	master, node := g.oneOf("kube-master", "kube_control_plane"), g.oneOf("kube-node", "kube_node")
	cluster := g.oneOf("k8s-cluster", "k8s_cluster")
	input := files{"hosts.ini": fmt.Sprintf("[%s]\na %s %s\nb\n[%s]\nb\nc\n[etcd]\n%s\n[%s:children]\n%[1]s\n%[4]s\n[all:vars]\n%[7]s\n",
		master, strings.Join(g.variables(1, "="), " "), g.comment(), node, g.oneOf("a", "a\nb\nc", "d"), cluster,
		strings.Join(g.variables(2, "="), "\n"))}
	for _, path := range []string{"all/all", "all/etcd", "etcd", master, node + "/main", cluster + "/main"} {
		if g.oneOf("file", "none") == "file" {
			input["group_vars/"+path+".yml"] = g.varsFile()
		}
	}
	for _, path := range slices.Sorted(maps.Keys(input)) {
		input[path] = g.oneOf("", "\ufeff") + strings.ReplaceAll(input[path], "\n", g.oneOf("\n", "\r\n"))
	}
	return input
}

// observed is what a deployment would use, worked out apart from the proof.
func observed(t failer, load inventory.Options) (types, values map[string]string) {
	view := must(inventory.Load(load))(t).Kubespray()
	vars := mappingResolver(view, map[string]any{typeVar: defaultType, "etcd_version": "v3.6.0"})
	types, values = map[string]string{}, map[string]string{}
	for _, host := range view.Hosts() {
		const template = "{{ etcd_deployment_type if 'etcd' in group_names else etcd_deployment_type == 'kubeadm' }}"
		types[host] = fmt.Sprint(must(vars.Eval(host, template))(t))
		for _, expression := range []string{
			"etcd_version | string | replace('v', '')", "etcd_download_url | replace('vv3.6.0', 'v3.6.0')", "own",
			"kubelet_fail_swap_on | default(true)", "ipv6_stack | default(false)", "kube_cpu_reserved",
			"group_names | intersect(['etcd', 'kube_node', 'kube_control_plane', 'k8s_cluster']) | sort",
		} {
			if value, err := vars.Eval(host, "{{ "+expression+" }}"); err == nil {
				values[host+": "+expression] = fmt.Sprint(value)
			}
		}
	}
	return types, values
}

// loneComments lists the comments that have a line of their own.
func loneComments(f files) []string {
	text := strings.ReplaceAll(strings.Join(slices.Collect(maps.Values(f)), "\n"), "\ufeff", "")
	found := regexp.MustCompile(`(?m)^# note\d+\.`).FindAllString(text, -1)
	slices.Sort(found)
	return found
}

func TestFixProperties(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		ok(t, flag.Set("rapid.seed", "1"))
	}
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		input := (&generator{T: t}).inventory()
		start := func() (string, inventory.Options) {
			dir := must(os.MkdirTemp(root, ""))(t)
			input.write(t, dir)
			return dir, inventory.Options{Sources: []string{dir}}
		}
		dir, load := start()
		wantTypes, wantValues := observed(t, load)
		patch := fix(t, load, Options{})

		types, values := observed(t, load)
		equal(t, "types", types, wantTypes)
		maps.DeleteFunc(values, func(key, _ string) bool { return wantValues[key] == "" }) // was undefined
		equal(t, "values", values, wantValues)
		output := read(t, dir)
		equal(t, "comments", loneComments(output), loneComments(input))
		for path, was := range input {
			is := output[strings.TrimPrefix(patch.draft.Path(dir+"/"+path), dir+"/")]
			crlf, bom := strings.Contains(was, "\r"), strings.HasPrefix(was, "\ufeff")
			if bom != strings.HasPrefix(is, "\ufeff") || crlf && strings.Count(is, "\r") != strings.Count(is, "\n") {
				t.Fatalf("%s went from %q to %q", path, was, is)
			}
		}

		_, load = start()
		ok(t, must(Fix(load, Options{}))(t).draft.Apply(rapid.IntRange(0, patch.draft.Len()).Draw(t, "steps")))
		types, _ = observed(t, load)
		equal(t, "types after an interruption", types, wantTypes)
	})
}
