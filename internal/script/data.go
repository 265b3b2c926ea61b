package script

import "strconv"

// onDisk runs scripts that use the functions of disk.sh.
func onDisk(scripts ...Script) Script { return subshell(source("disk.sh"), Join(scripts...)) }

func kib(bytes int64) string { return strconv.FormatInt(bytes/1024, 10) }

// FreeSpace prints the KiB that are free for a member's data, if it has any.
func FreeSpace(dataDir string) Script { return file("data-free-space.sh", dataDir) }

// LastWrite prints when a member's write-ahead log last changed, in Unix time.
func LastWrite(dataDir string) Script { return file("data-last-write.sh", dataDir) }

// MissingMounts prints the mount points that should hold a member's data, and are not mounted.
func MissingMounts(dataDir string) Script { return file("data-missing-mounts.sh", dataDir) }

// NewestWAL prints the name and the content of the newest file of a member's write-ahead log.
func NewestWAL(dataDir string) Script { return file("data-newest-wal.sh", dataDir) }

// MoveDataAside moves a member's data into a new directory on the same disk.
func MoveDataAside(dataDir, stamp string) Script {
	return onDisk(file("data-move-aside.sh", dataDir, stamp))
}

// CheckV2Store fails if a stopped member has data from the v2 API.
func CheckV2Store(dataDir string) Script { return file("check-v2-store.sh", dataDir) }

// Login is what etcdctl finds on standard input.
type Login string

// The logins of etcd's own authentication.
const (
	NoLogin          Login = "none"
	PasswordLogin    Login = "password"
	CertificateLogin Login = "certificate"
)

// Snapshot is one that etcdctl saves on the host.
type Snapshot struct {
	File string
	// Room is the number of bytes that must be free.
	Room                    int64
	Endpoint, CA, Cert, Key string
	Login                   Login
}

// Save takes the snapshot.
func (s Snapshot) Save() Script {
	return onDisk(file("snapshot-save.sh", s.File, kib(s.Room), s.Endpoint, s.CA, s.Cert, s.Key, string(s.Login)))
}

// walSize is what etcd sets aside for its write-ahead log, twice over.
const walSize = 128 << 20

// Restore builds a member's new data in a scratch directory on the disk of DataDir.
type Restore struct {
	DataDir string
	// Owner and Mode are for the new data. Either may be empty.
	Owner, Mode string
	// Tool is etcdutl or etcdctl, and Flags are for its snapshot restore.
	Tool  string
	Flags []string
}

// FromSnapshot reads a snapshot of that many bytes from standard input.
func (r Restore) FromSnapshot(size int64) Script {
	return r.from(file("restore-receive.sh", r.DataDir, kib(3*size+walSize)))
}

// Survivor is a stopped member whose data a cluster is rebuilt from.
type Survivor struct {
	Name, DataDir string
	// Etcd is the binary that replays a copy of the data.
	Etcd, Arch string
	Quota      int64
}

// CheckRoom fails unless the survivor's disk has room for FromSurvivor.
func (s Survivor) CheckRoom() Script { return onDisk(s.checkRoom(s.DataDir)) }

func (s Survivor) checkRoom(dataDir string) Script {
	return file("restore-check-room.sh", dataDir, s.DataDir, kib(walSize))
}

// FromSurvivor leaves the survivor's own data as it is.
func (r Restore) FromSurvivor(s Survivor) Script {
	extract := file("restore-extract.sh", r.DataDir, s.DataDir, s.Etcd, s.Arch, s.Name, strconv.FormatInt(s.Quota, 10))
	return r.from(Join(s.checkRoom(r.DataDir), extract))
}

func (r Restore) from(getSnapshot Script) Script {
	unpack := file("restore-unpack.sh", prepend(r.Flags, r.DataDir, r.Owner, r.Mode, r.Tool)...)
	return onDisk(source("restore-scratch.sh", r.DataDir), getSnapshot, unpack)
}

// SwapInRestoredData moves the old data aside, and the data that a Restore has built into its place.
func SwapInRestoredData(dataDir, stamp string) Script {
	return Join(MoveDataAside(dataDir, stamp), onDisk(file("restore-swap.sh", dataDir)))
}
