package state

import (
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

func TestWhichOfTwoClustersIsMeant(t *testing.T) {
	all := []string{"n1", "n2", "n3"}
	wiredTo := func(url string) Options { return Options{Members: all, Wired: map[string][]string{"cp": {url}}} }
	for name, c := range map[string]struct {
		opts     Options
		replaced string
		want     uint64
	}{
		"the quorum of the listed hosts":       {Options{Members: all}, "", 0xa},
		"the API servers' before that":         {wiredTo("https://n3:2379"), "", 0xb},
		"not by another host's loopback":       {wiredTo("https://127.0.0.1:2379"), "", 0xa},
		"neither, with no quorum":              {Options{Members: all[1:]}, "", 0},
		"neither, if a restore replaced those": {Options{Members: all}, "a", 0},
	} {
		cluster := &Cluster{}
		for i, id := range []uint64{0xa, 0xa, 0xb} {
			s := &instance.State{
				Host:    &host.Host{Name: all[i], Snapshot: host.NewSnapshot()},
				Running: etcdflag.Settings{"listen-client-urls": "https://127.0.0.1:2379,https://" + all[i] + ":2379"},
				Status:  &client.Status{StatusResponse: &pb.StatusResponse{Header: &pb.ResponseHeader{ClusterId: id}}},
			}
			cluster.Instances = append(cluster.Instances, s)
		}
		restored := cluster.On("n3")
		restored.Host.Files[restored.Path(instance.Replaced)] = []byte(c.replaced)
		var got uint64
		if meant := cluster.choose(cluster.candidates(), c.opts); meant != nil {
			got = meant.id
		}
		if got != c.want {
			t.Errorf("%s: got %x, want %x", name, got, c.want)
		}
	}
}
