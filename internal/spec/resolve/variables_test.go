package resolve

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
	"github.com/etcdspray/etcdspray/inventory"
)

const referenceIntroduction = `# Variables

<!-- Generated from the table in internal/spec/resolve by: go test ./internal/spec/resolve -update -->

These are the inventory variables that etcdspray reads. Names and defaults are Kubespray's.
` + "`etcdspray inventory explain NAME`" + ` shows the value that a host gets, and where it comes from.

**A default never changes a running cluster.** Where the inventory sets nothing, the running cluster's version, type,
member names, ports and paths replace the defaults below, and its events cluster stays enabled. Only an explicit value changes them.

Any value may be a [template](templates.md). Versions may have a leading ` + "`v`" + `; the defaults below drop it.
Empty items in a list are left out.
An ` + "`etcd_*`" + ` variable that is not listed gets a [warning](validation.md), and so does a mistyped name.
Other variables, such as those of add-ons,
` + "`kubeadm_patches`, `kubeadm_token`, `kube_external_ca_mode` and `loadbalancer_apiserver_localhost`" + `, are not applied,
and ` + "`apply`" + ` names those that are set when it creates a control plane. Connection variables are in [ssh.md](ssh.md).
`

func TestReferencePage(t *testing.T) {
	var page strings.Builder
	page.WriteString(referenceIntroduction)
	for _, section := range table() {
		fmt.Fprintf(&page, "\n## %s\n\n| Variable | Value | Default | Meaning |\n|---|---|---|---|\n", section.title)
		for _, v := range section.variables {
			meaning := v.description()
			if v.flag != "" {
				meaning += " etcd's `" + v.flag + "`."
			}
			cells := []string{"`" + v.name + "`", strings.ReplaceAll(v.kind.label, "<", `\<`), shownDefault(v), meaning}
			for _, cell := range cells {
				page.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
			}
			page.WriteString("|\n")
		}
	}
	golden(t, "../../../docs/variables.md", page.String())
}

func shownDefault(v variable) string {
	switch value := v.value.(type) {
	case nil:
		return v.derived
	case string:
		return "`" + strings.Replace(value, emptyMapping, "{}", 1) + "`"
	}
	return "`" + strings.ReplaceAll(string(spectest.Must(json.Marshal(v.value))), `","`, `", "`) + "`"
}

func TestSchemaFile(t *testing.T) {
	var text strings.Builder
	if err := WriteSchema(&text); err != nil {
		t.Fatal(err)
	}
	// One line for each variable keeps the file short, and its changes easy to read.
	var root struct{ Properties map[string]schema }
	if err := json.Unmarshal([]byte(text.String()), &root); err != nil {
		t.Fatal(err)
	}
	var rows []string
	for name, property := range root.Properties {
		spectest.Equal(t, name+" is described", strings.HasPrefix(property.Description, variables()[name].description()), true)
		property.Description, property.AnyOf = "", slices.Delete(property.AnyOf, 1, 2)
		rows = append(rows, name+" "+string(spectest.Must(json.Marshal(property)))+"\n")
	}
	slices.Sort(rows)
	spectest.Equal(t, "variables", len(rows), len(variables()))
	golden(t, "testdata/schema.txt", strings.Join(rows, ""))
}

// allows checks data as JSON Schema would, as far as the type schema goes.
func (s schema) allows(data any) bool {
	if s.AnyOf != nil {
		return slices.ContainsFunc(s.AnyOf, func(s schema) bool { return s.allows(data) })
	}
	is := func(types ...string) bool {
		return s.Type == nil || slices.ContainsFunc(types, func(t string) bool { return slices.Contains(s.Type, t) })
	}
	switch v := data.(type) {
	case string:
		return is("string") && regexp.MustCompile(s.Pattern).MatchString(v) && (s.Enum == nil || slices.Contains(s.Enum, v))
	case int64:
		return is("integer", "number") && (s.Minimum == nil || v >= *s.Minimum) && (s.Maximum == nil || v <= *s.Maximum)
	case float64:
		return is("number") || v == float64(int64(v)) && s.allows(int64(v))
	case bool:
		return is("boolean")
	case []any:
		return is("array") && !slices.ContainsFunc(v, func(item any) bool { return !s.Items.allows(item) })
	}
	return is("object")
}

func TestSchemaAllowsWhatValidationDoes(t *testing.T) {
	for _, c := range kindCases() {
		for pair := range slices.Chunk(c.becomes, 2) {
			c.same = append(c.same, pair[0])
		}
		for _, value := range append(c.same, "{{ x }}", "$ANSIBLE_VAULT;1.1") {
			// An editor may reject {} for a list.
			if entries, _ := value.(*inventory.Map); !c.kind.schema.orTemplate().allows(value) && (entries == nil || entries.Len() > 0) {
				t.Errorf("the schema refuses %#v as %s", value, c.kind.label)
			}
		}
	}
	for name, v := range variables() {
		if v.value != nil && !v.kind.schema.orTemplate().allows(v.value) {
			t.Errorf("the schema refuses the default of %s", name)
		}
	}
}

func TestEveryDefaultResolves(t *testing.T) {
	s := load(t, "-- hosts --\n[etcd]\na\n[kube_control_plane]\na").With(Observed{Facts: map[string]*spec.Facts{"a": twoHomedFacts()}})
	rows := 0
	for _, section := range table() {
		for _, v := range section.variables {
			rows++
			value, err := scope{s, "a"}.get(v.name)
			if err != nil || (value == nil) != (v.value == nil && v.derived == "") {
				t.Errorf("%s gives %v, %v", v.name, value, err)
			}
			if (v.doc == "" && v.sets == nil) == (v.ignored == "") {
				t.Errorf("%s needs either a doc, a target or a reason to be ignored", v.name)
			}
		}
	}
	spectest.Equal(t, "rows with a name of their own", len(variables()), rows)
}

// namesInCode lists the string literals that look like variables, outside the table.
func namesInCode() map[string]bool {
	names := map[string]bool{}
	looksLikeVariable := regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$`)
	var paths []string
	for _, pattern := range []string{"*.go", "../*.go", "../rules/*.go"} {
		paths = append(paths, spectest.Must(filepath.Glob(pattern))...)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "variables_") || path == "facts.go" {
			continue
		}
		for node := range ast.Preorder(spectest.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				if text := spectest.Must(strconv.Unquote(literal.Value)); looksLikeVariable.MatchString(text) {
					names[text] = true
				}
			}
		}
	}
	return names
}

func TestCodeAndTableAgree(t *testing.T) {
	read := namesInCode()
	for suffix := range strings.FieldsSeq("data_dir access_address peer_url client_url additional_peer_urls additional_client_urls") {
		delete(read, suffix)
		read[spec.MainService.Variable(suffix)], read[spec.EventsService.Variable(suffix)] = true, true
	}
	for _, d := range downloads {
		read[d.urlVariable()] = true
	}
	for prefix := range strings.FieldsSeq("flannel flannel_init calico_node calico_cni calico_policy coredns nginx haproxy") {
		delete(read, prefix)
		read[prefix+"_image_tag"] = true
	}
	for _, plugin := range []string{spec.Flannel, spec.Calico} {
		read["etcdspray_"+plugin+"_manifest_url"], read["etcdspray_"+plugin+"_manifest_checksum"] = true, true
	}
	for _, mode := range podSecurityModes {
		read["kube_pod_security_default_"+mode], read["kube_pod_security_default_"+mode+"_version"] = true, true
	}
	for suffix := range strings.FieldsSeq("grace_period timeout retries retry_delay_seconds") {
		delete(read, suffix)
		read["drain_"+suffix], read["drain_fallback_"+suffix] = true, true
	}
	read["serial"] = true
	ruleFields := []string{"control_plane", "cluster_minor"}
	notVariables := strings.Fields("kube_node kube_control_plane etcd_bootstrap k8s_etcd k8s_events_etcd x86_64 " +
		"inventory_hostname inventory_dir main_access custom_cni kube_vip_enabled br_netfilter nf_conntrack nf_tables")
	for name := range read {
		if _, known := variables()[name]; !known && !slices.Contains(notVariables, name) && !slices.Contains(ruleFields, name) {
			t.Errorf("the code reads %s, which the table lacks", name)
		}
	}
	inDefaults := fmt.Sprint(slices.Collect(maps.Values(defaults())))
	for name, v := range variables() {
		onlyForTemplates := strings.HasSuffix(name, "_image_repo") || regexp.MustCompile(`\b`+name+`\b`).MatchString(inDefaults)
		isAddress := slices.Contains([]string{"ip", "ip6", "access_ip6"}, name)
		if !read[name] && !isAddress && !onlyForTemplates && v.flag == "" && v.sets == nil && v.ignored == "" {
			t.Errorf("nothing reads %s, and the table does not say that it is ignored", name)
		}
	}
}
