package etcd

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func TestWhichOfTwoClustersIsMeant(t *testing.T) {
	all, stray := []string{"n1", "n2", "n3"}, "https://"+addressOf("n3")+":2379"
	for name, c := range map[string]struct {
		opts     ObserveOptions
		replaced string
		want     uint64
	}{
		"the quorum of the listed hosts":       {ObserveOptions{Members: all}, "", 0xa},
		"the API servers' before that":         {ObserveOptions{Members: all, Wired: map[string][]string{"cp": {stray}}}, "", 0xb},
		"not by another host's loopback":       {ObserveOptions{Members: all, Wired: map[string][]string{"cp": {"https://127.0.0.1:2379"}}}, "", 0xa},
		"neither, with no quorum":              {ObserveOptions{Members: all[1:]}, "", 0},
		"neither, if a restore replaced those": {ObserveOptions{Members: all}, "a", 0},
	} {
		s, _ := foreignFleet(spec.TypeHost).observe(t, "n1 n2 n3")
		main := s.main()
		for host, id := range map[string]uint64{"n1": 0xa, "n2": 0xa, "n3": 0xb} {
			main.site(host).status.Header.ClusterId = id
		}
		main.site("n3").host.Files[main.site("n3").marker(replaced)] = []byte(c.replaced)
		var got uint64
		if meant := main.choose(main.candidates(), c.opts); meant != nil {
			got = meant.id
		}
		if got != c.want {
			t.Errorf("%s: got %x, want %x", name, got, c.want)
		}
	}
}
