package spec

// EtcdClients is what etcd's plan must know of the API servers.
type EtcdClients struct {
	// InUse tells that there is, or has been, an API server.
	InUse bool
	// AllUsable tells that this run can change every API server that there may be.
	AllUsable bool
	// Files holds, by host, the files that each API server goes on using.
	Files map[string]ClientFiles
}

// ClientFiles are the CA and the certificate with which an API server reaches etcd.
type ClientFiles struct {
	CA     string
	Client Pair
}
