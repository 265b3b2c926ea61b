// Package artifact gets the files and images that hosts need: downloaded once, verified, and cached or bundled.
package artifact

import (
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"net/url"
	"os"
	"strings"
)

// File is a download.
type File struct {
	// Name tells the program, its version and its architecture.
	Name string
	URL  string
	// Checksum is sha256:<hex> or sha512:<hex>. It is empty when none is known.
	Checksum string
	// Variable is where the user gives the checksum.
	Variable string
}

// PublicURL is the URL without credentials, for messages and listings.
func (f File) PublicURL() string {
	u, err := url.Parse(f.URL)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}

// Image is a container image for one architecture.
type Image struct {
	Repository, Tag, Digest string
	Arch                    string
}

// ParseImage splits a reference such as registry:5000/etcd:v3.6.1@sha256:….
func ParseImage(reference string) Image {
	var image Image
	image.Repository, image.Digest, _ = strings.Cut(reference, "@")
	if i := strings.LastIndex(image.Repository, ":"); i > strings.LastIndex(image.Repository, "/") {
		image.Repository, image.Tag = image.Repository[:i], image.Repository[i+1:]
	}
	return image
}

// Name is the repository and tag.
func (i Image) Name() string { return i.Repository + ":" + cmp.Or(i.Tag, "latest") }

// String is the reference to pull: the name, pinned to the digest if there is one.
func (i Image) String() string {
	if i.Digest != "" {
		return i.Name() + "@" + i.Digest
	}
	return i.Name()
}

// digester computes a checksum with the algorithm of another.
type digester struct {
	hash.Hash
	algorithm string
}

func digesterLike(checksum string) digester {
	if strings.HasPrefix(checksum, "sha512:") {
		return digester{sha512.New(), "sha512"}
	}
	return digester{sha256.New(), "sha256"}
}

func (d digester) checksum() string { return d.algorithm + ":" + hex.EncodeToString(d.Sum(nil)) }

func checksumOf(path, like string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	d := digesterLike(like)
	if _, err := io.Copy(d, f); err != nil {
		return "", err
	}
	return d.checksum(), nil
}

func verify(path, want string) error {
	got, err := checksumOf(path, want)
	if err == nil && got != want {
		return fmt.Errorf("%s is damaged: its checksum is %s, not %s", path, got, want)
	}
	return err
}
