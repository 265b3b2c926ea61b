package workflow

import (
	"context"

	"github.com/etcdspray/etcdspray/internal/spec/resolve"
)

// Kubeconfig fetches the administrator's kubeconfig.
func (s *Session) Kubeconfig(ctx context.Context) ([]byte, error) {
	v, err := s.observe(ctx, allowDown)
	if err != nil {
		return nil, err
	}
	return v.controlPlane.WithAccessEndpoints(v.want).Kubeconfig()
}

// Resolved is the inventory in the light of the hosts' facts and the running cluster, as apply sees it.
func (s *Session) Resolved(ctx context.Context, hosts ...string) (*resolve.Source, error) {
	v, err := s.observe(ctx, allowDown, hosts...)
	if err != nil {
		return nil, err
	}
	return v.source, nil
}
