package main

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestEveryCommandPrintsOneDocument ends each in three ways: a refused command line, a missing inventory, and no host to reach.
func TestEveryCommandPrintsOneDocument(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	hosts := "[etcd]\na ip=10.0.0.1 ansible_host=127.0.0.1 ansible_port=" + closedPort(t) + "\n[kube_control_plane]\na\n"
	check(t, os.WriteFile("hosts.ini", []byte(hosts), 0o600))
	arguments := map[string]string{
		"remove": "a --yes", "replace": "a --yes", "restore": "--from-member a --yes", "reset": "--yes", "adopt": "--yes",
		"verify": "a.db", "drill": "a.db", "fetch": "a:/a.db", "explain": "ip", "inventory": "--list", "render": "-o out",
		"pull": "-o out --arch none",
	}
	for commands := []*cobra.Command{new(app).root()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		line := strings.TrimPrefix(commands[0].CommandPath(), "etcdspray") + " " + arguments[commands[0].Name()]
		for _, flags := range []string{"--bogus", "-i absent", "-i hosts.ini"} {
			out, exit := execute(t, strings.Fields(line+" "+flags+" --format json")...)
			var document struct{ Error *failure }
			if err := json.Unmarshal([]byte(out), &document); err != nil {
				t.Errorf("%s %s: %v in %q", line, flags, err, out)
			}
			f, hasFailed := document.Error, exit == exitFailure || exit == exitBadInput
			if hasFailed != (f != nil) || hasFailed && (f.Message == "" || f.Code == "") || flags == "--bogus" && f.Code != codeUsage {
				t.Errorf("%s %s: exit %d with %+v", line, flags, exit, f)
			}
		}
	}
}

func TestManualHasEveryCodeAndMetric(t *testing.T) {
	manual := string(orFail(os.ReadFile("../../docs/unattended.md")))
	var names []string
	for _, match := range regexp.MustCompile(`errorCode = "(.+)"`).FindAllStringSubmatch(string(orFail(os.ReadFile("errors.go"))), -1) {
		names = append(names, match[1])
	}
	for _, name := range slices.AppendSeq(names, maps.Keys(metricHelp)) {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
