package controlplane

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
)

// serverPlan gathers what one control plane's update has to do.
type serverPlan struct {
	*settingsPlanner
	sel       selection
	update    *update
	rendering rendering
	// pods are those that are known to restart. A patch or a feature gate of kubeadm's may touch any.
	pods                 []string
	touchesAny, upgrades bool
	images               []spec.Image
	diff                 string
}

func (p *settingsPlanner) planUpdate(s *server, sel selection) {
	k, n := p.want.Kubernetes, p.want.Hosts[s.host.Name].Node
	plan := &serverPlan{
		settingsPlanner: p, sel: sel, update: &update{server: s, restarts: s.pendingRestarts()},
		rendering: rendering{server: s, node: n, base: p.sourceOf(s), next: p.sourceOf(s), forced: map[string][]string{}},
	}
	plan.touchesAny = slices.ContainsFunc(sel.clusterChanges(plan.rendering.base.clusterConfig), func(c managed.Change) bool {
		return c.Path[0] == "featureGates"
	})
	sel.edit(k, plan.rendering.next.clusterConfig)
	present := manifestsIn(s.host, s.host.Files)
	for _, c := range componentsOf(k) {
		if present[c.name] != nil {
			plan.addPod(c, readPod(present[c.name]))
		}
	}
	plan.addPatches()
	if plan.pods != nil || plan.touchesAny {
		p.updates = append(p.updates, plan.task())
	}
	if plan.images != nil {
		p.images = append(p.images, s.host.ImageTask("control-plane.images", p.Store, host.CRI(n, s.host.Paths), plan.images...))
	}
}

func (p *serverPlan) task() tasks.Task {
	if p.diff != "" || p.touchesAny {
		p.update.render = p.rendering.run
	}
	id, name := "control-plane.configure", "restart "+strings.Join(p.pods, ", ")+" with the inventory's settings"
	switch {
	case p.upgrades:
		id, name = "control-plane.upgrade", "upgrade the control plane to "+p.want.Kubernetes.Version.String()
		p.planUpgrade(p.update, p.rendering)
	case p.touchesAny:
		name = "restart the control plane with the inventory's settings"
	}
	task := p.update.task(id, name, p.othersServe(p.update.server, p.AllowDowntime))
	task.Diff += p.diff
	return task
}

func (p *serverPlan) addPod(c component, have podSettings) {
	h := p.update.host
	changes := p.podChanges(p.update.server, c, p.sel, have)
	p.differs(changes.Differences(h.Name, c.name)...)
	p.diff += changes.Diff(h.Paths.Manifest(c.name))
	image := have.image
	for _, change := range changes {
		p.rendering.forced[c.name] = append(p.rendering.forced[c.name], forcedBy(c.name, change)...)
		switch change.Path[0] {
		case envField:
			p.rendering.next.proxy = p.want.Kubernetes.Proxy
		case repositoryField:
			image.Repository = change.Value.Value
		case versionField:
			image.Tag, p.upgrades = change.Value.Value, true
		case "--bind-address":
			was, is := kubeapi.LocalAddress(yamltree.Text(change.Was), ""), kubeapi.LocalAddress(yamltree.Text(change.Value), "")
			if c.name == host.APIServer && was != is {
				p.change.Then = "the rest is compared, through the API servers' new address"
			}
		}
	}
	if image != have.image {
		p.images = append(p.images, spec.Image{Repository: image.Repository, Tag: image.Tag, Arch: p.rendering.node.Pause.Arch})
	}
	p.addFiles(c)
	if len(changes) > 0 || slices.Contains(p.update.restarts, c.name) {
		p.pods = append(p.pods, c.name)
	}
}

// podChanges compares one manifest.
func (p *settingsPlanner) podChanges(s *server, c component, sel selection, have podSettings) managed.Changes {
	configured := func(config []byte) map[string]string {
		return args{root: yamltree.ByKind(config)[clusterConfigKey], owner: []string{c.key}}.all()
	}
	own, shared := configured(s.config), configured(p.clusterConfig)
	changes := slices.DeleteFunc(managed.Compare(have.fields, sel.pods[c.name]), func(change managed.Change) bool {
		flag, isFlag := flagOf(change.Field)
		switch {
		case sel.isPatched(c.name, change.Field), endsEncryption(change):
			return true
		case isFixedFlag(change.Field):
			return yamltree.Text(yamltree.Child(have.fields, "--allocate-node-cidrs")) != "true"
		case isFlag && change.Value == nil:
			// A flag that neither a run nor a configuration has asked for is kubeadm's own, or has been added by hand.
			return !change.WasGiven && own[flag] == "" && shared[flag] == ""
		case change.Path[0] == envField:
			// Where the control plane has no proxy, the variables are for downloads alone.
			return change.Was == nil
		}
		return c.isMountedOtherwise(change.Field, have.volumes)
	})
	changes, refused := changes.Refuse(s.host.Name, c.name, spec.RemedyUndo, isFixedFlag)
	p.differs(refused...)
	if p.Upgrade {
		version := managed.Field{Path: []string{versionField}, Value: text("v" + p.want.Kubernetes.Version.String())}
		changes = append(changes, managed.Compare(have.fields, []managed.Field{version})...)
	}
	return changes
}

// forcedBy names the parts of a manifest that a change decides, whatever has been done to them by hand.
func forcedBy(pod string, c managed.Change) []string {
	switch c.Path[0] {
	case volumeField:
		return []string{"volumes/" + c.Path[1], "volumeMounts/" + c.Path[1]}
	case envField:
		return []string{"env/" + c.Path[1], "env/" + strings.ToUpper(c.Path[1]), "env/no_proxy", "env/NO_PROXY"}
	case repositoryField, versionField:
		return []string{pod + "/image"}
	}
	return []string{"command/" + c.Path[0]}
}

// sourceOf is what a control plane's manifests have been made from.
func (p *settingsPlanner) sourceOf(s *server) source {
	from := source{kubeadm: "kubeadm", clusterConfig: s.clusterConfiguration(p.clusterConfig), patches: map[string][]byte{}}
	if v := s.manifest.version(); !v.IsZero() {
		setField(from.clusterConfig, "kubernetesVersion", "v"+v.String())
	}
	for file, content := range s.host.Files {
		if path.Dir(file) == p.want.Hosts[s.host.Name].Node.PatchesDir {
			from.patches[path.Base(file)] = content
		}
	}
	return from
}

// addFiles adds those that a component reads, and that differ.
func (p *serverPlan) addFiles(c component) {
	u, named := p.update, slices.Collect(maps.Values(c.Flags.Flags()))
	for _, f := range p.sel.files {
		if slices.Contains(named, f.Path) && !yamltree.Same(u.host.Files[f.Path], f.Content) {
			p.differs(spec.Difference{Host: u.host.Name, Variables: f.Variables, What: f.Path})
			u.files, u.restarts = append(u.files, host.ConfigFiles(f)...), append(u.restarts, c.name)
		}
	}
}

// addPatches has them written last, since those on the host tell what the manifests have been made from.
func (p *serverPlan) addPatches() {
	u, next := p.update, p.rendering.next.patches
	for _, name := range slices.Sorted(maps.Keys(p.sel.patches)) {
		f := host.File{Path: path.Join(p.rendering.node.PatchesDir, name), Mode: 0o644, Content: p.sel.patches[name]}
		if yamltree.Same(next[name], f.Content) {
			continue
		}
		p.differs(spec.Difference{Host: u.host.Name, Variables: []string{"kubeadm_patches"}, What: f.Path})
		p.diff, p.touchesAny = p.diff+u.host.Diff(f), true
		if next[name] = f.Content; f.Content != nil {
			u.finish = tasks.Sequence(u.finish, u.host.Write(f))
			continue
		}
		delete(next, name)
		u.finish = tasks.Sequence(u.finish, u.host.Remove(f.Path))
	}
}
