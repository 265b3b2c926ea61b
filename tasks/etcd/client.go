package etcd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// endpoint is a member's client port, dialled through a host's SSH connection.
type endpoint struct {
	via     *host.Host
	address string
	*credentials
	// patience bounds a question, so that a dead member holds nothing up.
	patience time.Duration
}

// towards is another address, dialled the same way.
func (e endpoint) towards(address string) *endpoint {
	e.address = address
	return &e
}

// api is etcd's gRPC services. Unlike etcd's full client, it neither retries
// nor fails over, so an answer is always from the member that was asked.
type api struct {
	pb.KVClient
	pb.ClusterClient
	pb.MaintenanceClient
	pb.AuthClient
}

const (
	// lookTimeout is the usual patience of an endpoint.
	lookTimeout = 2 * time.Second
	// changeTimeout is above etcd's own limit for a proposal at the default election timeout.
	changeTimeout = 20 * time.Second
)

// call opens a connection for one exchange. One left open would hold up the member's next stop.
func (e *endpoint) call(ctx context.Context, timeout time.Duration, exchange func(context.Context, api) error) error {
	client, err := e.client(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	open, err := e.via.Conn.GRPC(e.address, pki.TunnelConfig(client, e.servers))
	if err != nil {
		return err
	}
	defer open.Close()
	var conn grpc.ClientConnInterface = open
	if e.login.Password != "" {
		conn = loggingIn{open, e.credentials}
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

// status is what a member says of itself.
type status struct {
	*pb.StatusResponse
	version spec.Version
	// members is nil from a learner, which does not tell.
	members []*pb.Member
	// unhealthy says why the member does not serve an up-to-date read. It is nil if it does.
	unhealthy error
	// denied is set if etcd's own authentication refuses us what takes the role root.
	denied error
}

func (s *status) id() uint64 { return s.Header.MemberId }

func (e *endpoint) status(ctx context.Context) (*status, error) {
	var s *status
	err := e.call(ctx, e.patience, func(ctx context.Context, etcd api) error {
		response, err := etcd.Status(ctx, &pb.StatusRequest{})
		if err != nil {
			return err
		}
		s = &status{StatusResponse: response}
		s.version, _ = spec.ParseVersion(response.Version)
		if response.IsLearner {
			s.unhealthy = errors.New("it is a learner")
			return nil
		}
		// The list is read after the health check, which brings the member up to date.
		s.unhealthy = e.checkHealth(ctx, etcd, response)
		list, err := etcd.MemberList(ctx, &pb.MemberListRequest{})
		if s.members = list.GetMembers(); err != nil && s.unhealthy == nil {
			s.unhealthy = fmt.Errorf("it does not list its members: %w", plainError(err))
		}
		if e.login.Password == "" || s.unhealthy == nil {
			s.denied = checkRoot(ctx, etcd)
		}
		return nil
	})
	return s, err
}

// checkRoot asks for the hash of a revision that there never is. That costs nothing, and etcd looks at the user first.
func checkRoot(ctx context.Context, etcd api) error {
	if _, err := etcd.HashKV(ctx, &pb.HashKVRequest{Revision: math.MaxInt64}); isDenied(err) {
		return plainError(err)
	}
	return nil
}

func (e *endpoint) checkHealth(ctx context.Context, etcd api, s *pb.StatusResponse) error {
	if s.Leader == 0 {
		return errors.New("it has no leader")
	}
	ctx, cancel := context.WithTimeout(ctx, e.patience*3/4)
	defer cancel()
	_, err := etcd.Range(ctx, &pb.RangeRequest{Key: []byte("health"), CountOnly: true})
	// With etcd's own authentication on, a refusal comes only after the read went through consensus.
	if isDenied(err) {
		return nil
	}
	return plainError(err)
}
