package lookup

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

const (
	defaultPasswordLength = 20
	maxPasswordLength     = 4096
)

// password returns the password in a file, which it creates on first use. The
// files are interchangeable with Ansible's.
func (c Controller) password(term string, options *jinja.Dict) (Result, error) {
	path, options, err := parsePasswordTerm(term, options)
	if err != nil {
		return Result{}, err
	}
	if err := Check("password", options); err != nil {
		return Result{}, err
	}
	fresh, err := generatePassword(options)
	if err != nil || path == os.DevNull {
		return Result{Value: fresh, Secret: true}, err
	}
	stored, err := readPassword(path)
	if errors.Is(err, fs.ErrNotExist) {
		if !c.AllowSideEffects {
			return Result{}, refuse("the password lookup would create %s, and %s", path, offline)
		}
		if err = createOnce(path, fresh+"\n"); err == nil {
			stored, err = readPassword(path)
		}
	}
	if err != nil {
		return Result{}, fileError("password", path, err)
	}
	return Result{Value: stored, Secret: true}, nil
}

// parsePasswordTerm reads "path length=12 chars=digits". The term's options win.
func parsePasswordTerm(term string, given *jinja.Dict) (path string, options *jinja.Dict, err error) {
	path, rest, _ := strings.Cut(term, " ")
	inline, loose, err := tree.ParseWords(rest)
	if path = strings.Join(append([]string{path}, loose...), " "); err != nil || path == "" || !strings.HasPrefix(term, path) {
		return "", nil, errors.New("the password lookup takes a path, then options such as length=20")
	}
	options = jinja.NewDict()
	for key, value := range given.All() {
		options.Set(key, value)
	}
	for key, value := range inline.Pairs() {
		options.Set(key.Data, value.Text)
	}
	return input.ExpandHome(path), options, nil
}

func readPassword(path string) (string, error) {
	data, err := input.ReadFile(path)
	password := trimEnd(string(data))
	if salt := strings.LastIndex(password, " salt="); salt >= 0 {
		password = password[:salt]
	}
	return password, err
}

// createOnce lets the first of several writers win, and nobody see half a file.
func createOnce(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".password-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), path); err == nil || exists(path) {
		return nil
	}
	return os.Rename(f.Name(), path) // a file system without hard links
}

func generatePassword(options *jinja.Dict) (string, error) {
	length := defaultPasswordLength
	if given, ok := options.Get("length"); ok {
		length, _ = strconv.Atoi(jinja.Text(given))
	}
	if length < 1 || length > maxPasswordLength {
		return "", fmt.Errorf("the length of a password must be a number from 1 to %d", maxPasswordLength)
	}
	chars, _ := options.Get("chars")
	letters := []rune(alphabet(chars))
	if len(letters) == 0 {
		return "", errors.New("chars leaves no character for the password")
	}
	password := make([]rune, length)
	for i := range password {
		n, err := rand.Int(rand.Reader, big.NewInt(int64(len(letters))))
		if err != nil {
			return "", err
		}
		password[i] = letters[n.Int64()]
	}
	return string(password), nil
}

// alphabet reads a list, or a string such as "ascii_letters,digits,_", in which
// ",," stands for a comma. Passwords never hold quotes.
func alphabet(chars any) string {
	specs := []string{"ascii_letters", "digits", ".,:-_"}
	switch chars := chars.(type) {
	case string:
		if specs = strings.Split(chars, ","); strings.Contains(chars, ",,") {
			specs = append(specs, ",")
		}
	case []any:
		specs = nil
		for _, spec := range chars {
			specs = append(specs, jinja.Text(spec))
		}
	}
	const (
		lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
		punctuation, space   = "!#$%&()*+,-./:;<=>?@[\\]^_`{|}~", " \t\n\r\v\f"
	)
	classes := map[string]string{
		"ascii_lowercase": lower, "ascii_uppercase": upper, "ascii_letters": lower + upper,
		"digits": digits, "octdigits": digits[:8], "hexdigits": digits + lower[:6] + upper[:6],
		"punctuation": punctuation, "whitespace": space, "printable": digits + lower + upper + punctuation + space,
	}
	for i, spec := range specs {
		specs[i] = cmp.Or(classes[spec], spec)
	}
	return strings.NewReplacer(`"`, "", `'`, "").Replace(strings.Join(specs, ""))
}
