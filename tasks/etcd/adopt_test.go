package etcd

import (
	"errors"
	"strings"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

func TestDefinitionsOfOtherToolsAreRead(t *testing.T) {
	for kind, want := range map[spec.Type]struct{ name, image, options string }{
		spec.TypeHost:    {"etcd2", "", ""},
		spec.TypeDocker:  {"etcd2", "quay.io/coreos/etcd", "--blkio-weight=1000 --memory=536870912 --name=etcd2"},
		spec.TypeKubeadm: {"n2", "registry.k8s.io/etcd", ""},
	} {
		s, _ := foreignFleet(kind).observe(t, "n1 n2 n3")
		d := s.main().site("n2").defined
		if d.kind != kind || d.ours || d.version.String() != "3.5.16" || d.settings["name"] != want.name ||
			d.image.Repository != want.image || strings.Join(d.options, " ") != want.options || len(d.environment) > 0 {
			t.Errorf("%s is read as %+v", kind, d)
		}
	}
}

func TestSettingsCompareByMeaning(t *testing.T) {
	for _, kind := range []spec.Type{spec.TypeHost, spec.TypeDocker, spec.TypeKubeadm} {
		foreign := foreignFleet(kind)
		for origin, f := range map[string]fleet{"adopted": foreign, "rewritten": foreign.rewritten(t)} {
			for _, c := range []struct{ vars, want string }{
				{"unrelated=1", ""},
				{"etcd_deployment_type=" + string(kind) + " etcd_version=3.5.16 etcd_data_dir=/var/lib/etcd", ""},
				{"etcd_snapshot_count=10000 etcd_peer_client_auth=yes etcd_experimental_initial_corrupt_check=true", ""},
				{"etcd_max_wals=5 etcd_log_level=info", ""},
				{`{"etcd_extra_vars": {"feature-gates": "InitialCorruptCheck=true"}}`, ""},
				{"etcd_snapshot_count=20000", "snapshot-count"},
				{`{"etcd_extra_vars": {"ETCD_MAX_TXN_OPS": 256, "GOGC": 50}}`, "GOGC, max-txn-ops"},
				{"etcd_version=3.5.33", "version 3.5.16 to 3.5.33"},
			} {
				t.Run(string(kind)+"/"+origin+"/"+c.vars, func(t *testing.T) {
					wantMoves := "rewire n1 n2 n3"
					if c.want != "" {
						wantMoves = "restart n2, restart n3, restart n1, " + wantMoves
					}
					s, want := f.observe(t, "n1 n2 n3", c.vars)
					if moves, drift := solved(t, s, want, Options{}); drift != c.want || moves != wantMoves {
						t.Fatalf("got [%s] for %q, want [%s] for %q", moves, drift, wantMoves, c.want)
					}
				})
			}
		}
	}
}

func TestDockerLimitsCompareByMeaning(t *testing.T) {
	for limit, wantDrift := range map[string]string{"512Mi": "", "536870912": "", "1G": "container options"} {
		s, want := foreignFleet(spec.TypeDocker).observe(t, "n1 n2 n3", "etcd_memory_limit="+limit)
		if _, drift := solved(t, s, want, Options{}); drift != wantDrift {
			t.Errorf("%s: the drift is %q", limit, drift)
		}
	}
}

func TestAdoptedQuotaOutlivesRestarts(t *testing.T) {
	f := foreignFleet(spec.TypeKubeadm).rewritten(t, "etcd_snapshot_count=5").rewritten(t, "etcd_deployment_type=host")
	s, _ := f.observe(t, "n1 n2 n3")
	if d := s.main().site("n1").defined; d.kind != spec.TypeHost || d.settings["quota-backend-bytes"] != "8589934592" {
		t.Fatalf("the member is of type %s, with %v", d.kind, d.settings)
	}
}

func TestOrderOfTheGroupRenamesNothing(t *testing.T) {
	s, want := foreignFleet(spec.TypeHost).observe(t, "n4 n3 n1 n2")
	if moves, _ := solved(t, s, want, Options{}); moves != "add n4, start n4, promote n4, rewire n1 n2 n3 n4" {
		t.Errorf("got %s", moves)
	}
	for host, name := range map[string]string{"n1": "etcd1", "n2": "etcd2", "n3": "etcd3", "n4": "etcd4"} {
		if got := want.Main().Member(host).Name; got != name {
			t.Errorf("%s is named %s, and not %s", host, got, name)
		}
	}
}

func TestRemovalTakesOnlyTheMemberThatIsMeant(t *testing.T) {
	for _, c := range []struct {
		hosts string
		opts  Options
		want  string
	}{
		{"n2 n3", Options{}, "rewire n2 n3 etcd1"},
		{"n2 n3", Options{Prune: true}, "rewire n2 n3, remove etcd1"},
		{"n2 n3", Options{Remove: "etcd1"}, "rewire n2 n3, remove etcd1"},
		{"n1 n2 n3", Options{Remove: "etcd1"}, "rewire n2 n3, remove n1, wipe n1"},
		{"n1 n2 n3", Options{Remove: "n1"}, "rewire n2 n3, remove n1, wipe n1"},
	} {
		s, want := foreignFleet(spec.TypeHost).observe(t, c.hosts)
		// Only their peer URLs are left to tie the members to their hosts.
		for _, site := range s.main().sites {
			site.member = nil
		}
		if moves, _ := solved(t, s, want, c.opts); moves != c.want {
			t.Errorf("with %s and %+v: got %s, want %s", c.hosts, c.opts, moves, c.want)
		}
	}
}

func TestCAComesFromMostSurvivors(t *testing.T) {
	ours, other := must(pki.NewAuthority("ours", 2048, time.Hour)), must(pki.NewAuthority("other", 2048, time.Hour))
	for _, firstHasData := range []bool{false, true} {
		f := foreignFleet(spec.TypeHost)
		for name, ca := range map[string]*pki.Authority{"n1": other, "n2": ours, "n3": ours} {
			f[name]["/etc/ssl/etcd/ssl/ca.pem"], f[name]["/etc/ssl/etcd/ssl/ca-key.pem"] = ca.Cert, ca.Key
		}
		s, _ := f.observe(t, "n1 n2 n3")
		s.main().site("n1").hasData = firstHasData
		if got := findTrust(s); got.signer == nil || !got.signer.certificate.Equal(ours.Certificate) {
			t.Errorf("the first host has data: %t; the CA is that of %s", firstHasData, got.source)
		}
	}
}

func TestWhoseMemberListCounts(t *testing.T) {
	answer := func(cluster uint64, size int, revision int64, unhealthy error) *status {
		header := &pb.ResponseHeader{ClusterId: cluster, Revision: revision}
		return &status{StatusResponse: &pb.StatusResponse{Header: header}, members: make([]*pb.Member, size), unhealthy: unhealthy}
	}
	leaderless := errors.New("it has no leader")
	for name, c := range map[string]struct {
		answers []*status
		want    int
	}{
		"nobody answers":                     {[]*status{nil, nil}, -1},
		"a healthy member":                   {[]*status{answer(1, 3, 900, leaderless), nil, answer(1, 3, 900, nil)}, 2},
		"the cluster, and not a stray":       {[]*status{answer(2, 1, 1, nil), answer(1, 3, 900, nil), answer(1, 3, 900, nil)}, 1},
		"even if it has no quorum":           {[]*status{answer(2, 1, 1, nil), answer(1, 3, 900, leaderless), nil}, 1},
		"not a stray that was once restored": {[]*status{answer(1, 3, 950, nil), answer(1, 3, 950, nil), answer(2, 1, 900+revisionBump, nil)}, 0},
	} {
		if got := bestInformed(c.answers, 0); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
