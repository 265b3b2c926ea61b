package settings

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/text"
	"github.com/etcdspray/etcdspray/inventory"
)

const maxFileSize = 1 << 20

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// expandPath expands ~ and the environment variables that are set.
func expandPath(path string) string {
	return remote.ExpandHome(os.Expand(path, func(name string) string {
		if value, ok := os.LookupEnv(name); ok {
			return value
		}
		return "$" + name
	}))
}

// readSmallFile reads a text file, or a pipe, of at most maxFileSize.
func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the right file", path)
	}
	return data, err
}

// decode returns the text of the file at path.
func decode(path string, data []byte) (string, error) {
	content, err := text.Decode(data)
	if onLine, ok := errors.AsType[*text.Error](err); ok {
		return "", &inventory.Error{Pos: inventory.Position{File: path, Line: onLine.Line}, Err: onLine.Err}
	}
	return content, err
}
