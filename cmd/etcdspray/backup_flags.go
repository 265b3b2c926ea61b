package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/text"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

// storeFlags say how to reach a bucket.
type storeFlags struct{ backup.S3Options }

func (f *storeFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Endpoint, "s3-endpoint", "", "the S3 server's `URL` (default AWS_ENDPOINT_URL, or else Amazon's)")
	cmd.Flags().BoolVar(&f.InstanceRole, "s3-instance-role", false, "log in to S3 with this machine's role, from its metadata service")
}

func (f *storeFlags) storeOf(name string) (backup.Store, error) {
	store, err := backup.StoreOf(name, f.S3Options)
	return store, badInput(err)
}

// saveFlags say where a backup goes.
type saveFlags struct {
	storeFlags
	output     string
	recipients []string
}

func (f *saveFlags) add(cmd *cobra.Command) {
	f.storeFlags.add(cmd)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "a `file`, a folder or s3://BUCKET/PREFIX (default etcd-<time>.db)")
	cmd.Flags().StringArrayVar(&f.recipients, "age-recipient", nil, "encrypt to this public `key` of age; repeatable")
}

func (f *saveFlags) isFolder() bool {
	if backup.IsS3(f.output) {
		return !backup.IsSnapshotName(f.output)
	}
	info, err := os.Stat(f.output)
	return err == nil && info.IsDir() || strings.HasSuffix(f.output, "/")
}

// target lacks the name, which is made from the time.
func (f *saveFlags) target() (t backup.Target, err error) {
	for _, key := range f.recipients {
		recipients, err := age.ParseRecipients(strings.NewReader(key))
		if err != nil {
			// The library's message may quote the value, and that may be the secret key.
			return t, badInput(errors.New("--age-recipient takes a public key of age, which starts with age1"))
		}
		t.Recipients = append(t.Recipients, recipients...)
	}
	t.Store, err = f.storeOf(f.output)
	return t, err
}

func (f *saveFlags) name(cluster string, t backup.Target) string {
	switch {
	case f.output == "":
		return backup.FileName(cluster, t.Taken, t.Recipients != nil)
	case f.isFolder():
		return backup.NameIn(f.output, cluster, t.Taken, t.Recipients != nil)
	}
	return f.output
}

// openFlags say how to read a backup.
type openFlags struct {
	storeFlags
	identityFiles []string
}

func (f *openFlags) add(cmd *cobra.Command) {
	f.storeFlags.add(cmd)
	cmd.Flags().StringArrayVar(&f.identityFiles, "age-identity", nil, "a `file` with the secret key of age that opens it; repeatable")
}

func (f *openFlags) identities() ([]age.Identity, error) {
	var all []age.Identity
	for _, file := range f.identityFiles {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, badInput(err)
		}
		content, err := text.Decode(data)
		if err != nil {
			return nil, badInput(fmt.Errorf("%s: %w", file, err))
		}
		identities, err := age.ParseIdentities(strings.NewReader(content))
		if err != nil {
			return nil, badInput(fmt.Errorf("%s: %w; it must be a file from age-keygen", file, err))
		}
		all = append(all, identities...)
	}
	return all, nil
}

// isOnHost lets a file of that name go first.
func isOnHost(name string) bool {
	_, _, ok := workflow.SplitHostFile(name)
	_, err := os.Stat(name)
	return ok && err != nil
}

// openedBackup is a verified backup, with the means to read its keys. Whoever opens it closes Plain.
type openedBackup struct {
	backup.Backup
	readKeys func() (backup.Keys, error)
}

// openBackup needs a session only for a snapshot on a host.
func (a *app) openBackup(ctx context.Context, s *workflow.Session, f *openFlags, name string) (b openedBackup, err error) {
	identities, err := f.identities()
	if err != nil {
		return b, err
	}
	var from backup.Source
	if isOnHost(name) {
		from, err = s.HostFiles(ctx, name)
	} else {
		from, err = f.storeOf(name)
	}
	if err != nil {
		return b, err
	}
	if b.Backup, err = backup.Open(ctx, from, name, identities); isOnHost(name) && b.Cluster == "" {
		b.Cluster = workflow.ClusterOfHostFile(name)
	}
	b.readKeys = func() (backup.Keys, error) {
		if !b.HasKeys {
			return backup.Keys{}, badBackup(errors.New(name + " was saved without --keys"))
		}
		keys, err := backup.ReadKeys(ctx, from, name, identities, a.settings.InventoryOptions().Decrypt)
		return keys, badBackup(err)
	}
	return b, badBackup(err)
}

// badBackup blames the backup, unless it could not be read or copied.
func badBackup(err error) error {
	if errors.Is(err, backup.ErrStorage) {
		return err
	}
	return withCode(codeBackup, badInput(err))
}
