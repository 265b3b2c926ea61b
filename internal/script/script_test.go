package script

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// awkward is a name that a shell would make much of.
const awkward = `it's a "$(name)" * %s`

func run(t *testing.T, s Script, stdin string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", Join(Functions(), s).String())
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func matches(t *testing.T, dir, pattern string) []string {
	t.Helper()
	found, err := fs.Glob(os.DirFS(dir), pattern)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestEveryFileIsUsedAndEveryUseHasAFile(t *testing.T) {
	var used []string
	for _, name := range matches(t, ".", "*.go") {
		code, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?:file|source)\("([a-z0-9-]+\.sh)"`).FindAllSubmatch(code, -1) {
			used = append(used, string(match[1]))
		}
	}
	slices.Sort(used)
	if have := matches(t, "files", "*.sh"); !slices.Equal(slices.Compact(used), have) {
		t.Errorf("the code uses\n%v\nand the files are\n%v", slices.Compact(used), have)
	}
}

func TestArgumentsStayText(t *testing.T) {
	out, err := run(t, UnlessExists("/no/such/file", "printf", "[%s]", awkward, "", "two\nlines"), "")
	if want := "[" + awkward + "][][two\nlines]"; err != nil || out != want {
		t.Errorf("got %q and %v, want %q", out, err, want)
	}
}

func TestAFailureEndsWhatFollows(t *testing.T) {
	if out, err := run(t, Join(UnlessExists("/no/such/file", "false"), Command("echo", "went on")), ""); err == nil || out != "" {
		t.Errorf("got %q and %v", out, err)
	}
}

func TestARestoreKeepsTheOldDataAndCleansUpAfterAFailure(t *testing.T) {
	dir := t.TempDir()
	data, tool := filepath.Join(dir, awkward), filepath.Join(dir, "etcdutl")
	const restoreTool = "#!/bin/sh\ngrep -q good \"$5\" && mkdir -p \"$4/member/new\"\n"
	if err := errors.Join(os.MkdirAll(data+"/member/old", 0o700), os.WriteFile(tool, []byte(restoreTool), 0o700)); err != nil {
		t.Fatal(err)
	}
	restore := Restore{DataDir: data, Tool: tool}.FromSnapshot(4)
	if _, err := run(t, restore, "bad"); err == nil || matches(t, dir, "*restore") != nil {
		t.Fatalf("a bad snapshot gives %v, and leaves %v", err, matches(t, dir, "*"))
	}
	if out, err := run(t, Join(restore, SwapInRestoredData(data, "12:00")), "good"); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	got := matches(t, dir, "*/member/*")
	if len(got) != 2 || got[0] != awkward+"/member/new" || !strings.Contains(got[1], ".aside-12:00.") {
		t.Errorf("the data is in %q", got)
	}
}

func TestARestoreStopsWithoutRoom(t *testing.T) {
	out, err := run(t, Restore{DataDir: t.TempDir()}.FromSnapshot(1<<60), "")
	if err == nil || !strings.Contains(out, "KiB are needed") {
		t.Errorf("got %q and %v", out, err)
	}
}

func TestSwappingProgramsTwiceStillGoesBack(t *testing.T) {
	dir := filepath.Join(t.TempDir(), awkward)
	bin, staged, keep := dir+"/bin", dir+"/staged", dir+"/keep"
	for file, content := range map[string]string{bin + "/example-kubelet": "old", staged + "/example-kubelet": "new"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	forth, show := SwapPrograms(keep, bin, staged), Command("cat", bin+"/example-kubelet")
	out, err := run(t, Join(Environment(bin), forth, forth, show, SwapProgramsBack(keep, bin), show), "")
	if err != nil || out != "newold" || len(matches(t, bin, "*")) != 1 {
		t.Errorf("got %q and %v, and %q is left", out, err, matches(t, bin, "*"))
	}
}

func TestAnEncryptionKeyStaysOnItsHost(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(file, []byte("- name: key\n  secret: \"c2VjcmV0\"\n- identity: {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256([]byte("c2VjcmV0"))
	out, err := run(t, EncryptionConfig(file), "")
	if want := fmt.Sprintf("- name: key\n  secret: %x\n- identity: {}\n", sum[:8]); err != nil || out != want {
		t.Errorf("got %q and %v, want %q", out, err, want)
	}
}

func TestAReplacedPodGetsItsManifestHoweverTheWaitEnds(t *testing.T) {
	for _, wait := range []string{"true", "false", "kill -HUP $PPID", "kill -PIPE $PPID", "kill -TERM $PPID"} {
		dir := t.TempDir()
		manifest, next := filepath.Join(dir, awkward), filepath.Join(dir, "next")
		if err := errors.Join(os.WriteFile(manifest, []byte("old"), 0o600), os.WriteFile(next, []byte("new"), 0o600)); err != nil {
			t.Fatal(err)
		}
		out, _ := run(t, subshell(source("pod-replace.sh", manifest, next), Command("sh", "-c", `ls "$0"; `+wait, dir)), "")
		if got, err := os.ReadFile(manifest); out != "next\n" || string(got) != "new" || len(matches(t, dir, "*")) != 1 {
			t.Errorf("%s: during the wait there was %q, and the manifest is %q: %v", wait, out, got, err)
		}
	}
}
