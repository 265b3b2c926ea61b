package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory"
)

// vaultSource is a label and a file, a script or the word prompt.
type vaultSource struct {
	label, place string
	origin       value
}

// vaultSources lists the sources in Ansible's order.
func (s *Settings) vaultSources() []vaultSource {
	var sources []vaultSource
	addIDs := func(origin value, ids []string) {
		for _, id := range ids {
			label, place, labelled := strings.Cut(id, "@")
			if !labelled {
				label, place = "", id
			}
			sources = append(sources, vaultSource{label, expandPath(place), origin})
		}
	}
	addIDs(s.values[vaultIdentityList], s.values[vaultIdentityList].list())
	addIDs(value{spelling: "--" + vaultIDs}, s.lists[vaultIDs])
	for _, file := range s.lists[vaultFiles] {
		sources = append(sources, vaultSource{place: expandPath(file), origin: value{spelling: "--" + vaultFiles}})
	}
	if v := s.values[vaultDefaultFile]; v.text != "" {
		sources = append(sources, vaultSource{place: v.path(), origin: v})
	}
	if s.asks(askVaultPassword) {
		sources = append(sources, vaultSource{place: "prompt", origin: s.values[askVaultPassword]})
	}
	return sources
}

// readVaultSecrets fails only if no source gives a password: few people hold all of a team's.
func (s *Settings) readVaultSecrets() ([]inventory.VaultSecret, error) {
	var secrets []inventory.VaultSecret
	var failures []error
	for _, source := range s.vaultSources() {
		id := cmp.Or(source.label, s.values[vaultDefaultID].text, "default")
		password, err := s.readVaultSecret(source, id)
		if errors.Is(err, context.Canceled) {
			return nil, err
		}
		if err != nil {
			failures = append(failures, source.origin.errorf("%w", err))
			continue
		}
		// Ansible takes a byte order mark for part of the password, so a vault may need either.
		for _, candidate := range slices.Compact([]string{password.raw, password.text}) {
			secrets = append(secrets, inventory.VaultSecret{ID: id, Password: []byte(candidate)})
		}
	}
	if len(secrets) == 0 {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		s.Warn(failure.Error())
	}
	return secrets, nil
}

func (s *Settings) readVaultSecret(source vaultSource, id string) (secret, error) {
	if source.place != "prompt" && source.place != "prompt_ask_vault_pass" {
		if name := strings.TrimSuffix(source.place, filepath.Ext(source.place)); strings.HasSuffix(name, "-client") {
			return readSecret(source.place, "--vault-id", id)
		}
		return readSecret(source.place)
	}
	question := "Vault password: "
	if source.label != "" {
		question = fmt.Sprintf("Vault password (%s): ", source.label)
	}
	answer, err := s.prompt(question)
	if err != nil {
		return secret{}, err
	}
	answer = strings.TrimSpace(answer)
	if answer == "" {
		return secret{}, errors.New("the password is empty; run the command again and type it")
	}
	return secret{text: answer, raw: answer}, nil
}
