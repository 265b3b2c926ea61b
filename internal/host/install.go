package host

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/tasks"
)

// InstallTask downloads a file on the controller, and puts programs from it on the host.
// place gives each program's path on the host, or "" to leave it out; a file that is no archive is the program "".
func (h *Host) InstallTask(id string, store *artifact.Store, f artifact.File, archive bool, place func(program string) string) tasks.Task {
	var uploads []Upload
	task := h.Task(id, "install "+f.Name, func(ctx context.Context) error { return h.Upload(ctx, 0o755, uploads...) })
	task.Prepare = func(ctx context.Context) error {
		if !archive {
			local, err := store.Fetch(ctx, f)
			uploads = []Upload{{local, place("")}}
			return err
		}
		dir, err := store.Unpack(ctx, f)
		if err != nil {
			return err
		}
		programs, err := os.ReadDir(dir)
		for _, program := range programs {
			if to := place(program.Name()); to != "" {
				uploads = append(uploads, Upload{filepath.Join(dir, program.Name()), to})
			}
		}
		if err == nil && len(uploads) == 0 {
			err = fmt.Errorf("%s holds none of the programs of %s", f.PublicURL(), f.Name)
		}
		return err
	}
	return task
}
