// Package settings gathers the tool's own settings from flags, ANSIBLE_* and ansible.cfg,
// and joins them with a host's ansible_* variables into the way to reach that host.
package settings

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/inventory"
)

const (
	defaultForks = 50
	maxForks     = 10_000
	maxTimeout   = 24 * 60 * 60
)

// Settings holds what flags, the environment and ansible.cfg say, in that order of precedence.
// It is safe for concurrent use once its fields are set.
type Settings struct {
	Limit    string
	Forks    int
	Timeout  time.Duration
	Warnings []string // from Load

	// Ask puts a question to the user; echo is false for secrets. It is nil without a terminal.
	// Wrap it to keep a live display out of its way.
	Ask func(ctx context.Context, question string, echo bool) (string, error)
	// Warn hears of later problems that do not stop the run. By default it writes to stderr.
	Warn func(message string)

	values    map[string]value
	variables map[string][]string // each setting's spellings in an inventory, strongest first
	lists     map[string][]string // the repeatable flags

	vaultSecrets             func() ([]inventory.VaultSecret, error)
	password, becomePassword func() (string, error)
	prompting                sync.Mutex
}

// Load reads the settings. The flags must come from AddFlags. It asks nothing and runs nothing:
// passwords are fetched when first needed. A bad setting gives an *inventory.Error.
func Load(flags *pflag.FlagSet) (*Settings, error) {
	s := &Settings{
		Ask:       terminalPrompt(),
		Warn:      func(message string) { fmt.Fprintln(os.Stderr, "warning:", message) },
		values:    map[string]value{},
		variables: map[string][]string{},
		lists:     map[string][]string{},
	}
	s.vaultSecrets = sync.OnceValues(s.readVaultSecrets)
	s.password = sync.OnceValues(s.readPassword)
	s.becomePassword = sync.OnceValues(s.readBecomePassword)
	for _, name := range []string{inventorySources, extraVars, vaultIDs, vaultFiles} {
		flag := flags.Lookup(name)
		if flag == nil {
			return nil, fmt.Errorf("settings: the flag --%s was never added", name)
		}
		s.lists[name] = flag.Value.(pflag.SliceValue).GetSlice()
	}
	entries, err := s.readCfg()
	if err != nil {
		return nil, err
	}
	if err := s.merge(flags, entries); err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Settings) readCfg() (map[string]cfgEntry, error) {
	var path string
	if path, s.Warnings = findCfg(); path == "" {
		return nil, nil
	}
	data, err := readSmallFile(path)
	if err != nil {
		return nil, &inventory.Error{Pos: inventory.Position{File: path}, Err: err}
	}
	return parseCfg(path, data)
}

// merge has viper pick each setting's value, and notes its origin for errors.
func (s *Settings) merge(flags *pflag.FlagSet, entries map[string]cfgEntry) error {
	v := viper.New()
	v.AllowEmptyEnv(true)
	for _, setting := range table() {
		var winner value
		var errs []error
		if entry, ok := setting.fromCfg(entries); ok {
			errs = append(errs, v.MergeConfigMap(map[string]any{setting.name: entry.text}))
			winner = value{spelling: entry.key, pos: entry.pos}
			if setting.path {
				winner.base = filepath.Dir(entry.pos.File)
			}
		}
		env := strongestFirst(setting.env)
		if i := slices.IndexFunc(env, isInEnvironment); i >= 0 {
			errs = append(errs, v.BindEnv(setting.name, env[i]))
			winner = value{spelling: env[i]}
		}
		if flag := flags.Lookup(setting.flag()); flag != nil && flag.Changed {
			errs = append(errs, v.BindPFlag(setting.name, flag))
			winner = value{spelling: "--" + flag.Name}
		}
		if err := errors.Join(errs...); err != nil {
			return err
		}
		winner.text = v.GetString(setting.name)
		s.values[setting.name], s.variables[setting.name] = winner, strongestFirst(setting.vars)
	}
	return nil
}

func strongestFirst(spellings string) []string {
	names := strings.Fields(spellings)
	slices.Reverse(names)
	return names
}

func isInEnvironment(name string) bool {
	_, set := os.LookupEnv(name)
	return set
}

// check fills the exported fields, and refuses what would silently change the meaning of an inventory.
func (s *Settings) check() (err error) {
	if v := s.values[hashBehaviour]; v.text != "" && v.text != "replace" {
		return v.errorf("%v is not supported: a dictionary always replaces a weaker one; "+
			"join them with the combine filter, then set ANSIBLE_HASH_BEHAVIOUR=replace", v)
	}
	const usualOrder = "all_inventory groups_inventory all_plugins_inventory all_plugins_play groups_plugins_inventory groups_plugins_play"
	if v := s.values[precedence]; v.text != "" && strings.Join(v.list(), " ") != usualOrder {
		return v.errorf("only Ansible's default order of variables is supported; remove this setting")
	}
	for _, name := range []string{askPassword, askBecomePassword, askVaultPassword} {
		if _, err := s.values[name].boolean(false); err != nil {
			return err
		}
	}
	s.Limit = s.values[limit].text
	if s.Forks, err = s.values[forks].number(defaultForks, 1, maxForks); err != nil {
		return err
	}
	seconds, err := s.values[timeout].number(int(remote.DefaultTimeout.Seconds()), 1, maxTimeout)
	s.Timeout = time.Duration(seconds) * time.Second
	return err
}

// InventoryOptions says which inventory to load. It does not allow side effects; a command that may have them says so.
func (s *Settings) InventoryOptions() inventory.Options {
	return inventory.Options{
		Sources:          s.sources(),
		ExtraVars:        slices.Clone(s.lists[extraVars]),
		VaultSecrets:     s.vaultSecrets,
		IgnoreExtensions: s.values[ignoreExtensions].list(),
		IgnorePatterns:   s.values[ignorePatterns].list(),
	}
}

func (s *Settings) sources() []string {
	if given := s.lists[inventorySources]; len(given) > 0 {
		return slices.Clone(given)
	}
	configured := s.values[inventorySources]
	var sources []string
	for _, path := range configured.list() {
		sources = append(sources, configured.resolve(path))
	}
	if fallback := filepath.Join(systemFolder, "hosts"); sources == nil && exists(fallback) {
		return []string{fallback}
	}
	return sources
}

// Dialer returns a new Dialer, which the caller closes.
func (s *Settings) Dialer() *remote.Dialer {
	d := remote.NewDialer()
	d.Ask, d.Warn = s.Ask, s.Warn
	return d
}
