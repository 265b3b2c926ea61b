//go:build differential

package inventory_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// A generator makes inventories in which a few variables are set in many
// places, so that any slip in precedence shows.
type generator struct {
	*rand.Rand
	groups []string // a group's children come after it, so there is no loop
	hosts  []string
	values int
}

func generateCase(seed int) *txtar.Archive {
	g := &generator{
		Rand:   rand.New(rand.NewPCG(uint64(seed), 0)),
		groups: []string{"etcd", "kube_control_plane", "kube-master", "kube_node", "kube-node", "k8s-cluster", "dc1", "Zone", "web.a"},
		hosts:  []string{"n1", "n2", "n3", "db.example.com", "192.0.2.7", "2001:db8::7"},
	}
	g.Shuffle(len(g.groups), func(i, j int) { g.groups[i], g.groups[j] = g.groups[j], g.groups[i] })

	archive := &txtar.Archive{}
	comment := []string{askList, askGraph + " all", askResolved, "-e v0=" + g.unique()}
	for _, folder := range []string{"a", "b"} {
		name, content := folder+"/hosts.ini", g.ini()
		if g.IntN(2) == 0 {
			name, content = folder+"/hosts.yml", g.yaml()
		}
		comment = append(comment, "-i $DIR/"+g.pick(folder, name))
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(content)})
		archive.Files = append(archive.Files, g.varsFiles(folder+"/group_vars/", append(g.some(g.groups, 2), "all", "k8s_cluster"))...)
		archive.Files = append(archive.Files, g.varsFiles(folder+"/host_vars/", g.some(g.hosts, 4))...)
	}
	for range 25 {
		comment = append(comment, "--limit "+g.pattern())
	}
	archive.Comment = []byte(strings.Join(comment, "\n") + "\n")
	return archive
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// some returns about one in n of the names, shuffled.
func (g *generator) some(names []string, n int) []string {
	var chosen []string
	for _, i := range g.Perm(len(names)) {
		if g.IntN(n) == 0 {
			chosen = append(chosen, names[i])
		}
	}
	return chosen
}

func (g *generator) unique() string {
	g.values++
	return fmt.Sprint("x", g.values)
}

// word is something that may or may not be a number.
func (g *generator) word() string {
	if g.IntN(3) == 0 {
		return g.pick("yes", "No", "off", "True", "false", "None", "null", "y", "0x1F", "0o17", "0b11", "1.30", "1e3", "1.5e+3", "[1,2]")
	}
	parts := []string{g.pick("", "", "-", "+")}
	for range 1 + g.IntN(4) {
		parts = append(parts, g.pick("0", "1", "7", "9", "10", "_", ".", ":1", "e1"))
	}
	return strings.Join(parts, "")
}

// variables spells some variables with format. A template uses only earlier ones.
func (g *generator) variables(format string) string {
	var out strings.Builder
	for i := range 12 {
		if g.IntN(4) != 0 {
			continue
		}
		value := g.unique()
		switch g.IntN(5) {
		case 0, 1:
			value = g.word()
		case 2:
			if i > 0 {
				value = fmt.Sprintf(`"%s{{ v%d | default(inventory_hostname_short) }}"`, g.pick("", value), g.IntN(i))
			}
		}
		fmt.Fprintf(&out, format, fmt.Sprint("v", i), value)
	}
	return out.String()
}

func (g *generator) priority(format string) string {
	return g.pick("", "", fmt.Sprintf(format, "ansible_group_priority", fmt.Sprint(g.IntN(4))))
}

func (g *generator) host(name string) string {
	if strings.Contains(name, ":") {
		return g.pick(name, "["+name+"]:2200")
	}
	return g.pick(name, name, name, name+":2222", "n[1:2]")
}

func (g *generator) ini() string {
	sections := []string{"[all]\n" + g.pick(g.hosts...) + "\n", "[all:vars]\n" + g.variables("%s=%s\n")}
	for i, group := range g.groups {
		var hosts strings.Builder
		for _, host := range g.some(g.hosts, 5) {
			fmt.Fprintln(&hosts, g.host(host), g.variables(" %s=%s"))
		}
		sections = append(sections,
			"["+group+"]\n"+hosts.String(),
			"["+group+":children]\n"+strings.Join(g.some(g.groups[i+1:], 6), "\n")+"\n",
			"["+group+":vars]\n"+g.variables("%s = %s\n")+g.priority("%s=%s\n"))
	}
	return g.pick(g.hosts...) + "\n" + strings.Join(g.some(sections, 1), "")
}

func (g *generator) yaml() string {
	sections := []string{fmt.Sprintf("all:\n  hosts: {%q: }\n  vars:\n%s", g.pick(g.hosts...), g.variables("    %s: %s\n"))}
	for i, group := range g.groups {
		var section strings.Builder
		section.WriteString(group + ":\n  hosts:\n")
		for _, host := range g.some(g.hosts, 5) {
			fmt.Fprintf(&section, "    %q:\n%s", g.host(host), g.variables("      %s: %s\n"))
		}
		section.WriteString("  children:\n")
		for _, child := range g.some(g.groups[i+1:], 6) {
			section.WriteString("    " + child + ":\n")
		}
		sections = append(sections, section.String()+"  vars:\n"+g.variables("    %s: %s\n")+g.priority("    %s: %s\n"))
	}
	return strings.Join(g.some(sections, 1), "")
}

func (g *generator) varsFiles(folder string, owners []string) []txtar.File {
	var files []txtar.File
	for _, owner := range owners {
		for _, suffix := range g.some([]string{".yml", ".yaml", "/a.yml", "/b/c", "/z.yaml", "/skipped.txt"}, 4) {
			files = append(files, txtar.File{Name: folder + owner + suffix, Data: []byte(g.variables("%s: %s\n"))})
		}
	}
	return files
}

func (g *generator) pattern() string {
	terms := make([]string, 1+g.IntN(3))
	for i := range terms {
		terms[i] = g.pick("", "", "!", "&") + g.pick(g.pick(g.groups...), g.pick(g.hosts[:5]...),
			g.pick("all", "*", "n*", "kube?node", "*.*", "n[13]*", "~n[12]", "~(db|etcd)", "ungrouped", "nothing", "n?[1:]"))
	}
	return strings.Join(terms, g.pick(",", ":", ", "))
}
