package etcd

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// credentials are how etcdspray proves itself to a member, and how it knows the member.
type credentials struct {
	client  func(context.Context) (pki.Pair, error)
	servers []*x509.Certificate
	login   spec.Login
	token   atomic.Pointer[string]
}

// credentialsFor takes a certificate from the site's own host or, failing that, one made for this run.
func (t trust) credentialsFor(s *site) *credentials {
	own := s.trusted()
	if own == nil {
		own = t.bundle
	}
	c := t.signedCredentials(slices.Concat(own, t.all()))
	// With etcd's own authentication on, a certificate's name is its user.
	if t.login.User != "" && t.login.Password == "" && t.signer != nil && hasKeyOf(own, t.signer.certificate) {
		return c
	}
	if files, ok := s.clientFiles(own); ok {
		c.client = place{s.host, files}.reader()
	}
	return c
}

// clientFiles finds a certificate on the host that is good under these CAs: the admin's, or else the member's own.
func (s *site) clientFiles(cas []*x509.Certificate) (files spec.Pair, ok bool) {
	for _, files = range []spec.Pair{
		s.host.Paths.Certs(spec.TypeHost, s.host.Name).Admin,
		s.host.Paths.Certs(spec.TypeKubeadm, s.host.Name).Admin,
		{Cert: s.settings()["peer-cert-file"], Key: s.settings()["peer-key-file"]},
	} {
		if pki.Check(s.host.Stored(files), cas, nil) == nil {
			return files, true
		}
	}
	return files, false
}

// futureCredentials are for the member that a plan starts, whose host may have been under another CA.
func (t trust) futureCredentials(s *site) *credentials {
	if own := s.trusted(); own != nil && !shareCertificate(own, t.all()) {
		return t.signedCredentials(t.all())
	}
	return t.credentialsFor(s)
}

// signedCredentials live in memory only. They have no certificate if there is no key to sign one with.
func (t trust) signedCredentials(servers []*x509.Certificate) *credentials {
	name := "etcdspray"
	if t.login.User != "" {
		name = t.login.User
	}
	return &credentials{servers: servers, login: t.login, client: once(func(ctx context.Context) (pki.Pair, error) {
		if t.signer == nil {
			return pki.Pair{}, nil
		}
		return t.signer.issue(ctx, pki.Request{CommonName: name, Validity: 12 * time.Hour})
	})}
}

// reader gives the observed certificate, with the key that it fetches.
func (at place) reader() func(context.Context) (pki.Pair, error) {
	cert := at.host.Files[at.files.Cert]
	return once(func(ctx context.Context) (pki.Pair, error) {
		key, err := at.host.ReadKey(ctx, at.files.Key)
		return pki.Pair{Cert: cert, Key: key}, err
	})
}

// isDenied reports a refusal by etcd's own authentication.
func isDenied(err error) bool {
	denials := []error{
		rpctypes.ErrPermissionDenied, rpctypes.ErrUserEmpty, rpctypes.ErrUserNotFound, rpctypes.ErrAuthFailed,
		rpctypes.ErrInvalidAuthToken, rpctypes.ErrAuthOldRevision,
	}
	return slices.ContainsFunc(denials, func(denial error) bool { return errors.Is(plainError(err), denial) })
}

// loggingIn sends the password only when a request is denied without it, since logging in takes quorum.
type loggingIn struct {
	grpc.ClientConnInterface
	*credentials
}

func (c loggingIn) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	invoke := func(ctx context.Context) error {
		return c.ClientConnInterface.Invoke(ctx, method, request, reply, opts...)
	}
	err := invoke(ctx)
	if token := c.token.Load(); token != nil && isDenied(err) {
		err = invoke(withToken(ctx, *token))
	}
	if !isDenied(err) {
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
	request := &pb.AuthenticateRequest{Name: c.login.User, Password: c.login.Password}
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

const fixLogin = "set etcdspray_etcd_user to a user with the role root, and etcdspray_etcd_password unless certificates name the users"

// denial is why etcd's own authentication keeps etcdspray from managing the cluster, or nil.
func (c *cluster) denial() error {
	for _, s := range c.sites {
		switch {
		case s.status != nil && s.status.denied != nil && !c.isStranger(s):
			return s.status.denied
		case isDenied(s.silence):
			return s.silence
		}
	}
	return nil
}

// checkLogin goes before all that takes the role root, so that nothing fails half-way.
func (c *cluster) checkLogin() error {
	if err := c.denial(); err != nil {
		return fmt.Errorf("etcd's own authentication is on, and refuses etcdspray (%w); %s", err, fixLogin)
	}
	return nil
}
