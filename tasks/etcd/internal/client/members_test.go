package client

import (
	"errors"
	"fmt"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

func TestChangesGoToTheLeaderAndThenToOtherHealthyMembers(t *testing.T) {
	member := func(id uint64, unhealthy error) *Member {
		return &Member{Member: &pb.Member{ID: id}, Status: &Status{StatusResponse: &pb.StatusResponse{Leader: 3}, Unhealthy: unhealthy}}
	}
	list := MemberList{Members: []*Member{member(1, nil), member(2, errors.New("it has no leader")), member(3, nil)}}
	if got := fmt.Sprint(list.leaderFirst()); got != "[3 1]" {
		t.Fatalf("got %s", got)
	}
}

func TestWhoseMemberListCounts(t *testing.T) {
	answer := func(cluster uint64, size int, revision int64, unhealthy error) Answer {
		response := &pb.StatusResponse{Header: &pb.ResponseHeader{ClusterId: cluster, Revision: revision}}
		return Answer{Status: &Status{StatusResponse: response, Members: make([]*pb.Member, size), Unhealthy: unhealthy}}
	}
	leaderless := errors.New("it has no leader")
	for name, c := range map[string]struct {
		answers []Answer
		want    int
	}{
		"nobody answers":                     {[]Answer{{}, {}}, -1},
		"a healthy member":                   {[]Answer{answer(1, 3, 900, leaderless), {}, answer(1, 3, 900, nil)}, 2},
		"the cluster, and not a stray":       {[]Answer{answer(2, 1, 1, nil), answer(1, 3, 900, nil), answer(1, 3, 900, nil)}, 1},
		"even if it has no quorum":           {[]Answer{answer(2, 1, 1, nil), answer(1, 3, 900, leaderless), {}}, 1},
		"not a stray that was once restored": {[]Answer{answer(1, 3, 950, nil), answer(1, 3, 950, nil), answer(2, 1, 1e9, nil)}, 0},
	} {
		if got := bestInformed(c.answers, 0); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
