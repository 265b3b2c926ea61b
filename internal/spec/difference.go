package spec

// Difference is a setting of Kubernetes that a host does not have.
type Difference struct {
	Host string
	// Variables are those that may ask for it.
	Variables []string
	// What names the setting, and never a value that may be a secret.
	What string
	// Why says why the plan does not apply it. It is empty if the plan does.
	Why string
	// Remedy is set for a setting that cannot change on a running cluster, and says what to do instead.
	Remedy string
}

// The remedies for a setting that cannot change.
const (
	RemedyUndo   = "set it back, or build a new cluster"
	RemedyRejoin = "set it back, or take the node out with `etcdspray node remove` and let it join anew"
)

// WhyUpgrade is the reason why apply leaves a version as it is.
const WhyUpgrade = "only `etcdspray upgrade` changes versions"
