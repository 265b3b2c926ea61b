// Package spec is the typed cluster that an inventory asks for.
// Package resolve builds it from variables, and package rules checks it.
package spec

import (
	"net"
	"slices"
	"strconv"
	"time"
)

// Type is the way etcd runs on a host.
type Type string

// The values of etcd_deployment_type.
const (
	TypeHost    Type = "host"
	TypeDocker  Type = "docker"
	TypeKubeadm Type = "kubeadm"
)

// Cluster is everything that an inventory asks for.
type Cluster struct {
	Type  Type
	Hosts map[string]*Host
	// Etcd holds the main cluster, then the events cluster if it is enabled.
	Etcd []*Etcd
	// Kubernetes is nil for a standalone etcd.
	Kubernetes *Kubernetes
	PKI        PKI
	// Label ties the inventory to its hosts and backups. It may be empty.
	Label string
	Login Login
	// Unknown lists the values that only a host could tell. They are left empty.
	Unknown []UnknownValue
}

// UnknownValue is a variable that needs facts which have not been gathered.
type UnknownValue struct {
	Name  string
	Hosts []string
	// IsDefault tells that no line of the inventory is the cause.
	IsDefault bool
	// Message names the missing fact, after the file and line if there is one.
	Message string
}

// Login is a user of etcd's own authentication. It is zero if the inventory names none.
type Login struct{ User, Password string }

// Main is the etcd cluster that holds everything but events.
func (c *Cluster) Main() *Etcd { return c.Etcd[0] }

// Service is what tells the main etcd cluster from the events cluster.
type Service struct {
	// Name is also the name of the unit, the environment file and the manifest.
	Name         string
	Token        string
	MemberSuffix string
	Ports        Ports
	// MetricsPort answers a static pod's probes.
	MetricsPort int
}

// Ports are the ports on which a member listens.
type Ports struct{ Client, Peer int }

// The two clusters that Kubespray knows.
var (
	MainService   = Service{Name: "etcd", Token: "k8s_etcd", Ports: Ports{2379, 2380}, MetricsPort: 2381}
	EventsService = Service{Name: "etcd-events", Token: "k8s_events_etcd", MemberSuffix: "-events", Ports: Ports{2383, 2382}, MetricsPort: 2384}
	Services      = []Service{MainService, EventsService}
)

// EnvFile holds the settings of a host or docker member.
func (s Service) EnvFile() string { return "/etc/" + s.Name + ".env" }

// UnitFile defines a host or docker member.
func (s Service) UnitFile() string { return "/etc/systemd/system/" + s.Name + ".service" }

// BackupName names the script, the unit and the timer of scheduled backups.
func (s Service) BackupName() string { return s.Name + "-backup" }

// Variable names this service's twin of a variable: etcd_data_dir or etcd_events_data_dir.
func (s Service) Variable(suffix string) string {
	if s == EventsService {
		return "etcd_events_" + suffix
	}
	return "etcd_" + suffix
}

// Etcd is one etcd cluster.
type Etcd struct {
	Service
	// Members are in inventory order, with bootstrap members last.
	Members []*Member
}

// Member returns the member on a host, or nil.
func (e *Etcd) Member(host string) *Member {
	if i := slices.IndexFunc(e.Members, func(m *Member) bool { return m.Host.Name == host }); i >= 0 {
		return e.Members[i]
	}
	return nil
}

// Founders are the members that start a new cluster: the permanent ones, if there are any.
func (e *Etcd) Founders() []*Member {
	if permanent := slices.DeleteFunc(slices.Clone(e.Members), func(m *Member) bool { return m.Bootstrap }); len(permanent) > 0 {
		return permanent
	}
	return e.Members
}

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

	// The fields below are set for hosts of etcd members.
	Version Version
	Archive File
	Image   Image
	// ImageIsAsked tells that the inventory names the image or its version.
	ImageIsAsked bool
	Limits       DockerLimits
	// AltNames go into new certificates; an existing one is reissued only for AskedNames.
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

// PKI says how certificates are made.
type PKI struct {
	// Managed is false when the user supplies the files.
	Managed  bool
	KeyBits  int
	Validity time.Duration
	// Workers tells that the network plugin needs etcd, so workers get client certificates.
	Workers bool
}

// URL is the HTTPS URL of an address or name, with IPv6 bracketed.
func URL(host string, port int) string { return "https://" + HostPort(host, port) }

// HostPort joins an address or name and a port, with IPv6 bracketed.
func HostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
