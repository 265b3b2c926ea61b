package store

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const (
	// CalicoVersion is the release whose manifests the lab serves.
	CalicoVersion = "3.28.5"
	// Calico's tags are not versions of its Go module. At this commit, the manifests are those of the release.
	calicoModule = "github.com/projectcalico/calico@v1.11.0-cni-plugin.0.20250813170300-a0db560f0520"
)

// Calico returns Calico's manifests. It has no images.
func (s *Store) Calico(ctx context.Context) (Release, error) {
	manifests := []string{"manifests/calico.yaml", "manifests/calico-vxlan.yaml"}
	return s.release(ctx, "calico", CalicoVersion, append([]string{calicoModule}, manifests...), func(p *packer) {
		var module struct{ Dir string }
		p.do(func() error {
			out, err := runGo(ctx, p.Dir, "GO111MODULE=on", "mod", "download", "-json", calicoModule)
			if err != nil {
				return err
			}
			return json.Unmarshal([]byte(out), &module)
		})
		for _, name := range manifests {
			// A copy, as Go's module cache may be on another disk.
			p.publish(fmt.Sprintf("/projectcalico/calico/raw/v%s/%s", CalicoVersion, name), func(target string) error {
				data, err := os.ReadFile(filepath.Join(module.Dir, name))
				if err != nil {
					return err
				}
				return os.WriteFile(target, data, 0o644)
			})
		}
	})
}
