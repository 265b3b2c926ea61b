package recording

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
)

var privateKey = regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----\n).*?(\n-----END)|(client-key-data: )\S+`)

func (c *recordedConn) Query(ctx context.Context, bin string, queries ...host.Query) (host.Snapshot, error) {
	if c.Conn == nil {
		return c.at.answer(queries, c.lacks)
	}
	found, err := c.Conn.Query(ctx, bin, queries...)
	c.mu.Lock()
	defer c.mu.Unlock()
	for file, content := range found.Files {
		c.at.Files[file] = privateKey.ReplaceAllString(string(content), "${1}${3}bm9uZQ==${2}")
	}
	maps.Copy(c.at.Modes, found.Modes)
	maps.Copy(c.at.PublicKeys, found.PublicKeys)
	for name, output := range found.Outputs {
		c.at.Outputs[name] = shortened(name, output)
	}
	return found, err
}

// shortened drops the 64 MB of zeros that end a member's write-ahead log, and the source paths in what it has logged.
func shortened(name, output string) string {
	if strings.HasPrefix(name, "last lines") {
		return stackTrace.ReplaceAllString(output, "")
	}
	file, encoded, _ := strings.Cut(output, "\n")
	if !strings.HasSuffix(file, ".wal") {
		return output
	}
	log := must(io.ReadAll(must(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))))))
	const lastFrame = 64
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write(log[:len(bytes.TrimRight(log, "\x00"))+lastFrame]))
	return file + "\n" + base64.StdEncoding.EncodeToString(must(&packed, packer.Close()).Bytes())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var stackTrace = regexp.MustCompile(`,"stacktrace":"[^"]*"`)

func (h *recordedHost) answer(queries []host.Query, lacks func(string) error) (host.Snapshot, error) {
	found := host.NewSnapshot()
	for _, q := range queries {
		named, dirs := slices.Concat(q.Files, q.CertFiles, q.Scripted), slices.Concat(q.Dirs, q.CertDirs)
		for file, mode := range h.Modes {
			content, isFile := h.Files[file]
			isListed := slices.Contains(dirs, path.Dir(file)) && !strings.HasPrefix(path.Base(file), ".")
			switch {
			case isFile && (isListed || slices.Contains(named, file)):
				found.Files[file], found.Modes[file] = []byte(content), mode
				if key := h.PublicKeys[file]; key != "" {
					found.PublicKeys[file] = key
				}
			case slices.Contains(q.Exist, file) || slices.Contains(dirs, file):
				found.Present[file], found.Modes[file] = true, mode
			}
		}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(q.Scripts)), slices.Collect(maps.Keys(q.Probes))) {
			output, recorded := h.Outputs[name]
			if !recorded {
				return found, lacks(name)
			}
			found.Outputs[name] = output
		}
	}
	return found, nil
}
