//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/etcdspray/etcdspray/internal/e2e/history"
	"github.com/etcdspray/etcdspray/internal/lab"
)

// recording is the history of some clients that read, write and compare-and-swap all the time.
type recording struct {
	*cluster
	began   time.Time
	clients map[*lab.Host]*clientv3.Client
	stop    func()

	mu         sync.Mutex
	operations []history.Operation
}

// startRecording gives each host a client that asks no other, so that a member which answers from old data is noticed.
func (c *cluster) startRecording(hosts []*lab.Host) *recording {
	ctx, cancel := context.WithCancel(c.Context())
	var running sync.WaitGroup
	r := &recording{cluster: c, began: time.Now(), clients: map[*lab.Host]*clientv3.Client{}, stop: func() { cancel(); running.Wait() }}
	for _, h := range hosts {
		r.clients[h] = c.client(mainPort, []*lab.Host{h})
	}
	for _, h := range hosts {
		running.Go(func() { r.keepAsking(ctx, h) })
	}
	return r
}

func (r *recording) keepAsking(ctx context.Context, h *lab.Host) {
	kinds := []history.Kind{history.Read, history.Write, history.CompareAndSwap}
	var lastSeen [history.Keys]string
	for n := 0; ctx.Err() == nil; n++ {
		o := history.Operation{Kind: kinds[rand.N(len(kinds))], Key: rand.N(history.Keys)}
		if o.Kind != history.Read {
			o.Value, o.Expected = fmt.Sprint(h.Name, "-", n), lastSeen[o.Key]
		}
		if o = r.ask(ctx, h, o); !o.Failed {
			lastSeen[o.Key] = o.Found
		}
		time.Sleep(rand.N(200 * time.Millisecond))
	}
}

// ask has every kind of request tell what it found.
func (r *recording) ask(ctx context.Context, h *lab.Host, o history.Operation) history.Operation {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	key := fmt.Sprint("/history/", r.began.UnixNano(), "/", o.Key)
	get, put := clientv3.OpGet(key), clientv3.OpPut(key, o.Value)
	request := r.clients[h].Txn(ctx)
	switch {
	case o.Kind == history.Read:
		request = request.Then(get)
	case o.Kind == history.Write:
		request = request.Then(get, put)
	case o.Expected == "":
		request = request.If(clientv3.Compare(clientv3.Version(key), "=", 0)).Then(get, put).Else(get)
	default:
		request = request.If(clientv3.Compare(clientv3.Value(key), "=", o.Expected)).Then(get, put).Else(get)
	}
	o.Client, o.Began = h.Name, time.Since(r.began)
	answer, err := request.Commit()
	if o.Failed = err != nil; !o.Failed {
		o.Found = valueOf(answer.Responses[0].GetResponseRange().GetKvs())
	}
	r.add(o)
	return o
}

func valueOf(found []*mvccpb.KeyValue) string {
	if len(found) == 0 {
		return ""
	}
	return string(found[0].GetValue())
}

func (r *recording) add(o history.Operation) {
	o.Ended = time.Since(r.began)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.operations = append(r.operations, o)
}

// around records a command that takes a backup or goes back to one.
func (r *recording) around(kind history.Kind, command func() (exitCode int)) {
	o := history.Operation{Client: "etcdspray", Kind: kind, Began: time.Since(r.began)}
	o.Failed = command() != 0
	r.add(o)
}

// isLinearizable ends with a read of every key from every voter, and gives the number of answers.
func (r *recording) isLinearizable(voters []*lab.Host) (answered int) {
	r.Helper()
	r.stop()
	for _, h := range voters {
		for key := range history.Keys {
			r.eventually(h.Name+" answers a read", func() bool {
				return !r.ask(r.Context(), h, history.Operation{Kind: history.Read, Key: key}).Failed
			})
		}
	}
	for _, client := range r.clients {
		r.check(client.Close())
	}
	r.check(history.Check(r.operations))
	for _, o := range r.operations {
		if !o.Failed {
			answered++
		}
	}
	return answered
}
