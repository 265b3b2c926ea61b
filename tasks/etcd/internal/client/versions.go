package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/tasks"
)

// CheckAuthIsOff is for the step from 3.4 to 3.5, which changed how the log records authentication.
// 3.4 cannot be asked outright, but it says so when someone tries to log in.
func (c *Cluster) CheckAuthIsOff() tasks.Action {
	return c.change(changeTimeout, func(ctx context.Context, etcd api, _ MemberList) error {
		_, err := etcd.Authenticate(ctx, &pb.AuthenticateRequest{Name: "etcdspray"})
		switch err = plainError(err); {
		case errors.Is(err, rpctypes.ErrAuthNotEnabled):
			return nil
		case err == nil || errors.Is(err, rpctypes.ErrAuthFailed):
			return tasks.Hopeless(errors.New("etcd's own authentication is on, and a rolling upgrade from 3.4 needs it off; " +
				"run `etcdctl auth disable`"))
		}
		return err
	})
}

// StoresAs reports whether the member writes its data in the format of a minor version, such as 3.5.
func (s *Status) StoresAs(minor string) bool { return strings.HasPrefix(s.StorageVersion, minor+".") }

func (l MemberList) storesAs(minor string) bool {
	return len(l.Members) > 0 && l.Find(func(m *Member) bool { return m.Status == nil || !m.Status.StoresAs(minor) }) == nil
}

// EnableDowngrade has the members write their data in the format of an older minor version.
func (c *Cluster) EnableDowngrade(minor string) tasks.Action {
	return c.change(changeTimeout, func(ctx context.Context, etcd api, list MemberList) error {
		if list.storesAs(minor) {
			return nil
		}
		_, err := etcd.Downgrade(ctx, &pb.DowngradeRequest{Action: pb.DowngradeRequest_ENABLE, Version: minor})
		if errors.Is(plainError(err), rpctypes.ErrDowngradeInProcess) {
			return nil
		}
		return err
	})
}

// AwaitDowngrade waits until EnableDowngrade has taken effect on every member.
func (c *Cluster) AwaitDowngrade(minor string) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, StartTimeout, func(ctx context.Context) error {
			if !c.List(ctx).storesAs(minor) {
				return fmt.Errorf("not every member stores its data as %s yet", minor)
			}
			return nil
		})
	}
}
