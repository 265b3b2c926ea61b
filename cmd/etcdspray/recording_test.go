package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

// recording is all that some hosts, their members and their API servers answered at one moment.
// It is kept by path and by name, so it outlives a change to the scripts that ask.
type recording struct {
	Taken time.Time
	Hosts map[string]*recordedHost

	mu sync.Mutex
	// unanswered lists what a replay was asked, and the recording lacks.
	unanswered []string
}

type recordedHost struct {
	Unreachable string               `json:",omitempty"`
	Files       map[string]string    `json:",omitempty"`
	Modes       map[string]host.Mode `json:",omitempty"`
	PublicKeys  map[string]string    `json:",omitempty"`
	Outputs     map[string]string    `json:",omitempty"`
	// Calls holds gRPC and HTTP answers, by address and method.
	Calls map[string]answer `json:",omitempty"`
}

type answer struct {
	Code  int             `json:",omitempty"`
	Error string          `json:",omitempty"`
	Text  string          `json:",omitempty"`
	Reply json.RawMessage `json:",omitempty"`
}

// record passes everything on to the real hosts, and keeps their answers.
func (r *recording) record(ctx context.Context, dialer *remote.Dialer, target remote.Target) (host.Conn, error) {
	conn, err := workflow.ConnectSSH(ctx, dialer, target)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Hosts[target.Name] == nil {
		r.Hosts[target.Name] = &recordedHost{"", map[string]string{}, map[string]host.Mode{}, map[string]string{}, map[string]string{}, map[string]answer{}}
	}
	if err != nil {
		r.Hosts[target.Name].Unreachable = strings.TrimPrefix(err.Error(), target.Name+": unreachable: ")
	}
	return &recordedConn{Conn: conn, recording: r, at: r.Hosts[target.Name]}, err
}

// replay answers from the recording. A dry run that tried to change a host would find no connection to do it with.
func (r *recording) replay(_ context.Context, _ *remote.Dialer, target remote.Target) (host.Conn, error) {
	at := r.Hosts[target.Name]
	if at == nil {
		return nil, r.lacks(target.Name)
	}
	if at.Unreachable != "" {
		return nil, fmt.Errorf("%s: %w: %s", target.Name, remote.ErrUnreachable, at.Unreachable)
	}
	return &recordedConn{recording: r, at: at}, nil
}

func (r *recording) lacks(what string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unanswered = append(r.unanswered, what)
	return errors.New("not recorded")
}

// recordedConn records if it has a Conn, and always answers from the recording.
type recordedConn struct {
	host.Conn
	*recording
	at *recordedHost
}

var privateKey = regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----\n).*?(\n-----END)|(client-key-data: )\S+`)

func (c *recordedConn) Query(ctx context.Context, bin string, queries ...host.Query) (host.Snapshot, error) {
	if c.Conn == nil {
		return c.at.answer(queries, c.lacks)
	}
	found, err := c.Conn.Query(ctx, bin, queries...)
	c.mu.Lock()
	defer c.mu.Unlock()
	for file, content := range found.Files {
		c.at.Files[file] = privateKey.ReplaceAllString(string(content), "${1}${3}bm9uZQ==${2}")
	}
	maps.Copy(c.at.Modes, found.Modes)
	maps.Copy(c.at.PublicKeys, found.PublicKeys)
	for name, output := range found.Outputs {
		c.at.Outputs[name] = shortened(name, output)
	}
	return found, err
}

// shortened drops the 64 MB of zeros that end a member's write-ahead log, and the source paths in what it has logged.
func shortened(name, output string) string {
	if strings.HasPrefix(name, "last lines") {
		return stackTrace.ReplaceAllString(output, "")
	}
	file, encoded, _ := strings.Cut(output, "\n")
	if !strings.HasSuffix(file, ".wal") {
		return output
	}
	log := orFail(io.ReadAll(orFail(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))))))
	const lastFrame = 64
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	orFail(packer.Write(log[:len(bytes.TrimRight(log, "\x00"))+lastFrame]))
	return file + "\n" + base64.StdEncoding.EncodeToString(orFail(&packed, packer.Close()).Bytes())
}

var stackTrace = regexp.MustCompile(`,"stacktrace":"[^"]*"`)

func (h *recordedHost) answer(queries []host.Query, lacks func(string) error) (host.Snapshot, error) {
	found := host.NewSnapshot()
	for _, q := range queries {
		named, dirs := slices.Concat(q.Files, q.CertFiles, q.Scripted), slices.Concat(q.Dirs, q.CertDirs)
		for file, mode := range h.Modes {
			content, isFile := h.Files[file]
			isListed := slices.Contains(dirs, path.Dir(file)) && !strings.HasPrefix(path.Base(file), ".")
			switch {
			case isFile && (isListed || slices.Contains(named, file)):
				found.Files[file], found.Modes[file] = []byte(content), mode
				if key := h.PublicKeys[file]; key != "" {
					found.PublicKeys[file] = key
				}
			case slices.Contains(q.Exist, file) || slices.Contains(dirs, file):
				found.Present[file], found.Modes[file] = true, mode
			}
		}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(q.Scripts)), slices.Collect(maps.Keys(q.Probes))) {
			output, recorded := h.Outputs[name]
			if !recorded {
				return found, lacks(name)
			}
			found.Outputs[name] = output
		}
	}
	return found, nil
}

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
			return answer{Code: int(status.Code(err)), Error: status.Convert(err).Message()}
		}
		return answer{Reply: text}
	})
	if got.Error != "" {
		return status.Error(codes.Code(got.Code), got.Error)
	}
	return protojson.Unmarshal(got.Reply, reply.(proto.Message))
}

func (g *recordedGRPC) Close() error {
	if g.GRPCConn == nil {
		return nil
	}
	return g.GRPCConn.Close()
}
