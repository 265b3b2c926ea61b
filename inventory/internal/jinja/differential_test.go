//go:build differential

package jinja

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	update    = flag.Bool("update", false, "record Ansible's outcomes in testdata/ansible")
	seed      = flag.Uint64("seed", 1, "seed of the generated templates")
	generated = flag.Int("generated", 5000, "number of generated templates")
)

// askAnsible renders all templates in one run. It needs ansible-core 2.19, ansible.utils and netaddr.
func askAnsible(t *testing.T, templates []string) (outcomes []string) {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "templates.json"), must(json.Marshal(templates)), 0o600); err != nil {
		t.Fatal(err)
	}
	extraVars := must(json.Marshal(map[string]string{"folder": folder}))
	playbook := exec.CommandContext(t.Context(), "ansible-playbook",
		"-i", "localhost,", "-e", string(extraVars), "testdata/ansible/render.yml")
	playbook.Env = append(os.Environ(), "ANSIBLE_HOME="+folder, "PYTHONDONTWRITEBYTECODE=1")
	if output, err := playbook.CombinedOutput(); err != nil {
		t.Fatalf("ansible-playbook: %v\n%s", err, output)
	}
	err := json.Unmarshal(readFile(t, filepath.Join(folder, "outcomes.json")), &outcomes)
	if err != nil || len(outcomes) != len(templates) {
		t.Fatalf("got %d outcomes for %d templates: %v", len(outcomes), len(templates), err)
	}
	return outcomes
}

func TestRecordingsAreWhatAnsibleSays(t *testing.T) {
	var templates []string
	for _, file := range caseFiles(t) {
		templates = append(templates, transform(readCases(t, file), recordedCase.template)...)
	}
	outcomes := askAnsible(t, templates)
	for _, file := range caseFiles(t) {
		var recording strings.Builder
		for _, c := range readCases(t, file) {
			if c.outcome != outcomes[0] && !*update {
				t.Errorf("%s:%d: %s: Ansible says %s", file, c.line, c.written, outcomes[0])
			}
			recording.WriteString(c.written + arrow + outcomes[0] + "\n")
			outcomes = outcomes[1:]
		}
		if !*update {
			continue
		}
		if err := os.WriteFile(file, []byte(recording.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestGeneratedAgainstAnsible(t *testing.T) {
	env, templates := loadEnv(t, varsFile), generateTemplates(t, *seed, *generated)
	values, refusals := 0, 0
	for i, want := range askAnsible(t, templates) {
		v, err := evaluate(templates[i], env)
		switch got := outcome(v, err); {
		case got == refused:
			refusals++
		case err != nil && (want == "error" || want == "undefined" || want == "endless"):
			// A template with two errors may stop at either. The grammar tells the kinds apart with default().
		case got != want:
			t.Errorf("%q\n got %s (%v)\nwant %s", templates[i], got, err, want)
		default:
			values++
		}
	}
	t.Logf("%d templates: %d equal values, %d refused", len(templates), values, refusals)
	if values < len(templates)/2 {
		t.Error("too few templates have a value for the comparison to mean much")
	}
}
