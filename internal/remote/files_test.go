package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

type uploadWay struct {
	name         string
	sudo, noSFTP bool
	rc           string
}

func uploadWays() []uploadWay {
	return []uploadWay{
		{name: "sftp", rc: "umask 077"},
		{name: "staged", sudo: true, rc: "umask 077"},
		{name: "shell", noSFTP: true, rc: "umask 077"},
		{name: "shell with sudo", noSFTP: true, sudo: true},
		{name: "noise in sftp", sudo: true, rc: "echo Welcome"},
	}
}

func (way uploadWay) dial(w *world) (*server, *Conn) {
	s := w.serve(&server{noSFTP: way.noSFTP, rc: way.rc, path: w.fakeSudo(secret)})
	target := s.target()
	if way.sudo {
		target.Become = Become{Method: "sudo", Password: secret}
	}
	return s, w.dial(target)
}

func noise(size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return data
}

// tree describes everything below root by its mode.
func tree(root string) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, _ error) error {
		modes[path] = must(entry.Info()).Mode()
		return nil
	})
	delete(modes, ".")
	return modes
}

func TestWriteFiles(t *testing.T) {
	contents := map[string][]byte{
		"new/deep/big":       noise(3<<20 + 17),
		"new/empty":          {},
		"-it's $odd *\nname": []byte("0\n"),
		"packet":             noise(sftpPacket),
		"old":                []byte("new"),
	}
	want := map[string]fs.FileMode{
		"new": fs.ModeDir | 0o755, "new/deep": fs.ModeDir | 0o755, "new/deep/big": fs.ModeSetuid | 0o755,
		"new/empty": 0o644, "-it's $odd *\nname": 0o400, "packet": 0o640, "old": 0o600,
	}
	for _, way := range uploadWays() {
		t.Run(way.name, func(t *testing.T) {
			w := newWorld(t)
			s, conn := way.dial(w)
			root := filepath.Dir(w.write("root/old", "old content"))
			w.write("root/.old.etcdspray-KILLEDRUN", "left over")
			var files []File
			for name, content := range contents {
				files = append(files, File{Path: filepath.Join(root, name), Mode: want[name], Content: bytes.NewReader(content)})
			}
			files[0].Owner = fmt.Sprint(os.Getuid())
			if err := conn.WriteFiles(t.Context(), files...); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, tree(root)); diff != "" {
				t.Error(diff)
			}
			for name, content := range contents {
				if !bytes.Equal(must(os.ReadFile(filepath.Join(root, name))), content) {
					t.Errorf("%q differs", name)
				}
			}
			if usedShell := conn.noSFTP.Load(); usedShell != (way.noSFTP || way.name == "noise in sftp") {
				t.Errorf("used the shell: %v", usedShell)
			}

			before := s.execced.Load() + s.sftpSessions.Load()
			files = nil
			for i := range 40 {
				files = append(files, File{Path: fmt.Sprint(root, "/many/", i), Mode: 0o600})
			}
			err := conn.WriteFiles(t.Context(), files...)
			if sessions := s.execced.Load() + s.sftpSessions.Load() - before; err != nil || sessions > 3 {
				t.Errorf("got %v after %d sessions", err, sessions)
			}
		})
	}
}

func TestWriteFilesFailsWhole(t *testing.T) {
	for _, way := range uploadWays()[:3] {
		t.Run(way.name, func(t *testing.T) {
			w := newWorld(t)
			_, conn := way.dial(w)
			kept := w.write("root/kept", "old")
			root := filepath.Dir(kept)
			broken := io.MultiReader(bytes.NewReader(noise(2<<20)), iotest.ErrReader(io.ErrUnexpectedEOF))
			for want, bad := range map[string]File{
				"no-such-user":   {Path: root + "/bad", Owner: "no-such-user"},
				"is a folder":    {Path: root},
				"unexpected EOF": {Path: root + "/bad", Content: broken},
				"absolute":       {Path: "bad"},
				"twice":          {Path: kept},
			} {
				err := conn.WriteFiles(t.Context(), File{Path: kept, Content: strings.NewReader("new")}, bad)
				if wantError(t, err, "node1", kept, want); errors.Is(err, ErrUnreachable) {
					t.Errorf("got %v", err)
				}
				// A script that was told to end clears up on its own time.
				w.run(conn, "for i in $(seq 200); do ls -A "+Quote(root)+" | grep -q etcdspray || break; sleep 0.05; done")
				if got := tree(root); len(got) != 1 || string(must(os.ReadFile(kept))) != "old" {
					t.Errorf("%s: left %v", want, got)
				}
			}
		})
	}
}

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestWriteFilesOnLostHost(t *testing.T) {
	for _, way := range uploadWays()[:3] {
		if way.sudo { // it would leave its folder on this machine
			continue
		}
		w := newWorld(t)
		s, conn := way.dial(w)
		path := w.write("kept", "old")
		content := io.MultiReader(bytes.NewReader(noise(6<<20)), readerFunc(s.cut), strings.NewReader("end"))
		err := conn.WriteFiles(t.Context(), File{Path: path, Content: content})
		if !errors.Is(err, ErrUnreachable) || string(must(os.ReadFile(path))) != "old" {
			t.Errorf("%s: got %v", way.name, err)
		}
	}
}

func TestStagingIsPrivate(t *testing.T) {
	w := newWorld(t)
	conn := w.dial(w.serve(&server{rc: "umask 0"}).target())
	u := must(conn.stage(t.Context(), must(newBatch([]File{{Path: w.home + "/file", Mode: 0o600}}))))
	folder := filepath.Dir(u.paths[0])
	if mode := must(os.Stat(folder)).Mode(); mode != fs.ModeDir|0o700 {
		t.Errorf("got %v", mode)
	}
	w.run(conn, u.install)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after the install: got %v", err)
	}
}

func BenchmarkUpload(b *testing.B) {
	data := noise(100 << 20)
	for _, way := range uploadWays()[:3] {
		b.Run(way.name, func(b *testing.B) {
			w := newWorld(b)
			_, conn := way.dial(w)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				file := File{Path: w.home + "/big", Mode: 0o600, Content: bytes.NewReader(data)}
				if err := conn.WriteFiles(b.Context(), file); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
