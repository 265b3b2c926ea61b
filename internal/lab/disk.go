package lab

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

const userID = 1000

type file struct {
	content string
	mode    os.FileMode
}

func writeFiles(root string, files map[string]file) error {
	for name, f := range files {
		if err := sys.WriteFile(filepath.Join(root, name), f.content, f.mode); err != nil {
			return err
		}
	}
	return nil
}

// volumes are folders of /var/lib kept outside the overlay, because the
// container runtimes put overlays of their own in them.
func (h *Host) volumes() []string {
	if h.Flavour.has(Docker) {
		return []string{"containerd", "docker"}
	}
	return []string{"containerd"}
}

func (h *Host) binds() []string {
	var binds []string
	for _, volume := range h.volumes() {
		binds = append(binds, filepath.Join(h.machine.Dir, volume)+":/var/lib/"+volume)
	}
	return binds
}

func (h *Host) createDisk(ctx context.Context) error {
	if err := makeFolders(h.machine.Dir, append(h.volumes(), "disk", "root")...); err != nil {
		return err
	}
	mountRoot := h.mountRoot
	if h.Flavour.has(Ext4) {
		if err := h.machine.createExt4(ctx); err != nil {
			return err
		}
		mountRoot = h.mountRootOnExt4
	}
	if err := makeFolders(h.machine.disk(), "upper", "work"); err != nil {
		return err
	}
	if err := mountRoot(); err != nil {
		return err
	}
	err := h.writeIdentity()
	if err == nil && h.podNetwork {
		err = prepareForPods(h.Root)
	}
	switch {
	case err != nil:
		return err
	case h.Flavour.has(VM):
		return h.packImage(ctx)
	case h.Flavour.has(Ext4):
		return errors.Join(prepareContainer(h.Root), syncFileSystem(h.Root))
	}
	return prepareContainer(h.Root)
}

func makeFolders(parent string, names ...string) error {
	for _, name := range names {
		path := filepath.Join(parent, name)
		if err := os.MkdirAll(path, 0o700); err != nil {
			return err
		}
		if err := os.Chmod(path, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) mountRoot() error {
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/work", strings.Join(h.layers, ":"), h.machine.disk())
	if err := unix.Mount("overlay", h.Root, "overlay", 0, options); err != nil {
		return fmt.Errorf("mount an overlay on %s: %w (LAB_STATE_DIR must not itself be on an overlay)", h.Root, err)
	}
	return nil
}

func prepareContainer(root string) error {
	var modules strings.Builder
	for _, module := range []string{"overlay", "br_netfilter", "nf_conntrack", "nf_tables"} {
		fmt.Fprintf(&modules, "install %s /bin/true\n", module)
	}
	return writeFiles(root, map[string]file{
		// The machine's kernel has these modules, but a host has no list that says so.
		"usr/lib/modprobe.d/lab.conf": {modules.String(), 0o644},
		// A new network namespace would inherit the machine's value.
		"usr/lib/sysctl.d/00-lab.conf": {"net.ipv4.ip_forward = 0\n", 0o644},
	})
}

// prepareForPods adds what the pods of a pod network expect of a host.
func prepareForPods(root string) error {
	// kube-proxy mounts this folder.
	if err := os.MkdirAll(filepath.Join(root, "usr/lib/modules"), 0o755); err != nil {
		return err
	}
	// CoreDNS does not start without a server to forward to. Other labs name
	// none, so that lookups fail at once even on a host that is cut off.
	return sys.WriteFile(filepath.Join(root, "etc/resolv.conf"), "nameserver "+ControllerIP+"\n", 0o644)
}

// writeIdentity gives a fresh disk the host's identity, and whom it trusts.
func (h *Host) writeIdentity() error {
	const bundle, userKeys = "etc/ssl/certs/ca-certificates.crt", "home/" + User + "/.ssh/authorized_keys"
	trusted, err := os.ReadFile(filepath.Join(h.Root, bundle))
	if err != nil {
		return err
	}
	machineID := make([]byte, 16)
	rand.Read(machineID)

	files := map[string]file{
		"etc/hostname":    {h.Name + "\n", 0o644},
		"etc/hosts":       {fmt.Sprintf("127.0.0.1 localhost\n::1 localhost ip6-localhost\n%s %s\n", h.IP, h.Name), 0o644},
		"etc/resolv.conf": {"", 0o644},
		"etc/machine-id":  {hex.EncodeToString(machineID) + "\n", 0o444},

		"usr/local/share/ca-certificates/lab.crt": {h.keys.caPEM, 0o644},
		bundle: {string(trusted) + h.keys.caPEM, 0o644},

		"root/.ssh/authorized_keys": {h.keys.login.public, 0o600},
		userKeys:                    {h.keys.login.public, 0o600},
	}
	for _, key := range h.hostKeys {
		name := "etc/ssh/ssh_host_" + key.kind + "_key"
		files[name] = file{key.private, 0o600}
		files[name+".pub"] = file{key.public, 0o644}
	}
	if err := writeFiles(h.Root, files); err != nil {
		return err
	}
	path := filepath.Join(h.Root, userKeys)
	return errors.Join(os.Chown(path, userID, userID), os.Chown(filepath.Dir(path), userID, userID))
}
