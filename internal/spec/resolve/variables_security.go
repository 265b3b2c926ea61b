package resolve

import (
	"slices"
)

func securityVariables() []variable {
	return slices.Concat([]variable{
		{name: "kube_encrypt_secret_data", kind: boolean, value: false, doc: "Encrypt Secrets in etcd."},
		{name: "kube_encryption_algorithm", kind: oneOf("secretbox", "aescbc", "aesgcm"), value: "secretbox", doc: "With what."},
		{name: "kube_encryption_resources", kind: listOf(anyText), value: list("secrets"), doc: "Which resources."},
		{
			name: "kube_encrypt_token", kind: anyText,
			doc: "The key of a new cluster, of 32 characters. If it is unset, kube_encrypt_token.creds in `credentials_dir` " +
				"is used if it is there, and else a random key.",
		},
		{name: "authorization_modes", kind: listOf(word), value: list("Node", "RBAC"), sets: to(apiServer, "authorization-mode")},
		{name: "kube_apiserver_service_account_lookup", kind: boolean, value: true, sets: to(apiServer, "service-account-lookup")},
		{
			name: "tls_min_version", kind: oneOf("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"),
			sets: append(toControlPlane("tls-min-version"), target{kubelet, "tlsMinVersion"}),
		},
		{
			name: "tls_cipher_suites", kind: listOf(matching("a name such as TLS_AES_128_GCM_SHA256", `^TLS_\w+$`)),
			sets: append(toControlPlane("tls-cipher-suites"), target{kubelet, "tlsCipherSuites"}),
		},
	}, auditVariables(), oidcVariables(), admissionVariables())
}

func auditVariables() []variable {
	const log, webhook = "kubernetes_audit", "kubernetes_audit_webhook"
	return []variable{
		{name: log, kind: boolean, value: false, doc: "Write an audit log."},
		{
			name: "audit_log_path",
			kind: matching("an absolute path, or -", `^(-|/[^:]+)$`), value: "/var/log/audit/kube-apiserver-audit.log",
			sets: to(apiServer, "audit-log-path"), when: log,
		},
		{name: "audit_log_maxage", kind: atLeast(0), value: int64(30), sets: to(apiServer, "audit-log-maxage"), when: log},
		{name: "audit_log_maxbackups", kind: atLeast(0), value: int64(10), sets: to(apiServer, "audit-log-maxbackup"), when: log},
		{name: "audit_log_maxsize", kind: atLeast(0), value: int64(100), sets: to(apiServer, "audit-log-maxsize"), when: log},
		{name: "audit_log_hostpath", kind: directory, value: "/var/log/kubernetes/audit", doc: "Where the log is on the host."},
		{
			name: "audit_policy_file", kind: directory, value: "{{ kube_config_dir }}/audit-policy/apiserver-audit-policy.yaml",
			doc: "Where the policy is written.",
		},
		{name: "audit_policy_custom_rules", kind: yamlList, doc: "The policy's rules, in the place of the usual ones."},
		{name: webhook, kind: boolean, value: false, doc: "Send audit events to a server."},
		{name: "audit_webhook_server_url", kind: webURL, doc: "That server."},
		{name: "audit_webhook_server_extra_args", kind: mapping, value: emptyMapping, doc: "More fields for its kubeconfig's cluster."},
		{
			name: "audit_webhook_config_file",
			kind: directory, value: "{{ kube_config_dir }}/audit-policy/apiserver-audit-webhook-config.yaml",
			sets: to(apiServer, "audit-webhook-config-file"), when: webhook,
		},
		{
			name: "audit_webhook_mode", kind: oneOf("batch", "blocking", "blocking-strict"), value: "batch",
			sets: to(apiServer, "audit-webhook-mode"), when: webhook,
		},
		{
			name: "audit_webhook_batch_max_size", kind: atLeast(1), value: int64(100),
			sets: to(apiServer, "audit-webhook-batch-max-size"), when: webhook,
		},
		{name: "audit_webhook_batch_max_wait", kind: interval, value: "1s",
			sets: to(apiServer, "audit-webhook-batch-max-wait"), when: webhook},
	}
}

func oidcVariables() []variable {
	row := func(suffix string, k kind, flag string) variable {
		return variable{name: "kube_oidc_" + suffix, kind: k, sets: to(apiServer, flag), when: "kube_oidc_auth"}
	}
	return []variable{
		{name: "kube_oidc_auth", kind: boolean, value: false, doc: "Accept OpenID Connect tokens."},
		row("url", matching("an https URL", `^https://\S+$`), "oidc-issuer-url"),
		row("client_id", anyText, "oidc-client-id"),
		row("ca_file", directory, "oidc-ca-file"),
		{name: "kube_oidc_ca_cert", kind: base64PEM, doc: "What to write into `kube_oidc_ca_file`."},
		row("username_claim", anyText, "oidc-username-claim"),
		row("username_prefix", anyText, "oidc-username-prefix"),
		row("groups_claim", anyText, "oidc-groups-claim"),
		row("groups_prefix", anyText, "oidc-groups-prefix"),
	}
}

func admissionVariables() []variable {
	level, version := oneOf("privileged", "baseline", "restricted"), matching("latest, or a version such as v1.34", `^(latest|v1\.[0-9]+)$`)
	const minor = "v{{ (kube_version | string).lstrip('v').split('.')[:2] | join('.') }}"
	return []variable{
		{name: "kube_apiserver_enable_admission_plugins", kind: listOf(word), value: list(),
			sets: to(apiServer, "enable-admission-plugins")},
		{name: "kube_apiserver_disable_admission_plugins", kind: listOf(word), value: list(),
			sets: to(apiServer, "disable-admission-plugins")},
		{
			name: "kube_apiserver_admission_control_config_file", kind: boolean, value: false,
			doc: "Configure the enabled plugins with the variables below.",
		},
		{name: "kube_apiserver_admission_event_rate_limits", kind: rateLimits, value: emptyMapping, doc: "For EventRateLimit."},
		{name: "kube_apiserver_admission_plugins_podnodeselector_default_node_selector", kind: anyText, doc: "For PodNodeSelector."},
		{name: "kube_resource_quota_limited_resources", kind: mappings, value: list(), doc: "For ResourceQuota."},
		{name: "kube_pod_security_use_default", kind: boolean, value: false, doc: "Give PodSecurity the defaults below."},
		{name: "kube_pod_security_default_enforce", kind: level, value: "baseline", doc: "What a pod must meet."},
		{name: "kube_pod_security_default_enforce_version", kind: version, value: minor, doc: "As of which release."},
		{name: "kube_pod_security_default_audit", kind: level, value: "restricted", doc: "What the audit log notes."},
		{name: "kube_pod_security_default_audit_version", kind: version, value: minor, doc: "As of which release."},
		{name: "kube_pod_security_default_warn", kind: level, value: "restricted", doc: "What the user is warned of."},
		{name: "kube_pod_security_default_warn_version", kind: version, value: minor, doc: "As of which release."},
		{name: "kube_pod_security_exemptions_usernames", kind: listOf(anyText), value: list(), doc: "Users who are exempt."},
		{name: "kube_pod_security_exemptions_runtime_class_names", kind: listOf(anyText), value: list(), doc: "Runtime classes that are."},
		{name: "kube_pod_security_exemptions_namespaces", kind: listOf(anyText), value: list("kube-system"), doc: "Namespaces that are."},
	}
}
