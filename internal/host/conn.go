package host

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/tasks"
)

// Conn is all that passes between the controller and a host.
type Conn interface {
	// Query runs its scripts with bin, which may be empty, first on the PATH.
	Query(ctx context.Context, bin string, queries ...Query) (Snapshot, error)
	Run(context.Context, remote.Command) ([]byte, error)
	WriteFiles(context.Context, ...remote.File) error
	Lock(ctx context.Context, holder string, lost func()) (*tasks.Lock, error)
	// DialContext, HTTP and GRPC dial from the host.
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
	HTTP(*tls.Config) http.RoundTripper
	GRPC(address string, config *tls.Config) (GRPCConn, error)
}

// GRPCConn is a connection to one gRPC server.
type GRPCConn interface {
	grpc.ClientConnInterface
	Close() error
}

// SSH is the Conn of a login.
type SSH struct{ *remote.Conn }

// Lock keeps other runs off the host.
func (c SSH) Lock(ctx context.Context, holder string, lost func()) (*tasks.Lock, error) {
	return tasks.Acquire(ctx, c.Conn, holder, lost)
}

// HTTP keeps no connection, since an open one would hold up the server's next stop.
func (c SSH) HTTP(config *tls.Config) http.RoundTripper {
	return &http.Transport{DialContext: c.DialContext, TLSClientConfig: config, DisableKeepAlives: true}
}

// GRPC connects at the first call.
func (c SSH) GRPC(address string, config *tls.Config) (GRPCConn, error) {
	dial := func(ctx context.Context, address string) (net.Conn, error) { return c.DialContext(ctx, "tcp", address) }
	secure := grpc.WithTransportCredentials(credentials.NewTLS(config))
	return grpc.NewClient("passthrough:///"+address, secure, grpc.WithContextDialer(dial))
}
