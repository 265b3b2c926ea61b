package workflow

import (
	"bytes"
	"context"
	"errors"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// checkEncryption refuses to create API servers that could not read the Secrets which they will find.
func (v *view) checkEncryption(ctx context.Context, keys backup.Keys, isEncrypted func() (bool, error)) error {
	k := v.want.Kubernetes
	isOn := k.APIServer.Flags.Flags()["encryption-provider-config"] != ""
	if isOn {
		onHost, err := v.controlPlane.HasEncryptionKey(ctx, v.want)
		// Without kube_encrypt_secret_data, the flag names a file that the user looks after.
		if err != nil || onHost || keys.Kubernetes[spec.EncryptionFile] != "" || k.Encryption == nil || k.Encryption.Token != "" {
			return err
		}
	}
	encrypted, err := isEncrypted()
	switch {
	case !encrypted:
		return err
	case !isOn:
		return errors.New("the cluster has encrypted Secrets, which a new control plane could not read; set kube_encrypt_secret_data: true")
	}
	return errors.New("the cluster has encrypted Secrets, and their key is not at hand; " +
		"restore a backup that has its .keys file beside it, set kube_encrypt_token to the key, " +
		"or leave the control plane out with --tags etcd")
}

// checkStoredSecrets is for an etcd that has outlived its control plane.
func (v *view) checkStoredSecrets(ctx context.Context) error {
	return v.checkEncryption(ctx, backup.Keys{}, func() (bool, error) {
		secret, err := v.etcd.First(ctx, "/registry/secrets/")
		return bytes.HasPrefix(secret, []byte(backup.EncryptedPrefix)), err
	})
}
