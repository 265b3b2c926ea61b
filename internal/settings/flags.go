package settings

import "github.com/spf13/pflag"

// AddFlags adds the flags that choose an inventory and say how to log in, spelled as in Ansible.
func AddFlags(flags *pflag.FlagSet) {
	flags.StringArrayP(inventorySources, "i", nil, "the inventory's `source`: a file, folder, script or host list; repeatable")
	flags.StringArrayP(extraVars, "e", nil, "`variables` as key=value, JSON or @file; repeatable")
	flags.StringP(limit, "l", "", "change only the hosts that match this `pattern`")
	flags.IntP(forks, "f", defaultForks, "hosts to work on at once")

	flags.StringP(connection, "c", "", "ssh or local (default ssh)")
	flags.StringP(remoteUser, "u", "", "user to log in as")
	flags.IntP(timeout, "T", 0, "`seconds` to wait for a login (default 10)")
	flags.String(keyFile, "", "private key `file`")
	flags.BoolP(askPassword, "k", false, "ask for the SSH password")
	flags.String(passwordFile, "", "`file` or script that gives the SSH password")
	flags.String(sshCommonArgs, "", "ssh `arguments`, such as '-J bastion'")
	flags.String(sshExtraArgs, "", "more ssh `arguments`")

	flags.BoolP(become, "b", false, "become root after logging in (always implied)")
	flags.String(becomeMethod, "", "sudo, su or doas (default sudo)")
	flags.String(becomeUser, "", "user to become (default root)")
	flags.BoolP(askBecomePassword, "K", false, "ask for the sudo password")
	flags.String(becomePasswordFile, "", "`file` or script that gives the sudo password")

	flags.StringArray(vaultFiles, nil, "`file` or script that gives a vault password; repeatable")
	flags.StringArray(vaultIDs, nil, "vault password as `label@source`, where source is a file, a script or prompt; repeatable")
	flags.BoolP(askVaultPassword, "J", false, "ask for the vault password")

	for alias, name := range map[string]string{
		"inventory-file":     inventorySources,
		"key-file":           keyFile,
		"conn-pass-file":     passwordFile,
		"become-pass-file":   becomePasswordFile,
		"vault-pass-file":    vaultFiles,
		"ask-vault-password": askVaultPassword,
	} {
		flag := flags.Lookup(name)
		flags.AddFlag(&pflag.Flag{Name: alias, Value: aliasValue{flag.Value, flag}, NoOptDefVal: flag.NoOptDefVal, Hidden: true})
	}
}

// aliasValue sets another flag. A flag set's name normalizer would not survive cobra's merging of sets.
type aliasValue struct {
	pflag.Value
	flag *pflag.Flag
}

func (a aliasValue) Set(value string) error {
	a.flag.Changed = true
	return a.Value.Set(value)
}
