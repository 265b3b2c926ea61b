package resolve

import "testing"

func TestFlagsHaveTheirTypes(t *testing.T) {
	expect(t, map[string]string{
		"etcd_extra_vars: {ETCD_QUOTA_BACKEND_BYTES: 8G}": "" +
			"error invalid-value all.yml:1: ETCD_QUOTA_BACKEND_BYTES in etcd_extra_vars must be a whole number without a unit, not \"8G\"",
		"etcd_extra_vars: {quota-backend-bytes: 8G}":                   "error invalid-value all.yml:1:",
		"etcd_extra_vars: {--max-txn-ops: -1}":                         "error invalid-value all.yml:1:",
		"etcd_extra_vars: {max_txn_ops: 1.5}":                          "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_GRPC_KEEPALIVE_TIMEOUT: 20}":           "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_PRE_VOTE: 'yes'}":                      "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_AUTO_COMPACTION_MODE: daily}":          "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME: 1d}":  "error invalid-value all.yml:1:",
		"etcd_extra_vars: {experimental-initial-corrupt-check: maybe}": "error invalid-value all.yml:1:",
		"etcd_extra_vars: {feature-gates: InitialCorruptCheck}":        "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_FEATURE_GATES: Nothing=true}":          "error invalid-value all.yml:1:",
		"etcd_extra_vars: {listen-client-http-urls: 'https://name:1'}": "error invalid-value all.yml:1:",
		"etcd_listen_metrics_urls: http://name:2381":                   "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_TLS_MIN_VERSION: 1.3}":                 "error invalid-value all.yml:1:",
		"etcd_extra_vars: {logger: capnslog}":                          "error invalid-value all.yml:1:",
		"etcd_tls_cipher_suites: [ECDHE-RSA-AES128-GCM-SHA256]": "" +
			"error invalid-value all.yml:1: etcd_tls_cipher_suites must be names of cipher suites",
		"-- group_vars/all/x.vault.yml --\netcd_extra_vars: {max-wals: abc}": "" +
			"error invalid-value x.vault.yml:1: max-wals in etcd_extra_vars must be",

		"etcd_extra_vars: {ETCD_MAX_TXN_OP: 1}": "" +
			"warning unknown-flag all.yml:1: ETCD_MAX_TXN_OP in etcd_extra_vars is not a flag of etcd 3.6, so it has no effect",
		asKubeadm + "etcd_extra_vars: {max-txn-op: 1}":                         "error unknown-flag all.yml:2:",
		asKubeadm + "etcd_version: 3.5.33\netcd_extra_vars: {max-learners: 2}": "error unknown-flag all.yml:3:",

		"etcd_extra_vars: {ETCD_PRE_VOTE: yes, max-txn-ops: '0x80', GOGC: off, log-level: ''}": "",
		"etcd_extra_vars: {cors: '*', feature-gates: 'CompactHashCheck=true,'}":                "",
		"etcd_tls_cipher_suites: [TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305]":                       "",
		"kube_version: 1.30.3\netcd_version: 3.4.45\netcd_extra_vars: {logger: capnslog}":      "",
		asKubeadm + "etcd_extra_vars: {ETCD_UNSUPPORTED_ARCH: arm, enable-v2: dropped}":        "",
	})
}

func TestSettingsThatConflict(t *testing.T) {
	expect(t, map[string]string{
		"etcd_tls_cipher_suites: [TLS_AES_128_GCM_SHA256]\netcd_extra_vars: {ETCD_TLS_MIN_VERSION: TLS1.3}": "" +
			"error invalid-value all.yml:1: etcd_tls_cipher_suites must not be set while ETCD_TLS_MIN_VERSION in etcd_extra_vars is TLS1.3",
		"etcd_extra_vars: {tls-min-version: TLS1.3, tls-max-version: TLS1.2}": "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_HEARTBEAT_INTERVAL: 0}":                       "error invalid-value all.yml:1:",
		"etcd_extra_vars: {ETCD_ELECTION_TIMEOUT: 1000}": "" +
			"error election-timeout all.yml:1: ETCD_ELECTION_TIMEOUT in etcd_extra_vars must be at least five times",
		"etcd_extra_vars: {heartbeat-interval: 1001}":                               "error election-timeout all.yml:1:",
		"etcd_extra_vars: {election-timeout: 50001}":                                "error election-timeout all.yml:1:",
		"etcd_extra_vars: {feature-gates: LeaseCheckpointPersist=true}":             "error invalid-value all.yml:1:",
		"etcd_extra_vars: {discovery-srv: example.com}":                             "error invalid-value all.yml:1:",
		"etcd_extra_vars: {client-cert-file: /a}":                                   "error invalid-value all.yml:1:",
		"etcd_extra_vars: {peer-cert-allowed-cn: a, peer-cert-allowed-hostname: b}": "error invalid-value all.yml:1:",

		"etcd_extra_vars: {tls-min-version: TLS1.3}":                             "",
		"etcd_election_timeout: 500\netcd_extra_vars: {heartbeat-interval: 100}": "",
	})
}
