package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// Encryption is turned on in three steps, so that no API server ever meets a Secret that it cannot read. First each gets the key
// as its second provider, and only reads with it. Then each gets it as its first, and writes with it. Then all is stored anew.

const (
	encryptionFlag     = "encryption-provider-config"
	encryptionVariable = "kube_encrypt_secret_data"
	// rewriteMarker is there from the first step until the last is done.
	rewriteMarker = spec.StateDir + "/secrets.rewrite-pending"
	identity      = "identity"
)

func newEncryptionConfig(e *spec.Encryption) []byte {
	key := []byte(e.Token)
	if len(key) == 0 {
		key = make([]byte, spec.EncryptionKeyLength)
		_, _ = rand.Read(key)
	}
	return templates.EncryptionConfig(e, key)
}

// endsEncryption holds for a change that would leave Secrets which no API server can read.
func endsEncryption(c managed.Change) bool { return c.Path[0] == "--"+encryptionFlag && c.Value == nil }

func (s *server) encryptionFile() string { return path.Join(s.certDir(), spec.EncryptionFile) }

func (s *server) readsEncrypted() bool { return s.manifest.flag(encryptionFlag) != "" }

// encryptionRule is the first in the server's file, with checksums for keys, or nil.
func (s *server) encryptionRule() *yaml.Node {
	config := yamltree.ByKind([]byte(s.host.Outputs["encryption"]))["EncryptionConfiguration"]
	for _, rule := range yamltree.Items(yamltree.Child(config, "resources")) {
		return rule
	}
	return nil
}

func (s *server) writesEncrypted() bool {
	providers := yamltree.Items(yamltree.Child(s.encryptionRule(), "providers"))
	return s.readsEncrypted() && len(providers) > 0 && yamltree.Child(providers[0], identity) == nil
}

type encryptionPlan struct {
	// keys comes before the API servers get the flag, and rest after.
	keys, rest tasks.Plan
	err        error
}

func (p *settingsPlanner) planEncryption() (plan encryptionPlan) {
	e, servers := p.want.Kubernetes.Encryption, p.usable()
	for _, s := range servers {
		p.differs(p.encryptionDifferences(s)...)
	}
	isUnfinished := func(s *server) bool { return !s.writesEncrypted() || s.host.Exists(rewriteMarker) }
	// A flag that names another file is the user's own.
	isOurs := p.want.Kubernetes.APIServer.Flags.VariablesOf(encryptionFlag)[0] == encryptionVariable
	if e == nil || !isOurs || !slices.ContainsFunc(servers, isUnfinished) {
		return plan
	}
	if i := slices.IndexFunc(p.established(), hasOtherEncryptionFile); i >= 0 {
		s := p.established()[i]
		p.differs(spec.Difference{Host: s.host.Name, Variables: []string{encryptionVariable},
			What: "the API server, which has the keys in " +
				s.manifest.flag(encryptionFlag), Remedy: "take the variable out, and that file stays in use"})
		return plan
	}
	if i := slices.IndexFunc(p.servers, func(s *server) bool { return !s.host.Usable() }); i >= 0 && !p.IsForeign() {
		plan.err = fmt.Errorf("%s is turned on in all API servers at once, since one without the key could not read the Secrets; "+
			"include %s in the run, or remove it", encryptionVariable, p.servers[i].host.Name)
		return plan
	}
	plan.keys = p.planKeys(e)
	for _, s := range servers {
		if !s.writesEncrypted() {
			p.differs(spec.Difference{Host: s.host.Name, Variables: []string{encryptionVariable}, What: "the encryption of Secrets"})
			u := &update{server: s, restarts: []string{host.APIServer}, prepare: s.reorder(false), unprepare: s.reorder(true)}
			u.prepare = tasks.Sequence(s.host.Run(script.Touch(rewriteMarker)), u.prepare)
			plan.rest.Add(u.task("encryption.write", "restart kube-apiserver to write with the key", p.othersServe(s, p.AllowDowntime)))
		}
	}
	plan.rest.Append(p.planRewrite(e))
	p.change.Notef("Secrets are encrypted from now on; older backups still hold them as plain text, " +
		"as does etcd's file until `etcdspray defrag`")
	return plan
}

func hasOtherEncryptionFile(s *server) bool {
	return s.readsEncrypted() && s.manifest.flag(encryptionFlag) != s.encryptionFile()
}

// planKeys gives all servers one key: that which a server reads with, or else one from an earlier attempt, or else a new one.
func (p *settingsPlanner) planKeys(e *spec.Encryption) (plan tasks.Plan) {
	servers := p.usable()
	i := slices.IndexFunc(servers, (*server).readsEncrypted)
	if i < 0 {
		i = max(0, slices.IndexFunc(servers, func(s *server) bool { return s.encryptionRule() != nil }))
	}
	from := servers[i]
	if from.encryptionRule() == nil {
		plan.Add(from.host.Task("encryption.create-key", "create the key for Secrets", func(ctx context.Context) error {
			return from.host.Write(host.File{Path: from.encryptionFile(), Mode: 0o600, Content: newEncryptionConfig(e)})(ctx)
		}))
	}
	var copies []tasks.Task
	for _, s := range servers {
		if !s.readsEncrypted() {
			copies = append(copies, s.host.Task("encryption.key", "let the API server read with the key for Secrets",
				s.host.Run(script.Touch(rewriteMarker)), s.takeKey(from, p.Stamp)))
		}
	}
	plan.Add(copies...)
	return plan
}

// takeKey moves another key aside, since something may have been encrypted with it.
func (s *server) takeKey(from *server, stamp string) tasks.Action {
	return func(ctx context.Context) error {
		wanted, err := from.readEncryptionConfig(ctx, true)
		if err != nil {
			return err
		}
		var moveAside tasks.Action
		if own, _ := s.readEncryptionConfig(ctx, true); !bytes.Equal(own, wanted) {
			moveAside = s.host.Run(script.MoveAside(stamp, s.encryptionFile()))
		}
		return tasks.Sequence(moveAside, s.host.Write(host.File{Path: s.encryptionFile(), Mode: 0o600, Content: wanted}))(ctx)
	}
}

func (s *server) reorder(identityFirst bool) tasks.Action {
	return func(ctx context.Context) error {
		content, err := s.readEncryptionConfig(ctx, identityFirst)
		if err != nil {
			return err
		}
		return s.host.Write(host.File{Path: s.encryptionFile(), Mode: 0o600, Content: content})(ctx)
	}
}

// readEncryptionConfig gives the server's file with the provider that does not encrypt in the first place, or in the last.
func (s *server) readEncryptionConfig(ctx context.Context, identityFirst bool) ([]byte, error) {
	found, err := s.host.Query(ctx, host.Query{Files: []string{s.encryptionFile()}})
	config := yamltree.ByKind(found.Files[s.encryptionFile()])["EncryptionConfiguration"]
	if err != nil || config == nil {
		return nil, cmp.Or(err, errors.New(s.host.Name+": "+s.encryptionFile()+" is no EncryptionConfiguration"))
	}
	var e yamltree.Editor
	for _, rule := range yamltree.Items(yamltree.Child(config, "resources")) {
		list := e.Branch(rule, "providers", yaml.SequenceNode)
		list.Content = slices.DeleteFunc(list.Content, func(p *yaml.Node) bool { return yamltree.Child(p, identity) != nil })
		at := len(list.Content)
		if identityFirst {
			at = 0
		}
		list.Content = slices.Insert(list.Content, at, yamltree.Of(map[string]struct{}{identity: {}}))
	}
	return yamltree.Encode(config)
}

func (p *settingsPlanner) planRewrite(e *spec.Encryption) (plan tasks.Plan) {
	api := p.api()
	if api == nil {
		p.change.Then = "the Secrets are stored anew, once an API server is ready"
		return nil
	}
	var rewrites []script.Script
	for _, resource := range e.Resources {
		if strings.Contains(resource, "*") {
			p.change.Notef("what %s in kube_encryption_resources stands for is encrypted as it is next written", resource)
		} else {
			rewrites = append(rewrites, script.RewriteObjects(resource, api.KubectlFlags()...))
		}
	}
	plan.Add(api.Host.Task("encryption.rewrite", "store the "+strings.Join(e.Resources, " and ")+" anew, encrypted",
		tasks.Retry(3, api.Host.Run(rewrites...))))
	var ends []tasks.Task
	for _, s := range p.usable() {
		ends = append(ends, s.host.Task("encryption.finish", "mark the encryption as done", s.host.Remove(rewriteMarker)))
	}
	plan.Add(ends...)
	return plan
}

// encryptionDifferences are what cannot change once a server has a key.
func (p *settingsPlanner) encryptionDifferences(s *server) []spec.Difference {
	k, rule := p.want.Kubernetes, s.encryptionRule()
	differs := func(variable, what, remedy string) []spec.Difference {
		return []spec.Difference{{Host: s.host.Name, Variables: []string{variable}, What: what, Remedy: remedy}}
	}
	if !s.readsEncrypted() || hasOtherEncryptionFile(s) {
		return nil
	}
	if k.APIServer.Flags.Flags()[encryptionFlag] == "" {
		return differs(encryptionVariable, "the API servers, which have encrypted the Secrets", "set it to true")
	}
	if k.Encryption == nil {
		return nil
	}
	remedy := "set it back, or edit " + s.encryptionFile() + " as Kubernetes' manual describes"
	if have := yamltree.Texts(yamltree.Child(rule, "resources")); !slices.Equal(have, k.Encryption.Resources) {
		return differs("kube_encryption_resources", "what is encrypted, which is "+strings.Join(have, ", "), remedy)
	}
	if !strings.Contains(s.host.Outputs["encryption"], k.Encryption.Algorithm+":") {
		return differs("kube_encryption_algorithm", "that of the key in use", remedy)
	}
	sum := sha256.Sum256([]byte(base64.StdEncoding.EncodeToString([]byte(k.Encryption.Token))))
	if k.Encryption.Token != "" && !strings.Contains(s.host.Outputs["encryption"], fmt.Sprintf("%x", sum[:8])) {
		return differs("kube_encrypt_token", "the key in use", remedy)
	}
	return nil
}
