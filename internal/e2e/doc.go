// Package e2e holds the scenarios that run the etcdspray binary against lab hosts, and check it with etcdctl and kubectl.
// They need root and the build tag e2e; see docs/testing.md.
package e2e
