package script

// Environment drops the login's variables for what follows, and puts bin, which may be empty, first on the PATH.
func Environment(bin string) Script { return source("environment.sh", bin) }

// Functions defines what the scripts that change a host have in common.
func Functions() Script { return source("sync-names.sh") }

// Guard makes what follows stop at its first failure, and keeps the next run waiting until it has ended.
func Guard() Script { return source("guard.sh") }

// Lock holds the host's lock for as long as heartbeats arrive on standard input.
func Lock(holder string) Script { return source("lock.sh", holder) }

// Proxy is how a program on a host reaches the internet.
type Proxy struct{ HTTP, HTTPS, Skip string }

func (p Proxy) around(s Script) Script {
	return subshell(source("proxy.sh", p.HTTP, p.HTTPS, p.Skip), s)
}

// Memory prints the host's memory in MiB.
func Memory() Script { return file("memory.sh") }

// Machine prints what tells one machine from all others.
func Machine() Script { return file("machine.sh") }

// Processes prints the processes of a program that run on the host's own network.
func Processes(program string) Script { return file("processes.sh", program) }

// Listeners prints the TCP sockets that listen.
func Listeners() Script { return file("listeners.sh") }

// Programs prints those of the programs that are installed.
func Programs(names ...string) Script { return file("programs.sh", names...) }

// ProgramVersions prints the path and the version of those that are installed.
func ProgramVersions(names ...string) Script { return file("program-versions.sh", names...) }

// SwapPrograms installs the programs in some directories, and keeps those that they replace in another.
func SwapPrograms(keep, bin string, dirs ...string) Script {
	return file("programs-swap.sh", prepend(dirs, "forth", keep, bin)...)
}

// SwapProgramsBack undoes SwapPrograms.
func SwapProgramsBack(keep, bin string) Script { return file("programs-swap.sh", "back", keep, bin) }

// RemoveDirectory deletes a directory of our own that holds no data.
func RemoveDirectory(dir string) Script { return Command("rm", "-rf", dir) }

// ListDirectory prints the names in a directory, if it is there.
func ListDirectory(dir string) Script { return file("list-directory.sh", dir) }

// UnlessExists runs a command unless a path is there.
func UnlessExists(path string, command ...string) Script {
	return file("unless-exists.sh", prepend(command, path)...)
}

// Touch sets an empty marker file.
func Touch(marker string) Script { return file("write-marker.sh", marker) }

// WriteMarker sets a marker file that holds one line.
func WriteMarker(marker, line string) Script { return file("write-marker.sh", marker, line) }

// Remove deletes files that hold no data.
func Remove(paths ...string) Script {
	if len(paths) == 0 {
		return Script{}
	}
	return Join(Command("rm", prepend(paths, "-f")...), SyncNames(paths...))
}

// SyncNames makes it outlast a loss of power that some paths were made, renamed or deleted.
func SyncNames(paths ...string) Script { return Command("sync_names", paths...) }

// MoveAside renames paths, so that nothing is ever deleted.
func MoveAside(stamp string, paths ...string) Script {
	return file("move-aside.sh", prepend(paths, stamp)...)
}

// AddUser adds a system user, unless the host has it.
func AddUser(name string) Script { return file("add-user.sh", name) }
