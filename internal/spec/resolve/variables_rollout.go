package resolve

func rolloutVariables() []variable {
	batch := matching("a number of hosts, or a percentage", `^[0-9]+%?$`)
	return []variable{
		{name: "serial", kind: oneOrListOf(batch), value: "20%", doc: "How many workers change at a time. A list's last item repeats."},
		{name: "drain_nodes", kind: boolean, value: true, doc: "If false, a node is only cordoned for its upgrade."},
		{name: "drain_pod_selector", kind: anyText, doc: "Evict only the pods with these labels."},
		{name: "drain_grace_period", kind: atLeast(-1), value: int64(300), doc: "The seconds that a pod has to stop, or -1 for its own."},
		{name: "drain_timeout", kind: interval, value: "360s", doc: "How long one attempt may take, or 0 for no limit."},
		{name: "drain_retries", kind: atLeast(0), value: int64(3), doc: "How often a drain is tried again."},
		{name: "drain_retry_delay_seconds", kind: atLeast(0), value: int64(10), doc: "The pause before that."},
		{
			name: "drain_fallback_enabled", kind: boolean, value: false,
			doc: "After the last attempt, delete the pods, whatever their disruption budgets say.",
		},
		{name: "drain_fallback_grace_period", kind: atLeast(-1), value: int64(300), doc: "As above, for the fallback."},
		{name: "drain_fallback_timeout", kind: interval, value: "360s", doc: "The same."},
		{name: "drain_fallback_retries", kind: atLeast(0), value: int64(0), doc: "The same."},
		{name: "drain_fallback_retry_delay_seconds", kind: atLeast(0), value: int64(10), doc: "The same."},
		{name: "upgrade_node_always_cordon", kind: boolean, value: false, doc: "Also drain a node that you have cordoned."},
		{name: "upgrade_node_fail_if_drain_fails", kind: boolean, value: true, doc: "If false, the node is upgraded all the same."},
		{name: "upgrade_node_uncordon_after_drain_failure", kind: boolean, value: true, doc: "If false, it stays cordoned."},
		{name: "allow_ungraceful_removal", kind: boolean, value: false, doc: "Remove a node although its drain has failed."},
		{name: "kubeadm_upgrade_auto_cert_renewal", kind: boolean, value: true, doc: "Renew certificates in an upgrade."},
		{name: "auto_renew_certificates", kind: boolean, value: false, doc: "Let each control plane renew its certificates by a timer."},
		{
			name: "auto_renew_certificates_systemd_calendar", kind: matching("a systemd calendar event", `^[\w*][\w*~,.:/+ -]*$`),
			value: "Mon *-*-1,2,3,4,5,6,7 03:00:00", doc: "When. Each control plane waits ten minutes longer than the one before it.",
		},
	}
}

// oneOrListOf gives a list for a single item too.
func oneOrListOf(item kind) kind {
	k := listOf(item)
	k.label = item.label + ", or a list of those"
	k.schema.Type = append(k.schema.Type, item.schema.Type...)
	parseList := k.parse
	k.parse = func(data any) (any, error) {
		if _, isScalar := scalar(data); isScalar {
			data = list(data)
		}
		return parseList(data)
	}
	return k
}
