package script

import "strconv"

// MissingModules prints the kernel modules that a host cannot load.
func MissingModules(names ...string) Script { return file("modules-missing.sh", names...) }

// SwapOff also keeps swap off after a boot.
func SwapOff() Script { return file("swap-off.sh") }

// SetSELinux sets the mode, also in a configuration file.
func SetSELinux(config, mode string) Script { return file("selinux.sh", config, mode) }

// ServiceInUse prints the name of a service that is active or enabled.
func ServiceInUse(name string) Script { return file("unit-in-use.sh", name) }

// InstallPackages takes apt-get or dnf.
func InstallPackages(manager string, p Proxy, packages ...string) Script {
	return p.around(file("packages.sh", prepend(packages, manager)...))
}

// Sync flushes files and directories, and nothing else on the host.
func Sync(paths ...string) Script { return file("sync-files.sh", paths...) }

// Place prints the free KiB and the mount options at a directory, which need not exist.
func Place(dir string) Script { return file("place.sh", dir) }

// TimeFsync prints how long each of some small writes takes to reach the disk of a directory.
func TimeFsync(dir string) Script { return file("fsync.sh", dir) }

// Listen opens ports, given as tcp/N or udp/N, until standard input ends.
func Listen(ports ...string) Script { return file("listen.sh", ports...) }

// SendUDP sends a line.
func SendUDP(line, address string, port int) Script {
	return file("send-udp.sh", line, address, strconv.Itoa(port))
}
