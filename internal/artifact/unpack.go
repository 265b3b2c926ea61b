package artifact

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/klauspost/compress/gzip" // much faster than the standard one, and a first run waits for it
)

// Unpack returns a folder with the programs of a .tar.gz, by their base names. The folder lasts until Close.
// It is made anew from the verified archive, so that nothing unverified in a cache reaches a host.
func (s *Store) Unpack(ctx context.Context, f File) (string, error) {
	archive, err := s.Fetch(ctx, f)
	if err != nil {
		return "", err
	}
	return s.once("unpack "+f.Checksum, func() (string, error) {
		dir, err := s.scratchDir()
		if err != nil {
			return "", err
		}
		if err := extractPrograms(archive, dir); err != nil {
			return "", fmt.Errorf("unpack %s from %s: %w", f.Name, f.PublicURL(), err)
		}
		return dir, nil
	})
}

func (s *Store) scratchDir() (string, error) {
	dir, err := os.MkdirTemp("", "etcdspray-")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scratch = append(s.scratch, dir)
	return dir, err
}

// Close removes what Unpack made.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range s.scratch {
		_ = os.RemoveAll(dir)
	}
	s.transport.CloseIdleConnections()
}

func extractPrograms(archive, dir string) error {
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || header.Mode&0o100 == 0 {
			continue
		}
		if err := save(filepath.Join(dir, path.Base(header.Name)), entries); err != nil {
			return err
		}
	}
}

func save(path string, content io.Reader) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
