package resolve

import (
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

const vaulted = "-- group_vars/all/x.vault.yml --\n"

func TestFindingsHoldNoSecret(t *testing.T) {
	for _, archive := range []string{
		vaulted + "etcd_metrics: hush",
		vaulted + "etcd_backup_schedule: hush * * * *",
		vaulted + "etcd_extra_vars: {'hush=': x}",
		vaulted + "etcd_member_name: hushed-name",
		vaulted + "enable_dual_stack_networks: hush",
		"etcd_metrics: 'x{{ secret }}'\n" + vaulted + "secret: hush",
		"etcd_backup_schedule: '{{ secret }} * * * *'\n" + vaulted + "secret: hush",
		"etcd_data_dir: '{{ secret | int + secret }}'\n" + vaulted + "secret: hush",
		"github_url: ftp://user:hush@mirror",
		"github_url: user:hu/sh@hush@mirror",
		"etcd_download_url: mirror/etcd.tgz?token=hush",
		`https_proxy: "http://user:hush@proxy\n"`,
	} {
		got := strings.Join(spectest.Lines(validate(load(t, archive))), "\n")
		if !strings.Contains(got, "error") || strings.Contains(got, "hush") {
			t.Errorf("%q gives %q", archive, got)
		}
	}
}

func TestRedact(t *testing.T) {
	s := load(t, vaulted+`etcd_extra_vars: {A: password, B: password-and-more, C: 'it''s "50%" $x\y', D: short}`)
	build(t, s)
	for text, want := range map[string]string{
		"password-and-more password short": "(vaulted) (vaulted) short",
		`it's "50%" $x\y`:                  "(vaulted)",
		`'it'\''s "50%" $x\y'`:             "'(vaulted)'",
		`"it's \"50%\" \$x\\y"`:            `"(vaulted)"`,
		`"it's \"50%%\" $$x\\y"`:           `"(vaulted)"`,
	} {
		spectest.Equal(t, text, s.Redact(text), want)
	}
}

func TestExplainKnowsWhatIsMadeFromASecret(t *testing.T) {
	s := load(t, "-- host_vars/a/x.vault.yml --\naccess_ip: 192.0.2.77")
	for name, want := range map[string]bool{"access_ip": true, "main_access_ip": true, "etcd_peer_url": true, "main_ip": false} {
		spectest.Equal(t, name, spectest.Must(s.Explain("a", name)).Secret, want)
	}
}
