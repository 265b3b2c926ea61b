package lab

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
)

// Name tells the labs of one machine apart. Each has a network of its own, with the same addresses.
// The empty name stands for the one in LAB_NAME, which may be empty too.
type Name string

func (n Name) String() string { return cmp.Or(string(n), os.Getenv("LAB_NAME")) }

// Check refuses a name that a path, a host name or a cgroup could not carry.
func (n Name) Check() error {
	if !regexp.MustCompile(`^[a-z0-9]{0,20}$`).MatchString(n.String()) {
		return fmt.Errorf("%q cannot be a lab's name: use up to 20 small letters and digits", n)
	}
	return nil
}

func (n Name) suffix() string {
	if n.String() == "" {
		return ""
	}
	return "-" + n.String()
}

// RunDir holds the lab's lock and its records.
func (n Name) RunDir() string { return "/run/etcdspray-lab" + n.suffix() }

func (n Name) lockPath() string    { return n.RunDir() + "/lock" }
func (n Name) recordsPath() string { return n.RunDir() + "/records.json" }

// prefix starts the names of its containers, network namespaces and cgroups.
func (n Name) prefix() string { return "etcdspray-lab" + n.suffix() + "-" }

func (n Name) controller() namespace { return namespace(n.prefix() + "controller") }
