package prepare

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
)

func TestAHostGetsItsDownloadsAndItsKubeletOnce(t *testing.T) {
	want, observed := statetest.Files{}.Observe(t, "n1", "etcd_deployment_type=kubeadm", "etcd_events_cluster_enabled=true")
	p := New(want, observed, spec.EtcdClients{}, artifact.NewStore(artifact.Options{CacheDir: t.TempDir()}))
	for i, cluster := range want.Etcd {
		statetest.Must(p.Start(observed.Clusters[i].On("n1"), cluster.Members[0], spec.NewCluster(cluster.Members)))
	}
	if all := p.Plan().Tasks(); len(want.Etcd) != 2 || len(all) != 1 || all[0].ID != "etcd.image" || len(p.NeedKubelet) != 1 {
		t.Errorf("got %+v, and kubelets on %v", all, p.NeedKubelet)
	}
}
