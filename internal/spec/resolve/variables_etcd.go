package resolve

import "github.com/etcdspray/etcdspray/internal/spec"

var (
	systemdTypes = []spec.Type{spec.TypeHost, spec.TypeDocker}
	dockerOnly   = []spec.Type{spec.TypeDocker}
	kubeadmOnly  = []spec.Type{spec.TypeKubeadm}

	flagMap = textMapOf("a mapping of flags to values", `^(--)?[A-Za-z][A-Za-z0-9_-]*$`)
)

const emptyMapping = "{{ {} }}"

func deploymentVariables() []variable {
	return []variable{
		{
			name: "etcd_deployment_type", kind: oneOf("host", "docker", "kubeadm"), value: "host",
			doc: "How etcd runs: a binary under systemd, a container under systemd, or a static pod.",
		},
		{
			name: "etcd_version", kind: etcdRelease, derived: "by `kube_version`: 3.4.45 up to 1.21, 3.5.33 up to 1.34, then 3.6.14",
			doc: "The etcd release.",
		},
		{name: "etcd_data_dir", kind: directory, value: "/var/lib/etcd", doc: "Where a member keeps its data."},
		{
			name: "etcd_events_cluster_enabled", kind: boolean, value: false,
			doc: "Run a second cluster on the same hosts, for Kubernetes events.",
		},
		{
			name: "etcd_events_data_dir", kind: directory, value: "/var/lib/etcd-events",
			doc: "Where a member of the events cluster keeps its data.",
		},
		{
			name: "etcd_kubeadm_local_endpoint", kind: boolean, value: false, only: kubeadmOnly,
			doc: "Point each API server at its own host's member only, as kubeadm does.",
		},
		{
			name: "etcd_memory_limit", kind: memorySize, value: "{{ '512M' if ansible_memtotal_mb < 4096 else '0' }}", only: dockerOnly,
			doc: "The container's memory limit; 0 means none.",
		},
		{
			name: "etcd_cpu_limit", kind: matching("CPU shares such as 1024 or 300m", `^[0-9]+m?$`), only: dockerOnly,
			doc: "The container's CPU shares.",
		},
		{name: "etcd_blkio_weight", kind: blkioWeight, value: int64(1000), only: dockerOnly, doc: "The container's block I/O weight."},
		{
			name: "etcdspray_cluster_label", kind: word,
			doc: "A name that the hosts and their backups carry. Another cluster's inventory or backup is then refused.",
		},
		{name: "etcdspray_etcd_user", kind: word, doc: "A user with the role root, for a cluster with etcd's own authentication on."},
		{
			name: "etcdspray_etcd_password", kind: anyText,
			doc: "That user's password. If it is unset, a certificate with the user's name is signed in memory.",
		},
		{name: "bin_dir", kind: programDirectory, value: "/usr/local/bin", doc: "Where programs are installed."},
		{name: "docker_bin_dir", kind: programDirectory, value: "/usr/bin", doc: "Where the docker client is."},
	}
}

func addressVariables() []variable {
	urls := listOf(memberURL)
	return []variable{
		{name: "ipv4_stack", kind: boolean, value: true, doc: "Use IPv4. It is the primary family whenever it is on."},
		{name: "ipv6_stack", kind: boolean, value: false, doc: "Use IPv6."},
		{
			name: "ip", kind: ipAddress,
			doc: "The IPv4 address to bind. If it is unset, it is that of the default route, never `ansible_host`.",
		},
		{name: "ip6", kind: ip6Address, doc: "The same for IPv6."},
		{name: "access_ip", kind: ipAddress, doc: "The IPv4 address that other hosts connect to, if it is not `ip`."},
		{name: "access_ip6", kind: ip6Address, doc: "The same for IPv6."},
		{name: "etcd_address", kind: ipAddress, value: "{{ main_ip }}", doc: "The address that etcd listens on, in addition to 127.0.0.1."},
		{
			name: "etcd_access_address", kind: hostName, derived: "`main_access_ip`; with type kubeadm, `kube_apiserver_address`",
			doc: "The address or name in a member's URLs.",
		},
		{
			name: "etcd_client_url", kind: memberURL, derived: "`https://<etcd_access_address>:2379`",
			doc: "The URL that API servers use. It does not move the listener.",
		},
		{
			name: "etcd_peer_url", kind: memberURL, derived: "`https://<etcd_access_address>:2380`",
			doc: "The URL that other members use. It does not move the listener.",
		},
		{
			name: "etcd_additional_client_urls", kind: urls, value: list(),
			doc: "More client URLs to advertise. etcd also listens on those whose address the host has.",
		},
		{
			name: "etcd_additional_peer_urls", kind: urls, value: list(),
			doc: "More peer URLs to advertise. etcd also listens on those whose address the host has.",
		},
		{
			name: "etcd_member_name", kind: word, derived: "`etcd<N>` by position in the group, skipping names in use", only: systemdTypes,
			doc: "The member's name. With type kubeadm it is the node's name.",
		},
		{
			name: "etcd_events_access_address", kind: hostName, value: "{{ main_access_ip }}",
			doc: "As `etcd_access_address`, for the events cluster.",
		},
		{
			name: "etcd_events_client_url", kind: memberURL, derived: "`https://<etcd_events_access_address>:2383`",
			doc: "As `etcd_client_url`, for the events cluster.",
		},
		{
			name: "etcd_events_peer_url", kind: memberURL, derived: "`https://<etcd_events_access_address>:2382`",
			doc: "As `etcd_peer_url`, for the events cluster.",
		},
		{
			name: "etcd_events_additional_client_urls", kind: urls, value: list(),
			doc: "As `etcd_additional_client_urls`, for the events cluster.",
		},
		{
			name: "etcd_events_additional_peer_urls", kind: urls, value: list(),
			doc: "As `etcd_additional_peer_urls`, for the events cluster.",
		},
	}
}

func settingVariables() []variable {
	return []variable{
		{
			name: "etcd_heartbeat_interval", kind: integer(1, 10000), value: "250", flag: "heartbeat-interval",
			doc: "Milliseconds between the leader's heartbeats.",
		},
		{
			name: "etcd_election_timeout", kind: integer(5, 50000), value: "5000", flag: "election-timeout",
			doc: "Milliseconds without a heartbeat before an election.",
		},
		{
			name: "etcd_snapshot_count", kind: atLeast(1), value: "100000", flag: "snapshot-count",
			doc: "Transactions between Raft snapshots.",
		},
		{
			name: "etcd_compaction_retention", kind: retention, value: "8", flag: "auto-compaction-retention",
			doc: "How much history to keep; 0 keeps all.",
		},
		{
			name: "etcd_quota_backend_bytes", kind: atLeast(0), value: "2147483648", flag: "quota-backend-bytes",
			doc: "The database size in bytes at which writes stop.",
		},
		{
			name: "etcd_max_request_bytes", kind: atLeast(1), value: "1572864", flag: "max-request-bytes",
			doc: "The largest request, in bytes.",
		},
		{
			name: "etcd_max_snapshots", kind: atLeast(0), value: int64(5), flag: "max-snapshots",
			doc: "Raft snapshot files to keep; 0 keeps all.",
		},
		{name: "etcd_max_wals", kind: atLeast(0), value: int64(5), flag: "max-wals", doc: "Log files to keep; 0 keeps all."},
		{
			name: "etcd_log_level", kind: oneOf("debug", "info", "warn", "error", "panic", "fatal"), value: "info", flag: "log-level",
			doc: "How much etcd logs.",
		},
		{name: "etcd_metrics", kind: oneOf("basic", "extensive"), value: "basic", flag: "metrics", doc: "How detailed the metrics are."},
		{name: "etcd_metrics_port", kind: port, doc: "Serve the main cluster's metrics over plain HTTP on this port."},
		{
			name: "etcd_listen_metrics_urls", kind: listenURLs,
			doc: "Where to serve the main cluster's metrics. It overrides `etcd_metrics_port`.",
		},
		{
			name: "etcd_secure_client", kind: boolean, value: true, flag: "client-cert-auth",
			doc: "Require client certificates. TLS stays on either way.",
		},
		{name: "etcd_peer_client_auth", kind: boolean, value: true, flag: "peer-client-cert-auth", doc: "Require peer certificates."},
		{name: "etcd_tls_cipher_suites", kind: listOf(word), flag: "cipher-suites", doc: "The TLS 1.2 cipher suites to allow."},
		{
			name: "etcd_experimental_initial_corrupt_check", kind: boolean, value: true, flag: "experimental-initial-corrupt-check",
			doc: "Compare hashes with the peers before serving.",
		},
		{
			name: "etcd_experimental_watch_progress_notify_interval", kind: duration, value: "5s", flag: "watch-progress-notify-interval",
			doc: "How often an idle watch gets a progress notification.",
		},
		{
			name: "etcd_experimental_enable_distributed_tracing", kind: boolean, value: false, flag: "enable-distributed-tracing",
			doc: "Send OpenTelemetry traces (etcd 3.5 and later).",
		},
		{
			name: "etcd_experimental_distributed_tracing_address", kind: anyText, value: "localhost:4317",
			flag: "distributed-tracing-address",
			doc:  "The trace collector.",
		},
		{
			name: "etcd_experimental_distributed_tracing_sample_rate", kind: integer(0, 1000000), value: int64(100),
			flag: "distributed-tracing-sampling-rate",
			doc:  "Spans sampled per million.",
		},
		{
			name: "etcd_experimental_distributed_tracing_service_name", kind: anyText, value: "etcd",
			flag: "distributed-tracing-service-name",
			doc:  "The service name in traces.",
		},
		{
			name: "etcd_extra_vars", kind: flagMap, value: emptyMapping,
			doc: "Any other etcd setting, as `ETCD_FOO_BAR` or `foo-bar` in every type. Other upper-case keys, such as `GOGC`, " +
				"go to etcd's environment.",
		},
	}
}

func certificateVariables() []variable {
	return []variable{
		{
			name: "cert_management", kind: oneOf("script", "none"), value: "script",
			doc: "With `none`, you put the certificates on the hosts, under the usual names.",
		},
		{name: "certificates_key_size", kind: integer(2048, 8192), value: int64(2048), doc: "The size of new RSA keys, in bits."},
		{
			name: "certificates_duration", kind: integer(1, 100000), value: int64(36500),
			doc: "The days for which new etcd certificates are valid.",
		},
		{
			name: "etcd_config_dir", kind: directory, value: "/etc/ssl/etcd", only: systemdTypes,
			doc: "The parent of the certificate directory.",
		},
		{
			name: "etcd_cert_dir", kind: directory, value: "{{ etcd_config_dir }}/ssl", only: systemdTypes,
			doc: "Where certificates are. Type kubeadm uses `kube_cert_dir`.",
		},
		{
			name: "etcd_cert_alt_names", kind: listOf(altName),
			value: list("etcd.kube-system.svc.{{ dns_domain }}", "etcd.kube-system.svc", "etcd.kube-system", "etcd"),
			doc:   "More names for members' certificates.",
		},
		{name: "etcd_cert_alt_ips", kind: listOf(ipAddress), value: list(), doc: "More addresses for members' certificates."},
		{
			name: "etcd_owner", kind: word, value: "etcd",
			doc: "The system user that owns the certificates or, with type kubeadm, the data directory.",
		},
		{name: "etcd_cert_group", kind: word, value: "root", only: systemdTypes, doc: "The group of the certificates."},
		{
			name: "kube_etcd_cacert_file", kind: word, value: "ca.pem", only: systemdTypes,
			doc: "The CA file that an API server trusts, in `etcd_cert_dir`.",
		},
		{
			name: "kube_etcd_cert_file", kind: anyText, value: "node-{{ inventory_hostname }}.pem", only: systemdTypes,
			doc: "An API server's client certificate, in `etcd_cert_dir`.",
		},
		{
			name: "kube_etcd_key_file", kind: anyText, value: "node-{{ inventory_hostname }}-key.pem", only: systemdTypes,
			doc: "The key of that certificate.",
		},
	}
}

func backupVariables() []variable {
	return []variable{
		{
			name: "etcd_backup_prefix", kind: directory, value: "/var/backups",
			doc: "Where hosts keep scheduled snapshots, and those taken before an upgrade or a migration.",
		},
		{name: "etcd_backup_schedule", kind: cronSchedule, doc: "When each member takes a snapshot, in the host's time zone."},
		{
			name: "etcd_backup_retention_count", kind: atLeast(-1), value: int64(-1),
			doc: "Scheduled snapshots to keep on each host; -1 or 0 keeps all.",
		},
		{name: "etcd_backup_hook", kind: anyText, doc: "A shell command to run after each scheduled snapshot, with the file as `$1`."},
	}
}

func ignoredVariables() []variable {
	const (
		live     = "lists of members follow the running cluster"
		perHost  = "set etcd_access_address or the URL variables per host"
		computed = "computed"
		cached   = "downloads go through the controller's cache"
	)
	return []variable{
		{name: "main_ip", kind: ipAddress, derived: computed, ignored: "it is computed from ip and ip6"},
		{name: "main_access_ip", kind: ipAddress, derived: computed, ignored: "it is computed from access_ip and access_ip6"},
		{name: "main_ips", kind: listOf(ipAddress), derived: computed, ignored: "it is computed from ip and ip6"},
		{name: "main_access_ips", kind: listOf(ipAddress), derived: computed, ignored: "it is computed from access_ip and access_ip6"},
		{
			name: "etcd_hosts", kind: listOf(anyText), value: "{{ groups['etcd'] | default(groups['kube_control_plane']) }}",
			ignored: live, instead: perHost,
		},
		{
			name: "etcd_access_addresses", kind: anyText,
			value:   "{{ etcd_hosts | map('extract', hostvars, 'etcd_client_url') | join(',') }}",
			ignored: live, instead: perHost,
		},
		{
			name: "etcd_peer_addresses", kind: anyText,
			value: "{% for h in etcd_hosts %}{{ hostvars[h].etcd_member_name }}={{ hostvars[h].etcd_peer_url }}" +
				"{{ '' if loop.last else ',' }}{% endfor %}",
			ignored: live, instead: perHost,
		},
		{
			name: "etcd_events_access_addresses_list", kind: listOf(anyText),
			value:   "{{ etcd_hosts | map('extract', hostvars, 'etcd_events_client_url') | list }}",
			ignored: live, instead: perHost,
		},
		{
			name: "etcd_events_access_addresses", kind: anyText, value: "{{ etcd_events_access_addresses_list | join(',') }}",
			ignored: live, instead: perHost,
		},
		{
			name: "etcd_events_access_addresses_semicolon", kind: anyText, value: "{{ etcd_events_access_addresses_list | join(';') }}",
			ignored: live, instead: perHost,
		},
		{
			name: "etcd_events_peer_addresses", kind: anyText,
			value: "{% for h in etcd_hosts %}{{ hostvars[h].etcd_member_name }}-events={{ hostvars[h].etcd_events_peer_url }}" +
				"{{ '' if loop.last else ',' }}{% endfor %}",
			ignored: live, instead: perHost,
		},
		{
			name: "etcd_cluster_setup", kind: boolean, value: true,
			ignored: "the command line decides whether etcd is set up", instead: "use --skip-tags etcd to leave etcd alone",
		},
		{
			name: "etcd_events_cluster_setup", kind: boolean, value: "{{ etcd_events_cluster_enabled }}",
			ignored: "the events cluster is set up whenever it is enabled", instead: "use etcd_events_cluster_enabled",
		},
		{
			name: "etcd_metrics_addresses", kind: anyText,
			value: "{% for h in etcd_hosts %}https://{{ hostvars[h].main_access_ip | ipwrap }}:{{ etcd_metrics_port | default(2381) }}" +
				"{{ '' if loop.last else ',' }}{% endfor %}",
			ignored: "no Kubernetes objects are made for metrics",
		},
		{name: "etcd_metrics_service_labels", kind: mapping, ignored: "no Kubernetes objects are made for metrics"},
		{name: "etcd_node_cert_hosts", kind: listOf(anyText), ignored: "kube_network_plugin decides which workers get certificates"},
		{name: "etcd_retries", kind: atLeast(0), value: int64(4), ignored: "etcdspray uses timeouts, not retry counts"},
		{name: "etcd_script_dir", kind: directory, value: "{{ bin_dir }}/etcd-scripts", ignored: "certificates are made without scripts"},
		{name: "etcd_snapshot", kind: anyText, ignored: "apply never restores a snapshot", instead: "give the file to `etcdspray restore`"},
		{
			name: "force_etcd_cert_refresh", kind: boolean, value: true,
			ignored: "certificates are reissued when they are wrong", instead: "run `etcdspray certs renew` to renew them now",
		},
		{name: "retry_stagger", kind: atLeast(0), value: int64(5), ignored: "etcdspray uses timeouts, not retry counts"},
		{name: "deploy_container_engine", kind: boolean, ignored: "containerd is installed where a kubelet needs it and has none"},
		{name: "download_cache_dir", kind: anyText, value: "/tmp/kubespray_cache", ignored: cached},
		{name: "download_force_cache", kind: boolean, value: false, ignored: cached},
		{name: "download_localhost", kind: boolean, value: false, ignored: cached},
		{name: "download_run_once", kind: boolean, value: false, ignored: cached},
		{
			name: "skip_downloads", kind: boolean, value: false,
			ignored: "only what a host lacks is downloaded", instead: "use --artifacts to deploy from a bundle",
		},
		{name: "local_release_dir", kind: anyText, value: "/tmp/releases", ignored: cached},
	}
}
