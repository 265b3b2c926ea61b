package client

import (
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"sync/atomic"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Credentials are how etcdspray proves itself to a member, and how it knows the member.
type Credentials struct {
	// Certificate is called late, since it may have to read a key or sign with one.
	Certificate func(context.Context) (pki.Pair, error)
	CAs         []*x509.Certificate
	Login       spec.Login
	token       atomic.Pointer[string]
}

// IsDenied reports a refusal by etcd's own authentication.
func IsDenied(err error) bool {
	denials := []error{
		rpctypes.ErrPermissionDenied, rpctypes.ErrUserEmpty, rpctypes.ErrUserNotFound, rpctypes.ErrAuthFailed,
		rpctypes.ErrInvalidAuthToken, rpctypes.ErrAuthOldRevision,
	}
	return slices.ContainsFunc(denials, func(denial error) bool { return errors.Is(plainError(err), denial) })
}

// loggingIn sends the password only when a request is denied without it, since logging in takes quorum.
type loggingIn struct {
	grpc.ClientConnInterface
	*Credentials
}

func (c loggingIn) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	invoke := func(ctx context.Context) error {
		return c.ClientConnInterface.Invoke(ctx, method, request, reply, opts...)
	}
	err := invoke(ctx)
	if token := c.token.Load(); token != nil && IsDenied(err) {
		err = invoke(withToken(ctx, *token))
	}
	if !IsDenied(err) {
		return err
	}
	if ctx, err = c.logIn(ctx); err != nil {
		return err
	}
	return invoke(ctx)
}

// NewStream logs in first, since a stream is denied only after it has begun.
func (c loggingIn) NewStream(ctx context.Context, d *grpc.StreamDesc, method string, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, err := c.logIn(ctx)
	if err != nil && !errors.Is(plainError(err), rpctypes.ErrAuthNotEnabled) {
		return nil, err
	}
	return c.ClientConnInterface.NewStream(ctx, d, method, opts...)
}

func (c loggingIn) logIn(ctx context.Context) (context.Context, error) {
	request := &pb.AuthenticateRequest{Name: c.Login.User, Password: c.Login.Password}
	response, err := pb.NewAuthClient(c.ClientConnInterface).Authenticate(ctx, request)
	if err != nil {
		return ctx, err
	}
	c.token.Store(&response.Token)
	return withToken(ctx, response.Token), nil
}

func withToken(ctx context.Context, token string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, rpctypes.TokenFieldNameGRPC, token)
}
