package client

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/tasks"
)

// Alarm is a kind of alarm. Either stops all writes.
type Alarm = pb.AlarmType

// The alarms that etcd has.
const (
	NoSpace = pb.AlarmType_NOSPACE
	Corrupt = pb.AlarmType_CORRUPT
)

// Alarms lists the kinds of alarm that any member tells of.
func (l MemberList) Alarms() []Alarm {
	return slices.DeleteFunc([]Alarm{NoSpace, Corrupt}, func(alarm Alarm) bool { return !l.HasAlarm(alarm) })
}

// HasAlarm reports whether an alarm is on.
func (l MemberList) HasAlarm(alarm Alarm) bool { return l.RaisedFor(alarm) != nil }

var alarmMember = regexp.MustCompile(`memberID: *(\d+)`)

// RaisedFor lists the members that an alarm names. Older releases name the ID 0.
func (l MemberList) RaisedFor(alarm Alarm) []uint64 {
	var ids []uint64
	for _, m := range l.Members {
		if m.Status == nil {
			continue
		}
		for _, text := range m.Status.Errors {
			var id uint64
			if match := alarmMember.FindStringSubmatch(text); match != nil {
				id, _ = strconv.ParseUint(match[1], 10, 64)
			}
			if strings.Contains(text, alarm.String()) && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// IsCorrupt reports whether the alarm CORRUPT names a member.
func (l MemberList) IsCorrupt(m *Member) bool { return slices.Contains(l.RaisedFor(Corrupt), m.ID) }

// Disarm clears alarms. It asks nothing of a cluster that has none.
func (c *Cluster) Disarm(alarms ...Alarm) tasks.Action {
	return c.change(changeTimeout, func(ctx context.Context, etcd api, list MemberList) error {
		for _, alarm := range alarms {
			for _, id := range list.RaisedFor(alarm) {
				if _, err := etcd.Alarm(ctx, &pb.AlarmRequest{Action: pb.AlarmRequest_DEACTIVATE, MemberID: id, Alarm: alarm}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
