package workflow

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/recording"
	"github.com/etcdspray/etcdspray/internal/remote"
)

// TestAwaitOutlastsBackOff has a ready API server fail the requests for one resource, for the longest back-off of gRPC.
func TestAwaitOutlastsBackOff(t *testing.T) {
	for name, c := range map[string]struct {
		outage outage
		want   error
	}{
		"silent on DaemonSets": {outage{resource: "/daemonsets"}, nil},
		"silent on ConfigMaps": {outage{resource: "/configmaps"}, nil},
		"silent on nodes":      {outage{resource: "/nodes"}, nil},
		"cache not filled":     {outage{resource: "/nodes", code: http.StatusTooManyRequests}, nil},
		"forbidden":            {outage{resource: "/daemonsets", code: http.StatusForbidden}, ErrNotVerified},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			state := must(recording.Load(states + "host-settled/hosts.json"))
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(state.Taken))
				c.outage.until = time.Now().Add(144 * time.Second)
				connect := func(ctx context.Context, dialer *remote.Dialer, target remote.Target) (host.Conn, error) {
					conn, err := state.Replay(ctx, dialer, target)
					return outageConn{conn, c.outage}, err
				}
				a := application{Session: openSession(t, states+"host-settled/inventory", connect)}
				a.request.Parts = AllParts()
				err := a.await(t.Context(), a.leftover, Proposal.fault)
				if !errors.Is(err, c.want) {
					t.Errorf("got %v, want %v", err, c.want)
				}
				if isOver := !time.Now().Before(c.outage.until); isOver != (c.want == nil) {
					t.Errorf("the wait ends %s after the outage", time.Since(c.outage.until))
				}
			})
		})
	}
}

func TestAwaitSettlesAfterSlowFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		plan := func(context.Context, bool) (Proposal, error) {
			if since := time.Since(began); since < 2*time.Minute {
				return Proposal{faults: []string{"down"}, slow: since < 90*time.Second}, nil
			}
			return Proposal{}, nil
		}
		if err := new(Session).await(t.Context(), plan, Proposal.fault); err != nil {
			t.Error(err)
		}
	})
}

// outage answers the requests for a resource with code, or not at all if that is zero.
type outage struct {
	http.RoundTripper
	resource string
	code     int
	until    time.Time
}

func (o outage) RoundTrip(r *http.Request) (*http.Response, error) {
	switch {
	case !strings.Contains(r.URL.Path, o.resource) || !time.Now().Before(o.until):
		return o.RoundTripper.RoundTrip(r)
	case o.code == 0:
		<-r.Context().Done()
		return nil, context.Cause(r.Context())
	default:
		// A slow answer keeps the polls few, and the test quick.
		time.Sleep(5 * time.Second)
		return &http.Response{StatusCode: o.code, Body: io.NopCloser(strings.NewReader(`{"message": "no"}`))}, nil
	}
}

type outageConn struct {
	host.Conn
	outage outage
}

func (c outageConn) HTTP(config *tls.Config) http.RoundTripper {
	c.outage.RoundTripper = c.Conn.HTTP(config)
	return c.outage
}
