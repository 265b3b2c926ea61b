package store

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEnsureBuildsOnceAndWhole(t *testing.T) {
	s := &Store{Dir: t.TempDir(), Logf: t.Logf}
	entry := s.path("thing", "recipe")
	if entry == s.path("thing", "other recipe") {
		t.Error("two recipes share an entry")
	}
	broken := errors.New("broken")
	_, err := s.ensure(t.Context(), entry, func(dir string) error {
		return errors.Join(os.WriteFile(dir+"/half", nil, 0o644), broken)
	})
	if !errors.Is(err, broken) || exists(entry) {
		t.Fatalf("a failed build gave %v; entry exists: %t", err, exists(entry))
	}

	check(t, sys.WriteFile(entry+".partial/crashed", "", 0o644))
	var builds atomic.Int32
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := s.ensure(t.Context(), entry, func(dir string) error {
				builds.Add(1)
				return os.WriteFile(dir+"/whole", nil, 0o644)
			})
			return err
		})
	}
	check(t, group.Wait())
	if files, _ := filepath.Glob(entry + "/*"); builds.Load() != 1 || !cmp.Equal(files, []string{entry + "/whole"}) {
		t.Errorf("%d builds left %v", builds.Load(), files)
	}
}

// upstream serves each program as its own name, with the checksum of name+flaw.
func upstream(t *testing.T, flaw string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		program, checksum := strings.CutSuffix(path.Base(r.URL.Path), ".sha256")
		switch {
		case !strings.HasPrefix(r.URL.Path, KubernetesPath("1.34.3", "")):
			http.NotFound(w, r)
		case checksum:
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(program+flaw)))
		default:
			fmt.Fprint(w, program)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// fakeMicromamba puts one on PATH whose kubelet reads "conda".
func fakeMicromamba(t *testing.T) {
	script := `#!/bin/sh -e
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
for program in ` + strings.Join(allKubernetesPrograms(), " ") + `; do echo conda >"$2/bin/$program"; done
`
	dir := t.TempDir()
	check(t, sys.WriteFile(dir+"/micromamba", script, 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestKubernetesSources(t *testing.T) {
	fakeMicromamba(t)
	for _, test := range []struct {
		name, version, flaw string
		source              Source
		want                string
	}{
		{"upstream", "1.34.3", "", Upstream, "kubelet"},
		{"conda-forge", "1.34.3", "", CondaForge, "conda"},
		{"auto prefers upstream", "1.34.3", "", Auto, "kubelet"},
		{"auto falls back", "1.33.4", "", Auto, "conda"},
		{"upstream does not", "1.33.4", "", Upstream, "404 Not Found"},
		{"bad checksum", "1.34.3", "flaw", Upstream, "is published"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &Store{Dir: t.TempDir(), Source: test.source, Upstream: upstream(t, test.flaw), Logf: t.Logf}
			dir, err := s.kubernetesPrograms(t.Context(), test.version)
			got := fmt.Sprint(err)
			if err == nil {
				got, _ = readLine(dir + "/kubelet")
			}
			if !strings.HasSuffix(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAutoPrefersWhatIsCached(t *testing.T) {
	fakeMicromamba(t)
	s := &Store{Dir: t.TempDir(), Source: CondaForge, Upstream: upstream(t, ""), Logf: t.Logf}
	cached, err := s.kubernetesPrograms(t.Context(), "1.34.3")
	check(t, err)
	s.Source = Auto
	if got, err := s.kubernetesPrograms(t.Context(), "1.34.3"); got != cached {
		t.Errorf("got %s, %v; want %s", got, err, cached)
	}
}

func TestArchiveHasFoldersBeforeExecutableFiles(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/etcd", []byte("program"), 0o600))
	check(t, writeArchive(dir+"/out", gzip.BestSpeed, under("usr/bin", dir+"/etcd")))

	file, err := os.Open(dir + "/out")
	check(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	check(t, err)
	var got []string
	archive := tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		got = append(got, fmt.Sprint(header.FileInfo().Mode(), " ", header.Size, " ", header.Name))
	}
	want := []string{"drwxr-xr-x 0 usr/", "drwxr-xr-x 0 usr/bin/", "-rwxr-xr-x 7 usr/bin/etcd"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
