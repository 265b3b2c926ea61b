package templates

import (
	"crypto/sha256"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// CoreDNS gives its objects. The pods have the Corefile's checksum, so that a new one is rolled out, and a bad one stops at the first pod.
func CoreDNS(d *spec.DNS) []byte {
	corefile := render("Corefile", d)
	return render("coredns.yaml", struct {
		*spec.DNS
		Corefile, Checksum string
	}{d, string(corefile), fmt.Sprintf("%x", sha256.Sum256(append(corefile, d.Hosts...)))})
}

// Record is the ConfigMap that says what an add-on is being installed with.
func Record(name, variables string) []byte {
	return render("record.yaml", struct{ Name, Variables string }{name, variables})
}
