package spec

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
	EventsService = Service{
		Name: "etcd-events", Token: "k8s_events_etcd", MemberSuffix: "-events", Ports: Ports{2383, 2382}, MetricsPort: 2384,
	}
	Services = []Service{MainService, EventsService}
)

// EnvFile holds the settings of a host or docker member.
func (s Service) EnvFile() string { return "/etc/" + s.Name + ".env" }

// UnitFile defines a host or docker member.
func (s Service) UnitFile() string { return "/etc/systemd/system/" + s.Name + ".service" }

// BackupName names the script, the unit and the timer of scheduled backups.
func (s Service) BackupName() string { return s.Name + "-backup" }

// Variable names a variable of this service: etcd_data_dir or etcd_events_data_dir.
func (s Service) Variable(suffix string) string {
	if s == EventsService {
		return "etcd_events_" + suffix
	}
	return "etcd_" + suffix
}
