package inventory

import (
	"sync"
)

// Options say what to load.
type Options struct {
	Sources   []string // as -i: files, folders, scripts and lists such as "a,b,"
	ExtraVars []string // as -e: "k=v", JSON, YAML or "@file"

	// VaultSecrets is called at most once, and only when something must be decrypted.
	VaultSecrets func() ([]VaultSecret, error)
	// AllowSideEffects permits lookups that run a command or write a file.
	// Inventory scripts run regardless, since they are the inventory.
	AllowSideEffects bool

	// IgnoreExtensions are the endings of names to skip in a folder of sources.
	// nil means those of ansible-core 2.19, which reads .ini files.
	IgnoreExtensions []string
	// IgnorePatterns are regular expressions for more names to skip. nil means
	// the folders that Kubespray writes there: artifacts and credentials.
	IgnorePatterns []string

	// ReadFile reads sources and files of variables; nil means the disk. Folders
	// are always listed from the disk.
	ReadFile func(path string) ([]byte, error)
}

// A VaultSecret is a vault password and the id it was given under, if any.
type VaultSecret struct {
	ID       string
	Password []byte
}

// Load reads an inventory as Ansible sees it. Its errors are of type *Error.
func Load(options Options) (*Inventory, error) {
	ignored, err := ignoreRule(options)
	if err != nil {
		return nil, err
	}
	inv := &Inventory{graph: newGraph(), reader: newReader(options), extra: &varSet{}}
	l := &loader{Inventory: inv, ignored: ignored}
	for _, name := range options.Sources {
		if err := l.loadSource(name); err != nil {
			return nil, err
		}
	}
	l.warnOfHostsNamedLikeGroups()
	l.explainNoHosts()
	if err := l.findVarsFiles(); err != nil {
		return nil, err
	}
	for _, arg := range options.ExtraVars {
		if err := l.loadExtra(arg); err != nil {
			return nil, err
		}
	}
	if err := inv.finish(); err != nil {
		return nil, err
	}
	if inv.err != nil {
		return nil, inv.err
	}
	inv.kubespray = sync.OnceValue(inv.deriveKubespray)
	return inv, nil
}

// finish derives all that follows from the graph. It fails only if the graph is
// invalid; trouble with a file of variables is left in inv.err.
func (inv *Inventory) finish() error {
	if err := inv.reconcile(); err != nil {
		return err
	}
	inv.err = inv.openVarsFiles()
	inv.indexMembers()
	inv.stackLayers()
	return nil
}
