package spec

// Host is one machine, in whatever roles it has.
type Host struct {
	Name string
	Arch string
	// Address is the one to bind. It is empty when only an unreachable host could tell.
	Address string
	// Addresses holds the bind and access addresses of both IP families.
	Addresses    []string
	Paths        Paths
	Type         Type
	Certs        Certs
	Owner, Group string
	System       System

	// The fields below are set for hosts of etcd members.
	Version Version
	Archive File
	Image   Image
	// ImageIsAsked tells that the inventory names the image or its version.
	ImageIsAsked bool
	Limits       DockerLimits
	// AltNames go into new certificates; an existing one is reissued only for AskedNames, which the inventory sets.
	AltNames, AskedNames []string
	Backup               Backup

	// Node is nil for a host that runs no kubelet.
	Node *Node
}

// SnapshotTool checks and restores snapshots. Before 3.5, etcdctl did that too.
func (h *Host) SnapshotTool() string {
	if h.Version.Minor < 5 {
		return h.Paths.Program("etcdctl")
	}
	return h.Paths.Program("etcdutl")
}

// System is what the inventory says of a host's operating system.
type System struct {
	// SELinux is enforcing, permissive or disabled.
	SELinux        string
	StopsFapolicyd bool
}

// Port is one on which a program listens.
type Port struct {
	Owner  string
	Number int
	IsEtcd bool
}

// DockerLimits are the resource limits of a docker member. Zero means none.
type DockerLimits struct {
	MemoryBytes            int64
	CPUShares, BlkioWeight int
}

// Backup says when a host takes snapshots.
type Backup struct {
	// Keep is the number of snapshots to keep; below 1 means all.
	Keep int
	// Calendar holds systemd OnCalendar expressions. It is empty without a schedule.
	Calendar []string
	Hook     string
	// Schedule is the cron schedule that Calendar is made from.
	Schedule string
}
