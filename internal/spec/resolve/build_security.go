package resolve

import (
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

func (r reader) readEncryption(k *spec.Kubernetes) {
	flag := setting("encryption-provider-config", nil, "kube_encrypt_secret_data")
	if r.boolean("kube_encrypt_secret_data") {
		flag.Value = path.Join(r.text("kube_cert_dir"), spec.EncryptionFile)
		k.Encryption = &spec.Encryption{
			Algorithm: r.text("kube_encryption_algorithm"), Resources: r.list("kube_encryption_resources"), Token: r.encryptionToken(),
		}
	}
	k.APIServer.Flags = append(k.APIServer.Flags, flag)
}

// encryptionToken also finds the key that Kubespray has left on the controller, and writes none there.
func (r reader) encryptionToken() string {
	token, source := r.text("kube_encrypt_token"), "kube_encrypt_token"
	if token == "" {
		source = filepath.Join(r.text("credentials_dir"), "kube_encrypt_token.creds")
		content, _ := os.ReadFile(source)
		token = strings.TrimSpace(string(content))
	}
	r.secrets.add(token)
	if token != "" && len(token) != spec.EncryptionKeyLength {
		r.reportAtFirstSet("invalid-value",
			fmt.Sprintf("the key in %s has %d bytes; give it %d", source, len(token), spec.EncryptionKeyLength),
			"kube_encrypt_token", "kube_encrypt_secret_data")
	}
	return token
}

//go:embed audit-rules.yaml
var usualAuditRules string

func (r reader) readAudit(k *spec.Kubernetes) {
	const log, webhook = "kubernetes_audit", "kubernetes_audit_webhook"
	api := &k.APIServer
	if !r.boolean(log) && !r.boolean(webhook) {
		api.Flags = append(api.Flags, setting("audit-policy-file", nil, log, webhook))
		return
	}
	policyRules := read[[]any](r, "audit_policy_custom_rules")
	if len(policyRules) == 0 {
		_ = yaml.Unmarshal([]byte(usualAuditRules), &policyRules)
	}
	document := map[string]any{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": policyRules}
	policy := configFile(r.text("audit_policy_file"), document, "audit_policy_custom_rules")
	k.Files = append(k.Files, policy)
	api.Flags = append(api.Flags, setting("audit-policy-file", policy.Path, log, webhook, "audit_policy_file"))
	api.Volumes = append(api.Volumes, readOnlyVolume("audit-policy", path.Dir(policy.Path)))
	if file := r.text("audit_log_path"); r.boolean(log) && file != "-" {
		api.Volumes = append(api.Volumes, spec.Volume{
			Name: "audit-logs", HostPath: r.text("audit_log_hostpath"), MountPath: path.Dir(file), PathType: "DirectoryOrCreate",
			Variable: "audit_log_hostpath",
		})
	}
	if r.boolean(webhook) {
		config := r.auditWebhookConfig(k)
		k.Files = append(k.Files, config)
		showToAPIServer(k, "audit-webhook", config.Path, path.Dir(policy.Path))
	}
}

func (r reader) auditWebhookConfig(k *spec.Kubernetes) spec.ConfigFile {
	cluster := map[string]any{"server": r.text("audit_webhook_server_url")}
	if cluster["server"] == "" {
		r.cannotCreate(k, "kubernetes_audit_webhook", "kubernetes_audit_webhook is on, and names no server; set audit_webhook_server_url")
	}
	for key, value := range r.mapping("audit_webhook_server_extra_args").All() {
		cluster[fmt.Sprint(key)] = rules.Native(value)
	}
	file := configFile(r.text("audit_webhook_config_file"), map[string]any{
		"apiVersion": "v1", "kind": "Config", "current-context": "audit",
		"clusters": []anyMapping{{"name": "audit", "cluster": cluster}},
		"contexts": []anyMapping{{"name": "audit", "context": anyMapping{"cluster": "audit"}}},
	}, "audit_webhook_server_url", "audit_webhook_server_extra_args")
	file.Secret = true
	return file
}

// showToAPIServer mounts a file, unless it is in a directory that the API server sees anyway.
func showToAPIServer(k *spec.Kubernetes, name, file string, seen ...string) {
	for _, v := range k.APIServer.Volumes {
		seen = append(seen, v.MountPath)
	}
	if !slices.ContainsFunc(seen, func(dir string) bool { return strings.HasPrefix(file+"/", dir+"/") }) {
		k.APIServer.Volumes = append(k.APIServer.Volumes, readOnlyVolume(name, file))
	}
}

func (r reader) readOIDC(k *spec.Kubernetes) {
	if !r.boolean("kube_oidc_auth") {
		return
	}
	if r.text("kube_oidc_url") == "" || r.text("kube_oidc_client_id") == "" {
		r.cannotCreate(k, "kube_oidc_auth", "kube_oidc_auth is on, and names no issuer; set kube_oidc_url and kube_oidc_client_id")
	}
	file, certificate := r.text("kube_oidc_ca_file"), r.text("kube_oidc_ca_cert")
	switch {
	case file == "" && certificate != "":
		r.cannotCreate(k, "kube_oidc_ca_cert", "kube_oidc_ca_cert has no file to go to; set kube_oidc_ca_file")
	case certificate != "":
		k.Files = append(k.Files, spec.ConfigFile{Path: file, Content: []byte(certificate), Variables: []string{"kube_oidc_ca_cert"}})
	}
	if file != "" {
		showToAPIServer(k, "oidc-ca", file, r.text("kube_cert_dir"), "/etc/ssl/certs")
	}
}

func (r reader) readAdmission(k *spec.Kubernetes) {
	const enabled, configured = "kube_apiserver_enable_admission_plugins", "kube_apiserver_admission_control_config_file"
	plugins, dir := r.list(enabled), path.Join(r.text("kube_config_dir"), "admission-controls")
	hasConfig := r.boolean(configured)
	if slices.Contains(plugins, "EventRateLimit") && (!hasConfig || len(r.rateLimits()) == 0) {
		r.cannotCreate(k, enabled, "the API server does not start with EventRateLimit and no limits; "+
			"set "+configured+" and kube_apiserver_admission_event_rate_limits")
	}
	if r.boolean("kube_pod_security_use_default") && (!hasConfig || !slices.Contains(plugins, "PodSecurity")) {
		r.cannotCreate(k, "kube_pod_security_use_default", "kube_pod_security_use_default would have no effect; "+
			"set "+configured+", and add PodSecurity to "+enabled)
	}
	if !hasConfig {
		k.APIServer.Flags = append(k.APIServer.Flags, setting("admission-control-config-file", nil, configured))
		return
	}
	entries := []anyMapping{}
	for _, plugin := range plugins {
		if config := r.admissionConfig(plugin); config != nil {
			entries = append(entries, anyMapping{"name": plugin, "configuration": config})
		} else if plugin == "ImagePolicyWebhook" {
			entries = append(entries, anyMapping{"name": plugin, "path": path.Join(dir, "imagepolicywebhook.yaml")})
		}
	}
	var variables []string
	for _, v := range admissionVariables()[3:] {
		variables = append(variables, v.name)
	}
	document := map[string]any{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": entries}
	file := configFile(path.Join(dir, "admission-controls.yaml"), document, variables...)
	k.Files = append(k.Files, file)
	k.APIServer.Flags = append(k.APIServer.Flags, setting("admission-control-config-file", file.Path, configured))
	k.APIServer.Volumes = append(k.APIServer.Volumes, readOnlyVolume("admission-control-configs", dir))
}

func (r reader) rateLimits() []anyMapping {
	var limits []anyMapping
	for _, l := range read[[]rateLimitRecord](r, "kube_apiserver_admission_event_rate_limits") {
		limits = append(limits, anyMapping{"type": l.Type, "qps": l.QPS, "burst": l.Burst, "cacheSize": l.CacheSize})
	}
	return limits
}

// admissionConfig is nil for a plugin that has nothing to be told.
func (r reader) admissionConfig(plugin string) anyMapping {
	switch plugin {
	case "EventRateLimit":
		return anyMapping{"apiVersion": "eventratelimit.admission.k8s.io/v1alpha1", "kind": "Configuration", "limits": r.rateLimits()}
	case "PodNodeSelector":
		selector := r.text("kube_apiserver_admission_plugins_podnodeselector_default_node_selector")
		return anyMapping{"podNodeSelectorPluginConfig": anyMapping{"clusterDefaultNodeSelector": selector}}
	case "ResourceQuota":
		limited := read[[]anyMapping](r, "kube_resource_quota_limited_resources")
		return anyMapping{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "ResourceQuotaConfiguration", "limitedResources": limited}
	case "PodSecurity":
		return r.podSecurityConfig()
	}
	return nil
}

var podSecurityModes = []string{"enforce", "audit", "warn"}

func (r reader) podSecurityConfig() anyMapping {
	if !r.boolean("kube_pod_security_use_default") {
		return nil
	}
	defaults := map[string]string{}
	for _, mode := range podSecurityModes {
		defaults[mode] = r.text("kube_pod_security_default_" + mode)
		defaults[mode+"-version"] = r.text("kube_pod_security_default_" + mode + "_version")
	}
	return anyMapping{
		"apiVersion": "pod-security.admission.config.k8s.io/v1", "kind": "PodSecurityConfiguration", "defaults": defaults,
		"exemptions": map[string][]string{
			"usernames":      r.list("kube_pod_security_exemptions_usernames"),
			"runtimeClasses": r.list("kube_pod_security_exemptions_runtime_class_names"),
			"namespaces":     r.list("kube_pod_security_exemptions_namespaces"),
		},
	}
}
