package kubeapi

import (
	"context"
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
	Labels, Annotations              map[string]string
	ManagedFields                    []struct{ Manager string }
	OwnerReferences                  []struct{ Kind string }
	DeletionTimestamp                string
}

// IsOurs reports whether etcdspray has applied the object.
func (m Metadata) IsOurs() bool {
	return slices.ContainsFunc(m.ManagedFields, func(f struct{ Manager string }) bool { return f.Manager == fieldManager })
}

// IsOwnedBy reports whether an object of some kind has made this one.
func (m Metadata) IsOwnedBy(kind string) bool {
	return slices.Contains(m.OwnerReferences, struct{ Kind string }{kind})
}

func (m Metadata) String() string { return path.Join(m.Namespace, m.Name) }

// Version is the metadata of a patch. With a ResourceVersion, that does not overwrite another's change.
type Version struct {
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// Annotations that are nil are removed.
	Annotations map[string]*string `json:"annotations,omitempty"`
}

// ConfigMap is also a patch for one.
type ConfigMap struct {
	Metadata Version           `json:"metadata"`
	Data     map[string]string `json:"data,omitempty"`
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
	Spec     struct {
		Taints        []Taint
		Unschedulable bool
	}
	Status struct {
		Conditions Conditions
		Addresses  []struct{ Address string }
		NodeInfo   struct{ KubeletVersion, ContainerRuntimeVersion string }
	}
}

// NodePath is where the API has one.
func NodePath(name string) string { return NodesPath + "/" + name }

// NodeLeasePath is where the API has the lease that a node's kubelet renews.
func NodeLeasePath(name string) string {
	return "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/" + name
}

// Reports tells that the node's kubelet has been heard of lately, ready or not.
func (n Node) Reports() bool {
	status := n.Status.Conditions.Of("Ready").Status
	return status == "True" || status == "False"
}

// IsControlPlane goes by kubeadm's label.
func (n Node) IsControlPlane() bool {
	_, has := n.Metadata.Labels["node-role.kubernetes.io/control-plane"]
	return has
}

// HasAddress reports whether the kubelet has told of any of these addresses or names.
func (n Node) HasAddress(addresses ...string) bool {
	return slices.ContainsFunc(n.Status.Addresses, func(a struct{ Address string }) bool { return slices.Contains(addresses, a.Address) })
}

// Nodes are the cluster's, by name.
type Nodes map[string]Node

// Silent counts those whose kubelets do not report.
func (all Nodes) Silent() (count int) {
	for _, n := range all {
		if !n.Reports() {
			count++
		}
	}
	return count
}

// ListNodes gets them all.
func ListNodes(ctx context.Context, c *Client) (Nodes, error) {
	list, err := List[Node](ctx, c, NodesPath)
	if err != nil {
		return nil, err
	}
	nodes := Nodes{}
	for _, n := range list {
		nodes[n.Metadata.Name] = n
	}
	return nodes, nil
}

// Taint keeps pods off a node.
type Taint struct {
	Key       string `json:"key"`
	Value     string `json:"value,omitempty"`
	Effect    string `json:"effect"`
	TimeAdded string `json:"timeAdded,omitempty"`
}

// Condition has the status True, False or Unknown.
type Condition struct{ Type, Status, Reason, Message, LastHeartbeatTime string }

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
		Replicas       int
		UpdateStrategy struct{ Type string }
		Selector       struct{ MatchLabels map[string]string }
		Template       struct {
			Spec struct {
				Containers []struct {
					Image         string
					Command, Args []string
				}
				Volumes []struct{ HostPath struct{ Path string } }
			}
		}
	}
	Status struct {
		ObservedGeneration                                          int
		DesiredNumberScheduled, UpdatedNumberScheduled, NumberReady int
		NumberAvailable                                             int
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
