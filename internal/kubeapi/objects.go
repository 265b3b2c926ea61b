package kubeapi

import (
	"path"
	"slices"
	"time"
)

// The types here have only the fields that etcdspray reads.

const fieldManager = "etcdspray"

// Object is what all kinds have in common.
type Object struct{ Metadata Metadata }

// Metadata names an object.
type Metadata struct {
	Name, Namespace, ResourceVersion string
	Generation                       int
	Labels                           map[string]string
	ManagedFields                    []struct{ Manager string }
	DeletionTimestamp                string
}

// IsOurs reports whether etcdspray has applied the object.
func (m Metadata) IsOurs() bool {
	return slices.ContainsFunc(m.ManagedFields, func(f struct{ Manager string }) bool { return f.Manager == fieldManager })
}

func (m Metadata) String() string { return path.Join(m.Namespace, m.Name) }

// Version is the metadata of a patch that must not overwrite another's change.
type Version struct {
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// ConfigMap is also a patch for one.
type ConfigMap struct {
	Metadata Version           `json:"metadata"`
	Data     map[string]string `json:"data"`
}

// ConfigMapPath is where the API has one.
func ConfigMapPath(namespace, name string) string {
	return "/api/v1/namespaces/" + namespace + "/configmaps/" + name
}

// NodesPath is where the API has the nodes.
const NodesPath = "/api/v1/nodes"

// Node is a machine of the cluster.
type Node struct {
	Metadata Metadata
	Spec     struct{ Taints []Taint }
	Status   struct{ Conditions Conditions }
}

// Taint keeps pods off a node.
type Taint struct {
	Key       string `json:"key"`
	Value     string `json:"value,omitempty"`
	Effect    string `json:"effect"`
	TimeAdded string `json:"timeAdded,omitempty"`
}

// Condition has the status True, False or Unknown.
type Condition struct{ Type, Status, Reason, Message string }

// Conditions are a node's or a pod's.
type Conditions []Condition

// Of is zero for a type that is not there.
func (c Conditions) Of(kind string) Condition {
	if i := slices.IndexFunc(c, func(c Condition) bool { return c.Type == kind }); i >= 0 {
		return c[i]
	}
	return Condition{}
}

// IsReady reports whether the condition of that name holds.
func (c Conditions) IsReady() bool { return c.Of("Ready").Status == "True" }

// Workload is a DaemonSet or a Deployment.
type Workload struct {
	Metadata Metadata
	Spec     struct {
		Replicas int
		Selector struct{ MatchLabels map[string]string }
		Template struct {
			Spec struct {
				Volumes []struct{ HostPath struct{ Path string } }
			}
		}
	}
	Status struct {
		ObservedGeneration                                          int
		DesiredNumberScheduled, UpdatedNumberScheduled, NumberReady int
		Replicas, UpdatedReplicas, ReadyReplicas                    int
	}
}

// Service is an address for pods.
type Service struct {
	Metadata Metadata
	Spec     struct{ ClusterIP string }
}

// Pod is a set of containers.
type Pod struct {
	Metadata Metadata
	Spec     struct{ NodeName string }
	Status   struct {
		Conditions                               Conditions
		InitContainerStatuses, ContainerStatuses []Container
	}
}

// Container is the status of one.
type Container struct {
	Name         string
	Ready        bool
	RestartCount int
	State        struct {
		Waiting struct{ Reason, Message string }
	}
}

// Event is something that has happened to an object, Count times.
type Event struct {
	Reason, Message string
	Count           int
	LastTimestamp   time.Time
}
