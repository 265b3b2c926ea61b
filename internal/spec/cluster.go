// Package spec is the typed cluster that an inventory asks for.
// Package resolve builds it from variables, and package rules checks it.
package spec

import (
	"slices"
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

// Etcd is one etcd cluster.
type Etcd struct {
	Service
	// Members are in inventory order, with bootstrap members last.
	Members []*Member
}

// Member returns the member on a host, or nil.
func (e *Etcd) Member(host string) *Member {
	for _, m := range e.Members {
		if m.Host.Name == host {
			return m
		}
	}
	return nil
}

// InitialMembers are those of a new cluster: the permanent ones, if there are any.
func (e *Etcd) InitialMembers() []*Member {
	permanent := slices.DeleteFunc(slices.Clone(e.Members), func(m *Member) bool { return m.Bootstrap })
	if len(permanent) == 0 {
		return e.Members
	}
	return permanent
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
