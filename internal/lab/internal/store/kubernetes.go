package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// Source says where Kubernetes programs come from.
type Source string

// Auto takes whichever source is cached, then upstream, then conda-forge.
const (
	Auto       Source = "auto"
	Upstream   Source = "upstream"
	CondaForge Source = "conda-forge"
)

const checksumTimeout = 15 * time.Second

func nodePrograms() []string { return []string{"kubeadm", "kubelet", "kubectl"} }

func imagePrograms() []string {
	return []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"}
}

func allKubernetesPrograms() []string { return slices.Concat(nodePrograms(), imagePrograms()) }

// KubernetesPath is where upstream keeps a program, below its base URL.
func KubernetesPath(version, program string) string {
	return fmt.Sprintf("/release/v%s/bin/linux/%s/%s", version, runtime.GOARCH, program)
}

// kubernetesPrograms returns a folder with the programs of a Kubernetes release.
func (s *Store) kubernetesPrograms(ctx context.Context, version string) (string, error) {
	sources := []Source{s.Source}
	if s.Source == Auto {
		sources = []Source{Upstream, CondaForge}
	}
	entry := func(source Source) string {
		return s.path(fmt.Sprintf("%s-kubernetes-%s", source, version), allKubernetesPrograms()...)
	}
	for _, source := range sources {
		if exists(entry(source)) {
			return entry(source), nil
		}
	}
	var errs []error
	for _, source := range sources {
		dir, err := s.ensure(ctx, entry(source), func(dir string) error {
			if source == CondaForge {
				return fromCondaForge(ctx, dir, version)
			}
			return s.fromUpstream(ctx, dir, version)
		})
		if err == nil {
			return dir, nil
		}
		errs = append(errs, err)
	}
	return "", errors.Join(errs...)
}

func fromCondaForge(ctx context.Context, dir, version string) error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return fmt.Errorf("%w: install it, or set LAB_KUBERNETES_SOURCE=upstream", err)
	}
	prefix := filepath.Join(dir, "prefix")
	args := []string{"create", "--yes", "--quiet", "--no-deps", "--always-copy", "--prefix", prefix, "--channel", "conda-forge"}
	for _, part := range []string{"client", "node", "server"} {
		args = append(args, "kubernetes-"+part+"=="+version)
	}
	if _, err := sys.Output(exec.CommandContext(ctx, "micromamba", args...)); err != nil {
		return fmt.Errorf("micromamba: %w", err)
	}
	if err := linkInto(dir, within(filepath.Join(prefix, "bin"), allKubernetesPrograms()...)...); err != nil {
		return err
	}
	return os.RemoveAll(prefix)
}

func (s *Store) fromUpstream(ctx context.Context, dir, version string) error {
	for _, program := range allKubernetesPrograms() {
		if err := downloadVerified(ctx, s.Upstream+KubernetesPath(version, program), filepath.Join(dir, program)); err != nil {
			return err
		}
	}
	return nil
}

func downloadVerified(ctx context.Context, url, path string) error {
	// The small file comes first, so that an unreachable server is found out quickly.
	quick, cancel := context.WithTimeout(ctx, checksumTimeout)
	defer cancel()
	var published strings.Builder
	if err := download(quick, url+".sha256", &published); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o755)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := errors.Join(download(ctx, url, io.MultiWriter(file, hash)), file.Close()); err != nil {
		return err
	}
	if got, want := hex.EncodeToString(hash.Sum(nil)), strings.TrimSpace(published.String()); got != want {
		return fmt.Errorf("%s has checksum %s, but %.64q is published", url, got, want)
	}
	return nil
}

func download(ctx context.Context, url string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("get %s: %s", url, response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
