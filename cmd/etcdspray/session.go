package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

// work is what a command does once the inventory is loaded and valid.
type work func(context.Context, *workflow.Session) error

// look runs a command that reads the hosts and changes nothing.
func (a *app) look(cmd *cobra.Command, do work) error {
	stale, err := a.loadAndWarn(cmd, online)
	if err != nil {
		return err
	}
	return a.session(cmd, workflow.Config{Checks: resolve.Checks{Stale: stale}}, do)
}

func (a *app) session(cmd *cobra.Command, config workflow.Config, do work) (err error) {
	if config.Limit, err = a.limit(); err != nil {
		return err
	}
	config.Source, config.Settings, config.Connect = a.source, a.settings, a.connect
	config.Warn = func(message string) { a.console.WarnOnce(a.redact(message)) }
	ctx, session, err := workflow.Open(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer session.Close()
	a.label = session.Label()
	a.console.Busy(progress.WholeRun, "looking at the hosts")
	defer a.console.Clear()
	return do(ctx, session)
}

// store gives out downloads from the user's cache, or from a bundle alone.
func (a *app) store(bundleDir string) (*artifact.Store, error) {
	options, err := a.source.Downloads()
	if err != nil {
		return nil, err
	}
	if bundleDir != "" {
		if options.Bundle, err = artifact.OpenBundle(bundleDir); err != nil {
			return nil, badInput(err)
		}
	}
	// Every use verifies a cached file, so even a shared directory is safe.
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	options.CacheDir, options.Progress = filepath.Join(cache, "etcdspray"), a.console.Downloading
	return artifact.NewStore(options), nil
}
