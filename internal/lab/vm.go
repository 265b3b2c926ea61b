package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

const vmNetwork = `[Match]
Name=eth0

[Network]
Address=%s/24
Address=%s/64
Gateway=` + ControllerIP + `
IPv6DuplicateAddressDetection=0
`

func (m machine) image() string { return filepath.Join(m.Dir, "disk.img") }

// packImage makes a virtual machine's disk from the files in Root. The file is sparse.
func (h *Host) packImage(ctx context.Context) error {
	err := writeFiles(h.Root, map[string]file{
		"etc/systemd/network/eth0.network": {fmt.Sprintf(vmNetwork, h.IP, h.IPv6), 0o644},
		"etc/apt/sources.list":             {"deb [trusted=yes] " + MirrorURL + store.PackagesPath + " ./\n", 0o644},
	})
	if err == nil {
		_, err = sys.Output(exec.CommandContext(ctx, "mke2fs", "-q", "-t", "ext4", "-d", h.Root, h.machine.image(), "16G"))
	}
	return err
}

// startVM runs QEMU. Killing QEMU loses the guest's page cache, as a loss of power does.
func (h *Host) startVM(ctx context.Context) (*run, error) {
	m := h.machine
	if err := m.Bridge.ip(ctx, "tuntap add "+m.Link+" mode tap", "link set "+m.Link+" master br0 up"); err != nil {
		return nil, err
	}
	kernelArgs := "root=/dev/vda rw console=ttyS0 net.ifnames=0 quiet mitigations=off init_on_alloc=0"
	if h.Flavour.has(Hardened) {
		kernelArgs += " security=selinux"
	}
	qemu := append([]string{"nsenter", "--net=" + m.Bridge.path(), "qemu-system-x86_64"}, processor()...)
	alive, err := m.start(nil, append(qemu, "-nodefaults", "-display", "none", "-serial", "stdio", "-smp", "2", "-m", "4G",
		"-kernel", h.Root+"/vmlinuz", "-initrd", h.Root+"/initrd.img", "-append", kernelArgs,
		"-drive", "if=virtio,format=raw,file="+m.image(), "-device", "virtio-rng-pci",
		"-nic", "tap,model=virtio-net-pci,script=no,downscript=no,ifname="+m.Link+",mac="+h.mac)...)
	return &run{alive: alive}, err
}

// processor takes KVM only with the processor's support: without it, /dev/kvm may open and then fail in the guest's boot.
// A plain model is quicker to emulate than one with vector instructions.
func processor() []string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if _, err := os.Stat("/dev/kvm"); err == nil && regexp.MustCompile(`\b(vmx|svm)\b`).Match(info) {
		return []string{"-accel", "kvm", "-cpu", "host"}
	}
	return []string{"-accel", "tcg", "-cpu", "Westmere"}
}

func (h *Host) overSSH(ctx context.Context, script string) *exec.Cmd {
	quoted := "'" + strings.ReplaceAll(script, "'", `'\''`) + "'"
	return h.controller.Command(ctx, h.controller.Tool("ssh"), "-o", "BatchMode=yes", "-o", "ConnectTimeout=60",
		"-o", "ServerAliveInterval=20", "root@"+h.IP, "bash -ec "+quoted)
}
