package instance_test

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
)

func TestDefinitionsOfOtherToolsAreRead(t *testing.T) {
	for kind, want := range map[spec.Type]struct{ name, image string }{
		spec.TypeHost:    {"etcd2", ""},
		spec.TypeDocker:  {"etcd2", "quay.io/coreos/etcd"},
		spec.TypeKubeadm: {"n2", "registry.k8s.io/etcd"},
	} {
		cluster, observed := statetest.Foreign(kind).Observe(t, "n1 n2 n3")
		d := observed.Main().On("n2").Defined
		if d.Type != kind || d.Ours || d.Version.String() != "3.5.16" || d.Settings["name"] != want.name ||
			d.Image.Repository != want.image || len(cluster.Main().Member("n2").Environment) > 0 {
			t.Errorf("%s is read as %+v", kind, d)
		}
	}
}

func TestAdoptedQuotaOutlivesRestarts(t *testing.T) {
	f := statetest.Foreign(spec.TypeKubeadm).Rewritten(t, "etcd_snapshot_count=5").Rewritten(t, "etcd_deployment_type=host")
	_, observed := f.Observe(t, "n1 n2 n3")
	if d := observed.Main().On("n1").Defined; d.Type != spec.TypeHost || d.Settings["quota-backend-bytes"] != "8589934592" {
		t.Fatalf("the member is of type %s, with %v", d.Type, d.Settings)
	}
}
