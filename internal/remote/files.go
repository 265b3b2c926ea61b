package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// File is a file to write on the host.
type File struct {
	Path         string // absolute
	Mode         fs.FileMode
	Owner, Group string // empty means those of the become user, which is root
	Content      io.Reader
}

// WriteFiles writes each file beside its place under a hidden name and, once all have arrived,
// syncs and renames them. Missing folders are made 0755. The number of round trips does not
// depend on the number of files. A path must not be written by two calls at once.
func (c *Conn) WriteFiles(ctx context.Context, files ...File) error {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := within(ctx, c.life)
	defer cancel()
	b, err := newBatch(files)
	if err == nil {
		err = c.write(ctx, b)
	}
	if exit, ok := errors.AsType[*ExitError](err); ok {
		exit.Stderr = fmt.Sprintf("writing %v: %s", b, exit.Stderr)
	} else if err != nil {
		err = fmt.Errorf("writing %v: %w", b, err)
	}
	return onHost(c.name, err)
}

func (c *Conn) write(ctx context.Context, b batch) error {
	// A become user other than root could not read what the login user has staged.
	if !c.noSFTP.Load() && (c.become.Method == "" || c.become.User == rootUser) {
		err := c.writeBySFTP(ctx, b)
		if !errors.Is(err, errNoSFTP) {
			return err
		}
		c.noSFTP.Store(true)
	}
	return c.writeByShell(ctx, b)
}

// writeByShell streams the files through one script's stdin.
func (c *Conn) writeByShell(ctx context.Context, b batch) error {
	const receive = `if dd iflag=fullblock count=0 </dev/null 2>/dev/null
then take() { dd bs="$1" count=1 iflag=fullblock; }
else take() { dd bs=1 count="$1"; }
fi
receive() {
	while read -r size; do
		[ "$size" != 0 ] || return 0
		said=$(take "$size" 2>&1 >>"$1") || { echo "$said" | head -n 1 >&2; exit 1; }
	done
	echo "the upload was cut short" >&2; exit 1
}
`
	var script strings.Builder
	script.WriteString(b.guard() + b.create() + receive)
	for _, temporary := range b.temporaries {
		fmt.Fprintf(&script, "receive %s\n", Quote(temporary))
	}
	_, err := c.run(ctx, Command{Script: script.String() + b.commit(), Stdin: &chunks{files: b.files}}, c.become)
	return err
}

// chunks frames files for receive: each chunk follows a line with its size, and size 0 ends a file.
type chunks struct {
	files        []File
	header, body bytes.Buffer
}

func (c *chunks) Read(p []byte) (int, error) {
	const chunkSize = 1<<20 - 4<<10 // with the buffer's slack, one MiB
	if c.header.Len()+c.body.Len() == 0 {
		if len(c.files) == 0 {
			return 0, io.EOF
		}
		size, err := c.body.ReadFrom(io.LimitReader(c.files[0].Content, chunkSize))
		if err != nil {
			return 0, err
		}
		if size == 0 {
			c.files = c.files[1:]
		}
		fmt.Fprintln(&c.header, size)
	}
	if c.header.Len() > 0 {
		return c.header.Read(p)
	}
	return c.body.Read(p)
}

// batch writes the shell code for one call of WriteFiles.
type batch struct {
	files       []File
	temporaries []string
	id          string
}

func newBatch(files []File) (batch, error) {
	b := batch{files: slices.Clone(files), id: rand.Text()[:12]}
	seen := make(map[string]bool, len(files))
	for i, f := range files {
		if !path.IsAbs(f.Path) || strings.HasSuffix(f.Path, "/") || seen[path.Clean(f.Path)] {
			return b, fmt.Errorf("%q is not the absolute path of a file, or is given twice", f.Path)
		}
		seen[path.Clean(f.Path)] = true
		if f.Content == nil {
			b.files[i].Content = strings.NewReader("")
		}
		b.temporaries = append(b.temporaries, temporaryPrefix(f.Path)+b.id)
	}
	return b, nil
}

// temporaryPrefix starts with a dot, because the kubelet takes every other file for a manifest.
func temporaryPrefix(file string) string {
	folder, name := path.Split(file)
	return folder + "." + name[:min(len(name), 200)] + ".etcdspray-"
}

func (b batch) String() string {
	if len(b.files) == 1 {
		return b.files[0].Path
	}
	return fmt.Sprintf("%s and %d more", b.files[0].Path, len(b.files)-1)
}

func (b batch) folders() string {
	set := map[string]bool{}
	for _, f := range b.files {
		set[path.Dir(f.Path)] = true
	}
	return quoteAll(slices.Sorted(maps.Keys(set)))
}

// guard stops at the first failure, and leaves neither temporary files nor the extra paths.
func (b batch) guard(extra ...string) string {
	cleanup := "rm -rf " + quoteAll(slices.Concat(b.temporaries, extra))
	return fmt.Sprintf("set -e; trap %s EXIT; trap 'exit 1' HUP PIPE TERM\n", Quote(cleanup))
}

// create makes the temporary files, empty and private, and removes those of a run that was killed.
func (b batch) create() string {
	var script, leftovers strings.Builder
	for _, f := range b.files {
		fmt.Fprintf(&leftovers, " %s*", Quote(temporaryPrefix(f.Path)))
		fmt.Fprintf(&script, "[ ! -d %s ] || { echo %[1]s is a folder >&2; exit 1; }\n", Quote(f.Path))
	}
	fmt.Fprintf(&script, "mkdir -p %s\nrm -f%s\numask 077\n", b.folders(), &leftovers)
	fmt.Fprintf(&script, "set -C; for file in %s; do : >\"$file\"; done; set +C\n", quoteAll(b.temporaries))
	return script.String()
}

// commit gives the temporary files their owners and modes, and then their names.
func (b batch) commit() string {
	owners, modes := map[string][]string{}, map[string][]string{}
	var renames strings.Builder
	for i, f := range b.files {
		owner, mode := quoteOr(f.Owner, `"$user"`)+":"+quoteOr(f.Group, `"$group"`), octal(f.Mode)
		owners[owner] = append(owners[owner], b.temporaries[i])
		modes[mode] = append(modes[mode], b.temporaries[i])
		fmt.Fprintf(&renames, "mv -f %s %s\n", Quote(b.temporaries[i]), Quote(f.Path))
	}
	return "user=$(id -u) group=$(id -g)\n" + forEach("chown --", owners) + forEach("chmod", modes) +
		"sync " + quoteAll(b.temporaries) + "\n" + renames.String() +
		"sync " + b.folders() + " 2>/dev/null || :\n" // not every file system can sync a folder
}

func forEach(command string, filesByArgument map[string][]string) string {
	var script strings.Builder
	for _, argument := range slices.Sorted(maps.Keys(filesByArgument)) {
		fmt.Fprintln(&script, command, argument, quoteAll(filesByArgument[argument]))
	}
	return script.String()
}

func quoteOr(word, fallback string) string {
	if word == "" {
		return fallback
	}
	return Quote(word)
}

func octal(mode fs.FileMode) string {
	bits := mode.Perm()
	for flag, bit := range map[fs.FileMode]fs.FileMode{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return fmt.Sprintf("%04o", uint32(bits))
}
