package settings

import "strings"

// setting is one of Ansible's settings with the places that can set it.
// Where a place has several spellings, the last one wins, as in Ansible.
type setting struct {
	name string // its flag, if it has one
	vars string // inventory variables, separated by spaces
	env  string
	ini  string // section.key in ansible.cfg
	path bool   // in ansible.cfg it is relative to that file
}

const (
	inventorySources = "inventory"
	extraVars        = "extra-vars"
	limit            = "limit"
	forks            = "forks"
	ignoreExtensions = "ignore-extensions"
	ignorePatterns   = "ignore-patterns"
	hashBehaviour    = "hash-behaviour"
	precedence       = "precedence"

	connection      = "connection"
	address         = "address"
	port            = "port"
	remoteUser      = "user"
	timeout         = "timeout"
	retries         = "retries"
	keyFile         = "private-key"
	keyText         = "private-key-text"
	keyPassphrase   = "private-key-passphrase"
	password        = "password"
	passwordFile    = "connection-password-file"
	askPassword     = "ask-pass"
	hostKeyChecking = "host-key-checking"
	sshArgs         = "ssh-args"
	sshCommonArgs   = "ssh-common-args"
	sshExtraArgs    = "ssh-extra-args"
	sshExecutable   = "ssh-executable"
	pkcs11Provider  = "pkcs11-provider"

	become             = "become"
	becomeMethod       = "become-method"
	becomeUser         = "become-user"
	becomeExe          = "become-exe"
	becomeFlags        = "become-flags"
	becomePassword     = "become-password"
	becomePasswordFile = "become-password-file"
	askBecomePassword  = "ask-become-pass"

	vaultIDs          = "vault-id"
	vaultFiles        = "vault-password-file"
	askVaultPassword  = "ask-vault-pass"
	vaultIdentityList = "vault-identity-list"
	vaultDefaultFile  = "vault-default-file"
	vaultDefaultID    = "vault-default-id"
)

func table() []setting {
	return append([]setting{
		{name: inventorySources, env: "ANSIBLE_INVENTORY", ini: "defaults.inventory", path: true},
		{name: limit},
		{name: forks, env: "ANSIBLE_FORKS", ini: "defaults.forks"},
		{name: ignoreExtensions, env: "ANSIBLE_INVENTORY_IGNORE", ini: "defaults.inventory_ignore_extensions inventory.ignore_extensions"},
		{name: ignorePatterns, env: "ANSIBLE_INVENTORY_IGNORE_REGEX", ini: "defaults.inventory_ignore_patterns inventory.ignore_patterns"},
		{name: hashBehaviour, env: "ANSIBLE_HASH_BEHAVIOUR", ini: "defaults.hash_behaviour"},
		{name: precedence, env: "ANSIBLE_PRECEDENCE", ini: "defaults.precedence"},

		{name: connection, vars: "ansible_connection", env: "ANSIBLE_TRANSPORT", ini: "defaults.transport"},
		{name: address, vars: "ansible_host ansible_ssh_host"},
		{name: port, vars: "ansible_port ansible_ssh_port", env: "ANSIBLE_REMOTE_PORT", ini: "defaults.remote_port"},
		{name: remoteUser, vars: "ansible_user ansible_ssh_user", env: "ANSIBLE_REMOTE_USER", ini: "defaults.remote_user"},
		{
			name: timeout, vars: "ansible_timeout ansible_ssh_timeout",
			env: "ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT",
			ini: "defaults.timeout ssh_connection.timeout",
		},
		{name: retries, vars: "ansible_ssh_retries", env: "ANSIBLE_SSH_RETRIES", ini: "connection.retries ssh_connection.retries"},
		{
			name: keyFile, vars: "ansible_private_key_file ansible_ssh_private_key_file",
			env: "ANSIBLE_PRIVATE_KEY_FILE",
			ini: "defaults.private_key_file", path: true,
		},
		{name: keyText, vars: "ansible_private_key ansible_ssh_private_key", env: "ANSIBLE_PRIVATE_KEY"},
		{
			name: keyPassphrase, vars: "ansible_private_key_passphrase ansible_ssh_private_key_passphrase",
			env: "ANSIBLE_PRIVATE_KEY_PASSPHRASE",
		},
		{name: password, vars: "ansible_password ansible_ssh_pass ansible_ssh_password"},
		{name: passwordFile, env: "ANSIBLE_CONNECTION_PASSWORD_FILE", ini: "defaults.connection_password_file", path: true},
		{name: askPassword, env: "ANSIBLE_ASK_PASS", ini: "defaults.ask_pass"},
		{
			name: hostKeyChecking, vars: "ansible_host_key_checking ansible_ssh_host_key_checking",
			env: "ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING",
			ini: "defaults.host_key_checking ssh_connection.host_key_checking",
		},
		{name: sshArgs, vars: "ansible_ssh_args", env: "ANSIBLE_SSH_ARGS", ini: "ssh_connection.ssh_args"},
		{name: sshCommonArgs, vars: "ansible_ssh_common_args", env: "ANSIBLE_SSH_COMMON_ARGS", ini: "ssh_connection.ssh_common_args"},
		{name: sshExtraArgs, vars: "ansible_ssh_extra_args", env: "ANSIBLE_SSH_EXTRA_ARGS", ini: "ssh_connection.ssh_extra_args"},
		{name: sshExecutable, vars: "ansible_ssh_executable", env: "ANSIBLE_SSH_EXECUTABLE", ini: "ssh_connection.ssh_executable"},
		{name: pkcs11Provider, vars: "ansible_ssh_pkcs11_provider", env: "ANSIBLE_PKCS11_PROVIDER", ini: "ssh_connection.pkcs11_provider"},

		// -b is always implied, and it overrides ANSIBLE_BECOME and ansible.cfg.
		{name: become, vars: "ansible_become"},
		{name: becomeMethod, vars: "ansible_become_method", env: "ANSIBLE_BECOME_METHOD", ini: "privilege_escalation.become_method"},
		{name: becomePasswordFile, env: "ANSIBLE_BECOME_PASSWORD_FILE", ini: "defaults.become_password_file", path: true},
		{name: askBecomePassword, env: "ANSIBLE_BECOME_ASK_PASS", ini: "privilege_escalation.become_ask_pass"},

		{name: askVaultPassword, env: "ANSIBLE_ASK_VAULT_PASS", ini: "defaults.ask_vault_pass"},
		{name: vaultIdentityList, env: "ANSIBLE_VAULT_IDENTITY_LIST", ini: "defaults.vault_identity_list"},
		{name: vaultDefaultFile, env: "ANSIBLE_VAULT_PASSWORD_FILE", ini: "defaults.vault_password_file", path: true},
		{name: vaultDefaultID, env: "ANSIBLE_VAULT_IDENTITY", ini: "defaults.vault_identity"},
	}, methodSettings("sudo", "su", "doas")...)
}

// methodSettings lists what each become method also spells its own way, such as ansible_sudo_pass.
func methodSettings(methods ...string) []setting {
	generic := []setting{
		{
			name: becomeUser, vars: "ansible_become_user ansible_{m}_user",
			env: "ANSIBLE_BECOME_USER ANSIBLE_{M}_USER",
			ini: "privilege_escalation.become_user {m}_become_plugin.user",
		},
		{
			name: becomeExe, vars: "ansible_become_exe ansible_{m}_exe",
			env: "ANSIBLE_BECOME_EXE ANSIBLE_{M}_EXE",
			ini: "privilege_escalation.become_exe {m}_become_plugin.executable",
		},
		{
			name: becomeFlags, vars: "ansible_become_flags ansible_{m}_flags",
			env: "ANSIBLE_BECOME_FLAGS ANSIBLE_{M}_FLAGS",
			ini: "privilege_escalation.become_flags {m}_become_plugin.flags",
		},
		{
			name: becomePassword, vars: "ansible_become_password ansible_become_pass ansible_{m}_pass",
			env: "ANSIBLE_BECOME_PASS ANSIBLE_{M}_PASS",
			ini: "{m}_become_plugin.password",
		},
	}
	var all []setting
	for _, method := range methods {
		spell := strings.NewReplacer("{m}", method, "{M}", strings.ToUpper(method)).Replace
		for _, s := range generic {
			all = append(all, setting{name: forMethod(s.name, method), vars: spell(s.vars), env: spell(s.env), ini: spell(s.ini)})
		}
	}
	return all
}

func forMethod(name, method string) string { return name + "/" + method }

func (s setting) flag() string {
	flag, _, _ := strings.Cut(s.name, "/")
	return flag
}
