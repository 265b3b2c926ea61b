package recording

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/etcdspray/etcdspray/internal/host"
)

// call gives the answer to a request, which ask makes if this is a recording.
func (c *recordedConn) call(request string, ask func() answer) answer {
	if c.Conn != nil {
		got := ask()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.at.Calls[request] = got
		return got
	}
	got, recorded := c.at.Calls[request]
	// A member is asked through whichever other is best informed at the moment, and answers all alike.
	for _, name := range slices.Sorted(maps.Keys(c.Hosts)) {
		if !recorded && !strings.Contains(request, "127.0.0.1") {
			got, recorded = c.Hosts[name].Calls[request]
		}
	}
	if !recorded {
		return answer{Code: int(codes.Unknown), Error: c.lacks(request).Error()}
	}
	return got
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (c *recordedConn) HTTP(config *tls.Config) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		got := c.call(request.Method+" "+request.URL.String(), func() answer {
			response, err := c.Conn.HTTP(config).RoundTrip(request)
			if err != nil {
				return answer{Error: err.Error()}
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return answer{Code: response.StatusCode, Text: string(body)}
		})
		if got.Error != "" {
			return nil, errors.New(got.Error)
		}
		line := fmt.Sprint(got.Code, " ", http.StatusText(got.Code))
		return &http.Response{StatusCode: got.Code, Status: line, Body: io.NopCloser(strings.NewReader(got.Text))}, nil
	})
}

type recordedGRPC struct {
	host.GRPCConn
	conn    *recordedConn
	address string
}

func (c *recordedConn) GRPC(address string, config *tls.Config) (_ host.GRPCConn, err error) {
	g := &recordedGRPC{conn: c, address: address}
	if c.Conn != nil {
		g.GRPCConn, err = c.Conn.GRPC(address, config)
	}
	return g, err
}

func (g *recordedGRPC) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	got := g.conn.call(g.address+method, func() answer {
		err := g.GRPCConn.Invoke(ctx, method, request, reply, opts...)
		text, encodeErr := protojson.Marshal(reply.(proto.Message))
		if err = cmp.Or(err, encodeErr); err != nil {
			return answer{Code: int(grpcstatus.Code(err)), Error: grpcstatus.Convert(err).Message()}
		}
		return answer{Reply: text}
	})
	if got.Error != "" {
		return grpcstatus.Error(codes.Code(got.Code), got.Error)
	}
	return protojson.Unmarshal(got.Reply, reply.(proto.Message))
}

func (g *recordedGRPC) Close() error {
	if g.GRPCConn == nil {
		return nil
	}
	return g.GRPCConn.Close()
}
