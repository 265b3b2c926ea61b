//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// chaosSecret is the sudo password.
const chaosSecret = "correct-horse-7f3a"

// watchForSecrets reads the whole machine's process list, which shows the lab hosts' too, until the test ends.
func watchForSecrets(t *testing.T) {
	ctx, stop := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	t.Cleanup(func() {
		stop()
		watcher.Wait()
	})
	watcher.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
			files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, file := range files {
				if args, _ := os.ReadFile(file); holdsSecret(string(args)) {
					t.Errorf("a secret is in the process list: %q", args)
					return
				}
			}
		}
	})
}

func holdsSecret(text string) bool {
	return strings.Contains(text, chaosSecret) || strings.Contains(text, "PRIVATE KEY-----")
}

func (t *trial) noSecretIn(results ...result) {
	for _, r := range results {
		t.equal("a secret in the output", holdsSecret(r.stdout+r.stderr), false)
	}
}
