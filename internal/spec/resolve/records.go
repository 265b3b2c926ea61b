package resolve

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
)

var (
	mappings   = recordsOf[anyMapping]("a list of mappings")
	volumeList = recordsOf[volumeRecord]("a list of volumes, each with name, hostPath and mountPath")
	patchList  = recordsOf[patchRecord]("a list of patches, each with target and patch")
	sysctlList = recordsOf[sysctlRecord]("a list of settings, each with name and value")
	mirrorList = recordsOf[registryRecord]("a list of registries, each with prefix and mirrors")
	loginList  = recordsOf[loginRecord]("a list of logins, each with registry, username and password")
	zoneList   = recordsOf[zoneRecord]("a list of zones, each with zones and nameservers")
	rateLimits = namedRecordsOf[rateLimitRecord]("a mapping of limits, each with type, qps and burst")
)

// anyMapping is handed on as it is.
type anyMapping map[string]any

func (anyMapping) check() error { return nil }

type volumeRecord struct {
	Name, HostPath, MountPath, PathType oneLine
	ReadOnly                            *yesNo
	Writable                            yesNo
}

func (v volumeRecord) check() error {
	if v.Name == "" || !path.IsAbs(string(v.HostPath)) || !path.IsAbs(string(v.MountPath)) {
		return errors.New("name is missing, or hostPath or mountPath is no absolute path")
	}
	return nil
}

type patchRecord struct {
	Target, Type string
	Patch        json.RawMessage
}

func (p patchRecord) check() error {
	switch {
	case p.Target == "etcd":
		return errors.New("the target is etcd, whose pod etcdspray writes itself; use the etcd_ variables")
	case !slices.Contains([]string{apiServer, controllerManager, scheduler, "kubeletconfiguration"}, p.Target):
		return errors.New("target is none of kube-apiserver, kube-controller-manager, kube-scheduler and kubeletconfiguration")
	case !slices.Contains([]string{"", "strategic", "merge", "json"}, p.Type):
		return errors.New("type is none of strategic, merge and json")
	case !bytes.HasPrefix(p.Patch, []byte("{")) && !bytes.HasPrefix(p.Patch, []byte("[")):
		return errors.New("patch is neither a mapping nor a list")
	}
	return nil
}

type sysctlRecord struct{ Name, Value oneLine }

var sysctlName = regexp.MustCompile(`^[a-z][\w./*:@-]*$`)

func (s sysctlRecord) check() error {
	if !sysctlName.MatchString(string(s.Name)) || s.Value == "" {
		return errors.New("name is no kernel setting, or value is missing")
	}
	return nil
}

type registryRecord struct {
	Prefix, Server oneLine
	Mirrors        []struct {
		Host             oneLine
		Capabilities, CA oneOrMore
		SkipVerify       yesNo `json:"skip_verify"`
		OverridePath     yesNo `json:"override_path"`
		Client           []oneOrMore
		Header           map[string]oneOrMore
	}
}

var registryName = regexp.MustCompile(`^[\w\[][\w.:\[\]-]*$`)

func (r registryRecord) check() error {
	if !registryName.MatchString(string(r.Prefix)) {
		return errors.New("prefix is no registry's host")
	}
	for _, m := range r.Mirrors {
		if m.Host == "" {
			return errors.New("a mirror has no host")
		}
	}
	return nil
}

type loginRecord struct{ Registry, Username, Password, Auth oneLine }

func (l loginRecord) check() error {
	if l.Registry == "" || l.Auth == "" && (l.Username == "" || l.Password == "") {
		return errors.New("registry is missing, or there is neither auth nor a username with a password")
	}
	return nil
}

type zoneRecord struct {
	Zones, Nameservers, Rewrite oneOrMore
	Cache                       *int
}

func (z zoneRecord) check() error {
	if len(z.Zones) == 0 || len(z.Nameservers) == 0 {
		return errors.New("zones or nameservers is missing")
	}
	return nil
}

type rateLimitRecord struct {
	Type       string
	QPS, Burst int
	CacheSize  int `json:"cache_size"`
}

func (r rateLimitRecord) check() error {
	if !slices.Contains([]string{"Server", "Namespace", "User", "SourceAndObject"}, r.Type) || r.QPS < 1 || r.Burst < 1 {
		return errors.New("type is none of Server, Namespace, User and SourceAndObject, or qps or burst is below 1")
	}
	return nil
}
