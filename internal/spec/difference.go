package spec

// Difference is a setting of Kubernetes that a host does not have.
type Difference struct {
	Host string
	// Variables are those that may ask for it.
	Variables []string
	// What names the setting, and never its value, which may be a secret.
	What string
	// Why is empty for a setting that is applied only to a new node.
	Why string
}
