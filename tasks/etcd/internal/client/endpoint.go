// Package client talks to etcd's members over gRPC, through their hosts' SSH connections.
// Unlike etcd's full client, it neither retries nor fails over by itself, so an answer is always from the member that was asked.
package client

import (
	"context"
	"errors"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
)

const (
	// StatusTimeout is the usual Timeout of an endpoint.
	StatusTimeout = 2 * time.Second
	// proposalTimeout is above etcd's own limit for a proposal at the default election timeout.
	proposalTimeout = 20 * time.Second
)

// Endpoint is a member's client port, dialled through a host.
type Endpoint struct {
	Via     *host.Host
	Address string
	*Credentials
	// Timeout bounds a question, so that a dead member holds nothing up.
	Timeout time.Duration
}

// At is another address, dialled the same way.
func (e Endpoint) At(address string) *Endpoint {
	e.Address = address
	return &e
}

// api is etcd's gRPC services.
type api struct {
	pb.KVClient
	pb.ClusterClient
	pb.MaintenanceClient
	pb.AuthClient
}

// call opens a connection for one exchange. One left open would hold up the member's next stop.
func (e *Endpoint) call(ctx context.Context, timeout time.Duration, exchange func(context.Context, api) error) error {
	certificate, err := e.Certificate(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	open, err := e.Via.Conn.GRPC(e.Address, pki.TunnelConfig(certificate, e.CAs))
	if err != nil {
		return err
	}
	defer open.Close()
	var conn grpc.ClientConnInterface = open
	if e.Login.Password != "" {
		conn = loggingIn{open, e.Credentials}
	}
	etcd := api{pb.NewKVClient(conn), pb.NewClusterClient(conn), pb.NewMaintenanceClient(conn), pb.NewAuthClient(open)}
	return plainError(exchange(ctx, etcd))
}

// plainError makes etcd's errors comparable, and gRPC's readable.
func plainError(err error) error {
	if known, ok := errors.AsType[rpctypes.EtcdError](rpctypes.Error(err)); ok && strings.HasPrefix(known.Error(), "etcdserver: ") {
		return known
	}
	if s, ok := grpcstatus.FromError(err); ok && err != nil {
		return errors.New(strings.TrimPrefix(s.Message(), "connection error: desc = "))
	}
	return err
}
