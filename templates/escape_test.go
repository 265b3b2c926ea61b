package templates

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/inventory"
)

// hostileLines gives seeded one-line texts of all that some format takes for syntax.
func hostileLines(count int) []string {
	pieces := append(strings.Split("'\"\\`$%#;&|<>(){}[]*?!~=:,@- a0é\u00a0\u2028\ufeff😀", ""),
		"$(echo x)", "${HOME}", "$$", "%h", "--", "---", ": ", " #", "\\n", "true", "null", "{{", "'\\''")
	random := rand.New(rand.NewPCG(7, 11))
	lines := slices.Clone(pieces)
	for len(lines) < count {
		var line strings.Builder
		for range 1 + random.IntN(8) {
			line.WriteString(pieces[random.IntN(len(pieces))])
		}
		lines = append(lines, line.String())
	}
	return lines
}

func sh(t *testing.T, script string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh")
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func same(t *testing.T, format string, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d: %.400q", format, len(got), len(want), got)
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("%s: %q became %q", format, want[i], got[i])
		}
	}
}

// withEnvironment is a member whose variables V0000, V0001... hold the lines.
func withEnvironment(t *testing.T, kind spec.Type, lines []string) *spec.Member {
	m := cluster(t, []byte("etcd_deployment_type: "+kind)).Main().Members[0]
	for i, line := range lines {
		m.Environment[fmt.Sprintf("V%04d", i)] = line
	}
	return m
}

// valuesAfter gives the rest of each line that begins with a pattern.
func valuesAfter(pattern string, file []byte, unescape func(string) string) []string {
	var values []string
	for _, match := range regexp.MustCompile(`(?m)^`+pattern+`(.*)$`).FindAllStringSubmatch(string(file), -1) {
		values = append(values, unescape(match[1]))
	}
	return values
}

// unquote follows systemd.exec(5) and systemd.syntax(7): what is not one quoted word comes out changed.
func unquote(text string, escapes ...string) string {
	match := regexp.MustCompile(`^"((?:[^"\\]|\\.)*)"$`).FindStringSubmatch(text)
	if match == nil {
		return strings.NewReplacer(" ", "<split>", `\`, "<escape>", `"`, "<quote>", "'", "<quote>", "%", "<specifier>").Replace(text)
	}
	return strings.NewReplacer(escapes...).Replace(match[1])
}

func TestTextStaysTextInEnvironmentFiles(t *testing.T) {
	lines := hostileLines(1000)
	file := EnvFile(withEnvironment(t, spec.TypeHost, lines), spec.Start{})
	same(t, "systemd", valuesAfter(`V\d+=`, file, func(text string) string {
		return unquote(text, `\\`, `\`, `\"`, `"`, "\\`", "`", `\$`, "$")
	}), lines)

	script := file
	for i := range lines {
		script = fmt.Appendf(script, "printf '%%s\\n' \"$V%04d\"\n", i)
	}
	same(t, "a shell that sources it", sh(t, string(script)), lines)

	file = EnvFile(withEnvironment(t, spec.TypeDocker, lines), spec.Start{})
	same(t, "docker", valuesAfter(`V\d+=`, file, strings.Clone), lines)
}

func TestTextStaysTextInUnits(t *testing.T) {
	h, lines := cluster(t, []byte("{}")).Hosts["a"], hostileLines(300)
	var got []string
	for _, line := range lines {
		h.Node.Containerd.Proxy.HTTP = line
		_, unit := Containerd(h)
		got = append(got, strings.TrimPrefix(valuesAfter("Environment=", unit, func(text string) string {
			return unquote(text, `\\`, `\`, `\"`, `"`, "%%", "%", "%", "<specifier>", `\`, "<escape>")
		})[1], "HTTP_PROXY="))
	}
	same(t, "unit", got, lines)
}

func TestTextStaysTextInShellWords(t *testing.T) {
	lines := append(hostileLines(1000), "")
	words := make([]string, len(lines))
	for i, line := range lines {
		words[i] = shellWord(line)
	}
	same(t, "shell", sh(t, `touch a 0; printf '%s\n' `+strings.Join(words, " ")), lines)
}

func TestTextStaysTextInManifests(t *testing.T) {
	lines := hostileLines(1000)
	m := withEnvironment(t, spec.TypeKubeadm, lines)
	for i, line := range lines {
		m.Settings[fmt.Sprintf("zz%04d", i)] = line
	}
	var pod struct {
		Spec struct {
			Containers []struct {
				Command []string
				Env     []struct{ Value string }
			}
		}
	}
	if err := json.Unmarshal(documents(t, Manifest(m, spec.Start{}))[0], &pod); err != nil {
		t.Fatal(err)
	}
	expand := strings.NewReplacer("$$", "$", "$(", "<expanded>").Replace
	container := pod.Spec.Containers[0]
	var flags, values []string
	for i, arg := range container.Command[len(container.Command)-len(lines):] {
		_, value, _ := strings.Cut(expand(arg), "=")
		flags, values = append(flags, value), append(values, expand(container.Env[i].Value))
	}
	same(t, "flags", flags, lines)
	same(t, "variables", values, lines)
}

func TestTextStaysTextInTheKubeletsConfiguration(t *testing.T) {
	h, lines := cluster(t, []byte("{}")).Hosts["a"], append(hostileLines(1000), "a\nb", "\x7f\u0085\uffff")
	h.Node.Kubelet.Extra = new(inventory.Map)
	h.Node.Kubelet.Extra.Set("lines", lines)
	config, _ := StandaloneKubelet(h, "/config")
	var got struct{ Lines []string }
	if err := json.Unmarshal(documents(t, config)[0], &got); err != nil {
		t.Fatal(err)
	}
	same(t, "YAML", got.Lines, lines)
}

// stub puts a program into a folder.
func stub(t *testing.T, path, script string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755)); err != nil {
		t.Fatal(err)
	}
}

func TestDockerWrapperPassesPathsAsTheyAre(t *testing.T) {
	bin, data := t.TempDir()+"/my $bin", "/it's $(data) *"
	stub(t, bin+"/docker", `printf '%s\n' "$@"`)
	m := cluster(t, must(json.Marshal(map[string]string{
		"etcd_deployment_type": "docker", "docker_bin_dir": bin, "etcd_data_dir": data,
	}))).Main().Members[0]
	if args := sh(t, string(DockerWrapper(m))); !slices.Contains(args, data+":"+data+":rw") {
		t.Errorf("docker got %q", args)
	}
}

func TestBackupScriptSavesRunsTheHookAndPrunes(t *testing.T) {
	root := t.TempDir() + "/my $dir *"
	m := cluster(t, must(json.Marshal(map[string]string{
		"bin_dir": root, "etcd_data_dir": root, "etcd_backup_prefix": root + "/it's", "etcd_backup_retention_count": "2",
		"etcd_backup_hook": `echo 'hook sees' "$(cat "$1")"`,
	}))).Main().Members[0]
	stub(t, root+"/etcdctl.sh", `echo data >"$5"`)
	stub(t, root+"/etcdutl", `test -s "$3"`)
	stub(t, root+"/member/snap/db", "")
	for _, name := range []string{"snapshot-20010101T000000Z.db", "snapshot-20020101T000000Z.db", "snapshot-mine.db"} {
		stub(t, filepath.Join(m.BackupDir(), name), "")
	}
	script, _, _ := Backup(m)
	same(t, "output", sh(t, string(script)), []string{"hook sees data"})
	left := must(os.ReadDir(m.BackupDir()))
	if len(left) != 3 || left[0].Name() != "snapshot-20020101T000000Z.db" || left[2].Name() != "snapshot-mine.db" {
		t.Errorf("left: %v", left)
	}
}
