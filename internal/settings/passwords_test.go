package settings

import (
	"os"
	"strings"
	"testing"
)

const bom = "\ufeff"

func vaultSecrets(t *testing.T, s *Settings) []string {
	t.Helper()
	secrets, err := s.InventoryOptions().VaultSecrets()
	if err != nil {
		t.Fatal(err)
	}
	var described []string
	for _, secret := range secrets {
		described = append(described, secret.ID+"="+string(secret.Password))
	}
	return described
}

func TestVaultSecrets(t *testing.T) {
	enter(t, files{
		"ansible.cfg":       "[defaults]\nvault_password_file = ~/pass\nvault_identity_list = dev@dev.txt, prod@absent",
		"~/pass":            " home \n",
		"dev.txt":           bom + "dev\r\n",
		"script":            "#!/bin/sh\necho \" $# \"",
		"keyring-client.py": "#!/bin/sh\necho \"$@\"",
	})
	s := load(t, "--vault-id", "a@keyring-client.py", "--vault-id", "b@prompt", "--vault-password-file", "script", "-J")
	var warnings []string
	s.Warn = func(message string) { warnings = append(warnings, message) }
	questions := answer(s, "first", "second")
	for range 2 {
		equal(t, vaultSecrets(t, s), []string{
			"dev=" + bom + "dev", "dev=dev", "a=--vault-id a", "b=first", "default= 0 ", "default=home", "default=second",
		})
	}
	equal(t, *questions, []string{"Vault password (b): ", "Vault password: "})
	equal(t, warnings, []string{"ansible.cfg:3: vault_identity_list: open absent: no such file or directory"})
}

func TestBadVaultPasswordFile(t *testing.T) {
	enter(t, files{"empty": "\n", "fails": "#!/bin/sh\necho hunter2; exit 1", "crlf": "#!/bin/sh\r\n"})
	if err := os.WriteFile("marked", []byte("hunter2"), 0o700); err != nil {
		t.Fatal(err)
	}
	equal(t, vaultSecrets(t, load(t)), nil)
	for file, want := range map[string]string{
		"absent": "no such file", "empty": "empty password", "fails": "failed", "crlf": "#! line",
		"marked": "chmod -x",
	} {
		_, err := load(t, "--vault-password-file", file).InventoryOptions().VaultSecrets()
		if wantInputError(t, err, want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password shows in %v", err)
		}
	}
}

func TestPasswordFilesAsEditorsSaveThem(t *testing.T) {
	for _, saved := range []string{"é", "é\r\n", bom + " é\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		enter(t, files{"pass": saved})
		got, err := readSecret("pass")
		equal(t, []any{got.text, err}, []any{"é", nil})
	}
	enter(t, files{"pass": "caf\xe9\n"})
	got, err := readSecret("pass")
	equal(t, []any{got.raw, err}, []any{"caf\xe9", nil})
	wantInputError(t, got.notText, "pass:1: this line is not valid UTF-8; save the file as UTF-8")
}

func TestReadLineLeavesTheRest(t *testing.T) {
	input := strings.NewReader("first\r\nsecond")
	for _, want := range []string{"first", "second", ""} {
		got, err := readLine(input)
		equal(t, []any{got, err != nil}, []any{want, want == ""})
	}
}
