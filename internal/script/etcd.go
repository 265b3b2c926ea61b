package script

// EtcdVersion prints the version of the etcd binary, unless it is Docker's wrapper.
func EtcdVersion(program string) Script { return file("etcd-version.sh", program) }

// EtcdctlVersion prints the version of etcdctl.
func EtcdctlVersion(program string) Script {
	return Command("env", "ETCDCTL_API=3", program, "version")
}

// CheckEtcdBinary deletes a downloaded etcd, and fails, unless it has the version.
func CheckEtcdBinary(program, version, arch string) Script {
	return file("etcd-check-binary.sh", program, version, arch)
}

// ActivateEtcdBinary puts a staged binary, if there is one, in the place of the one in use.
func ActivateEtcdBinary(staged, program string) Script {
	return file("etcd-activate-binary.sh", staged, program)
}

// RemoveEtcdBinary deletes the binary once none of the units is left.
func RemoveEtcdBinary(program string, unitFiles ...string) Script {
	return file("etcd-remove-binary.sh", prepend(unitFiles, program)...)
}

// RemoveDataCheck removes the check that keeps a member from starting without its data.
func RemoveDataCheck(name, dropInDir string, paths ...string) Script {
	return file("data-check-remove.sh", prepend(paths, name, dropInDir)...)
}

// NewestSnapshot prints the name of the newest scheduled snapshot.
func NewestSnapshot(dir string) Script { return file("newest-snapshot.sh", dir) }

// ListSnapshots prints the size, the Unix time and the path of each snapshot that the host keeps.
func ListSnapshots(backupPrefix string) Script { return file("snapshots-list.sh", backupPrefix) }

// StatSnapshot prints what ListSnapshots would, and nothing if there is no such file.
func StatSnapshot(path string) Script { return file("snapshot-stat.sh", path) }
