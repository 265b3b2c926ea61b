package resolve

import (
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestDirectoriesThatHoldOtherThings(t *testing.T) {
	expect(t, map[string]string{
		"etcd_data_dir: /var/lib":               "error shared-directory all.yml:1: etcd_data_dir (/var/lib) is a system directory",
		"etcd_data_dir: /var/lib/etcd/../":      "error shared-directory all.yml:1:",
		"etcd_data_dir: /home":                  "error shared-directory all.yml:1:",
		"etcd_data_dir: /proc/etcd":             "error shared-directory all.yml:1:",
		"etcd_data_dir: /var/lib/kubelet":       "error shared-directory all.yml:1:",
		"etcd_data_dir: /var/lib/etcdspray":     "error shared-directory all.yml:1:",
		eventsOn + "etcd_events_data_dir: /usr": "error shared-directory all.yml:2: etcd_events_data_dir (/usr)",
		"etcd_cert_dir: /etc/ssl/certs":         "error shared-directory all.yml:1: etcd_cert_dir",
		"etcd_config_dir: /etc":                 "error shared-directory all.yml:1: etcd_cert_dir (/etc/ssl)",
		"kube_config_dir: /etc":                 "error shared-directory all.yml:1: kube_config_dir",

		"etcd_data_dir: /data\nbin_dir: /data/bin": "error shared-directory all.yml:1: etcd_data_dir (/data) contains bin_dir (/data/bin)",
		"etcd_backup_prefix: /var/lib/etcd/backups": "" +
			"error shared-directory all.yml:1: etcd_data_dir (/var/lib/etcd) contains etcd_backup_prefix",
		"etcd_data_dir: /var/backups/etcdspray": "error shared-directory all.yml:1:",
		"etcd_data_dir: /etc/ssl/etcd":          "error shared-directory all.yml:1:",
		"etcd_cert_dir: /e\netcd_data_dir: /e/data": "" +
			"error shared-directory all.yml:1: etcd_cert_dir (/e) contains etcd_data_dir",
		"etcd_cert_dir: /etc/kubernetes/ssl":                  "error shared-directory all.yml:1:",
		asKubeadm + "etcd_data_dir: /etc/kubernetes/ssl/etcd": "error shared-directory all.yml:2:",
		"etcd_data_dir: /d\ncontainerd_storage_dir: /d/c":     "error shared-directory all.yml:1:",

		"etcd_data_dir: /data":                                        "",
		"etcd_data_dir: /dev/shm/etcd":                                "",
		"etcd_data_dir: /d/etcd\netcd_backup_prefix: /d":              "",
		"etcd_data_dir: /opt/etcd\nbin_dir: /opt/etcd-bin":            "",
		"etcd_cert_dir: /etc/kubernetes/ssl/etcd":                     "",
		"etcd_cert_dir: /etc/etcd":                                    "",
		"etcd_data_dir: /d\ncontainerd_storage_dir: /d/c" + etcdAlone: "",
	})
}

func TestResetWouldMoveTheCertificateDirectoryInAnyType(t *testing.T) {
	found := validate(load(t, asKubeadm+"etcd_cert_dir: /etc/ssl")).Err()
	if found == nil || !strings.Contains(found.Error(), "reset would move it aside") {
		t.Errorf("got %v", found)
	}
	spectest.Equal(t, "kubeadm's own", validate(load(t, asKubeadm+"etcd_cert_dir: '{{ kube_cert_dir }}/etcd'")).Err(), nil)
}

func TestARunningClustersDirectoryBlocksNothing(t *testing.T) {
	live := spectest.ThreeMembers(spec.TypeHost, "3.6.14")
	live.Members[spec.MainService.Name]["a"].Settings["data-dir"] = "/srv"
	spectest.Equal(t, "findings", spectest.Lines(validate(load(t, "").With(Observed{Running: live}))), nil)
}
