package client

import (
	"context"
	"errors"
	"fmt"
	"math"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Status is what a member says of itself.
type Status struct {
	*pb.StatusResponse
	Version spec.Version
	// Members is nil from a learner, which does not tell.
	Members []*pb.Member
	// Unhealthy says why the member does not serve an up-to-date read. It is nil if it does.
	Unhealthy error
	// Denied is set if etcd's own authentication refuses us what takes the role root.
	Denied error
}

// MemberID is the member's own.
func (s *Status) MemberID() uint64 { return s.Header.MemberId }

// ClusterID is that of the member's cluster.
func (s *Status) ClusterID() uint64 { return s.Header.ClusterId }

// Status asks the member.
func (e *Endpoint) Status(ctx context.Context) (*Status, error) {
	var s *Status
	err := e.call(ctx, e.Timeout, func(ctx context.Context, etcd api) error {
		response, err := etcd.Status(ctx, &pb.StatusRequest{})
		if err != nil {
			return err
		}
		s = &Status{StatusResponse: response}
		s.Version, _ = spec.ParseVersion(response.Version)
		if response.IsLearner {
			s.Unhealthy = errors.New("it is a learner")
			return nil
		}
		// The list is read after the health check, which brings the member up to date.
		s.Unhealthy = e.checkHealth(ctx, etcd, response)
		list, err := etcd.MemberList(ctx, &pb.MemberListRequest{})
		s.Members = list.GetMembers()
		if err != nil && s.Unhealthy == nil {
			s.Unhealthy = fmt.Errorf("it does not list its members: %w", plainError(err))
		}
		if e.Login.Password == "" || s.Unhealthy == nil {
			s.Denied = checkRoot(ctx, etcd)
		}
		return nil
	})
	return s, err
}

// checkRoot asks for the hash of a revision that there never is. That costs nothing, and etcd looks at the user first.
func checkRoot(ctx context.Context, etcd api) error {
	if _, err := etcd.HashKV(ctx, &pb.HashKVRequest{Revision: math.MaxInt64}); IsDenied(err) {
		return plainError(err)
	}
	return nil
}

func (e *Endpoint) checkHealth(ctx context.Context, etcd api, s *pb.StatusResponse) error {
	if s.Leader == 0 {
		return errors.New("it has no leader")
	}
	ctx, cancel := context.WithTimeout(ctx, e.Timeout*3/4)
	defer cancel()
	_, err := etcd.Range(ctx, &pb.RangeRequest{Key: []byte("health"), CountOnly: true})
	// With etcd's own authentication on, a refusal comes only after the read went through consensus.
	if IsDenied(err) {
		return nil
	}
	return plainError(err)
}
