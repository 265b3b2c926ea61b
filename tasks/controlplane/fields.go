package controlplane

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/templates"
)

// A pod's fields are its flags, by their names with the dashes, and these.
const (
	volumeField     = "volume"
	envField        = "env"
	repositoryField = "image"
	versionField    = "version"
)

// component is one of the three pods as the inventory has it.
type component struct {
	spec.Component
	// name is the pod's, and key its part of kubeadm's configuration.
	name, key string
}

func componentsOf(k *spec.Kubernetes) []component {
	return []component{
		{k.APIServer, host.APIServer, "apiServer"},
		{k.ControllerManager, controllerManager, "controllerManager"},
		{k.Scheduler, scheduler, "scheduler"},
	}
}

// flagDefaults are Kubernetes' own, where an inventory may well spell them out.
var flagDefaults = map[string]string{
	"profiling": "true", "enable-aggregator-routing": "false", "service-account-lookup": "true", "request-timeout": "1m",
	"default-not-ready-toleration-seconds": "300", "default-unreachable-toleration-seconds": "300",
	"node-cidr-mask-size-ipv4": "24", "node-cidr-mask-size-ipv6": "64",
}

var repositoryVariables = []string{"kubeadm_image_repo", "kube_image_repo"}

func text(value string) *yaml.Node {
	if value == "" {
		return nil
	}
	return yamltree.Scalar(value)
}

func (c component) fields(k *spec.Kubernetes) []managed.Field {
	all := []managed.Field{
		{Path: []string{repositoryField}, Value: text(k.ImageOf(c.name, k.Version).Repository), Variables: repositoryVariables},
		{Path: []string{envField, "http_proxy"}, Value: text(k.Proxy.HTTP), Variables: []string{"http_proxy"}},
		{Path: []string{envField, "https_proxy"}, Value: text(k.Proxy.HTTPS), Variables: []string{"https_proxy"}},
	}
	var names []string
	for _, setting := range c.Flags {
		names = append(names, setting.Name)
	}
	values := c.Flags.Flags()
	for _, name := range spec.Unique(names) {
		all = append(all, managed.Field{
			Path: []string{"--" + name}, Value: text(values[name]), Default: flagDefaults[name], Variables: c.Flags.VariablesOf(name),
		})
	}
	for _, v := range c.Volumes {
		all = append(all, managed.Field{
			Path: []string{volumeField, v.Name}, Value: text(spellVolume(v)), Variables: append(c.askingFor(v.MountPath), v.Variable),
		})
	}
	return all
}

// askingFor lists the variables of the flags that name a file, or one in a directory. It is nil if no flag does.
func (c component) askingFor(file string) []string {
	var variables []string
	for name, value := range c.Flags.Flags() {
		if strings.HasPrefix(value+"/", file+"/") {
			variables = append(variables, c.Flags.VariablesOf(name)...)
		}
	}
	slices.Sort(variables)
	return variables
}

func spellVolume(v spec.Volume) string {
	if v.ReadOnly {
		return v.HostPath + " at " + v.MountPath + ", read-only"
	}
	return v.HostPath + " at " + v.MountPath
}

func flagOf(f managed.Field) (name string, isFlag bool) { return strings.CutPrefix(f.Path[0], "--") }

// settingsIn spells flags and volumes as fields has them.
func settingsIn(flags map[string]string, volumes []spec.Volume) *yaml.Node {
	have := &yaml.Node{Kind: yaml.MappingNode}
	var e yamltree.Editor
	for name, value := range flags {
		if name == "feature-gates" {
			value = spellGates(value)
		}
		e.Set(have, "--"+name, value)
	}
	// Kubespray spells the mask without its family where there is only one.
	if mask := flags["node-cidr-mask-size"]; mask != "" {
		e.Set(have, "--node-cidr-mask-size-ipv4", mask)
		e.Set(have, "--node-cidr-mask-size-ipv6", mask)
	}
	for _, v := range volumes {
		e.Set(e.Branch(have, volumeField, yaml.MappingNode), v.Name, spellVolume(v))
	}
	return have
}

func spellGates(list string) string {
	gates := strings.Split(strings.NewReplacer("=True", "=true", "=False", "=false").Replace(list), ",")
	slices.Sort(gates)
	return strings.Join(gates, ",")
}

// podSettings reads a manifest.
type podSettings struct {
	fields  *yaml.Node
	volumes []spec.Volume
	image   artifact.Image
}

func readPod(manifest []byte) podSettings {
	container := containerOf(manifest)
	field := func(n *yaml.Node, keys ...string) string { return yamltree.Text(yamltree.Child(n, keys...)) }
	p := podSettings{image: artifact.ParseImage(field(container, "image"))}
	hostPaths := map[string]string{}
	for _, v := range yamltree.Items(yamltree.Child(yamltree.ByKind(manifest)["Pod"], "spec", "volumes")) {
		hostPaths[field(v, "name")] = field(v, "hostPath", "path")
	}
	for _, m := range yamltree.Items(yamltree.Child(container, "volumeMounts")) {
		p.volumes = append(p.volumes, volumeIn(m, hostPaths[field(m, "name")]))
	}
	process, flags := processOf(container), map[string]string{}
	for _, arg := range process.Args {
		if name, isFlag := strings.CutPrefix(arg, "--"); isFlag {
			name, _, _ = strings.Cut(name, "=")
			flags[name] = process.Flag(name)
		}
	}
	p.fields = settingsIn(flags, p.volumes)
	var e yamltree.Editor
	e.Set(p.fields, repositoryField, p.image.Repository)
	e.Set(p.fields, versionField, p.image.Tag)
	for _, v := range yamltree.Items(yamltree.Child(container, "env")) {
		e.Set(e.Branch(p.fields, envField, yaml.MappingNode), strings.ToLower(field(v, "name")), field(v, "value"))
	}
	return p
}

// volumeIn reads a container's mount, or one of kubeadm's extraVolumes.
func volumeIn(item *yaml.Node, hostPath string) spec.Volume {
	field := func(key string) string { return yamltree.Text(yamltree.Child(item, key)) }
	return spec.Volume{
		Name: field("name"), HostPath: cmp.Or(hostPath, field("hostPath")),
		MountPath: field("mountPath"), ReadOnly: field("readOnly") == "true",
	}
}

// isMountedOtherwise reports whether another tool has given its own name to a volume that the inventory asks for.
func (c component) isMountedOtherwise(f managed.Field, have []spec.Volume) bool {
	wanted, _ := c.volume(f)
	return slices.ContainsFunc(have, func(v spec.Volume) bool { return v.MountPath == wanted.MountPath && v.Name != wanted.Name })
}

func (c component) volume(f managed.Field) (spec.Volume, bool) {
	for _, v := range c.Volumes {
		if slices.Equal(f.Path, []string{volumeField, v.Name}) {
			return v, true
		}
	}
	return spec.Volume{}, false
}

// clusterVariables maps the fields of kubeadm's ClusterConfiguration that can change to their variables.
var clusterVariables = map[string][]string{
	"imageRepository":             repositoryVariables,
	"featureGates":                {"kubeadm_feature_gates"},
	"encryptionAlgorithm":         {"kube_asymmetric_encryption_algorithm"},
	"certificateValidityPeriod":   {"kube_cert_validity_period"},
	"caCertificateValidityPeriod": {"kube_ca_cert_validity_period"},
}

// clusterFields gives each the variables that a table has for its path, or for its first key.
func clusterFields(k *spec.Kubernetes, variables map[string][]string) []managed.Field {
	wanted := yamltree.ByKind(templates.KubeadmConfig(k, k.ControlPlane[0], k.LoadBalancer))[clusterConfigKey]
	all := managed.Leaves(wanted, func(path []string) []string {
		return slices.Concat(variables[strings.Join(path, ".")], variables[path[0]])
	})
	return slices.DeleteFunc(all, func(f managed.Field) bool { return f.Variables == nil })
}
