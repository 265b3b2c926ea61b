package resolve

import (
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func nodeOn(t *testing.T, facts spec.Facts, vars string) *spec.Node {
	facts.Machine = "x86_64"
	return build(t, load(t, vars).With(Observed{Facts: map[string]*spec.Facts{"a": &facts}})).Hosts["a"].Node
}

func TestAnOldGlibcGetsTheStaticContainerd(t *testing.T) {
	for _, test := range []struct {
		minor    int
		vars     string
		isStatic bool
	}{
		{34, "", true},
		{35, "", false},
		{28, "containerd_version: 1.7.20", false},
		{28, "containerd_static_binary: false", false},
		{28, "containerd_download_url: http://mirror/containerd.tar.gz", false},
		{41, "containerd_static_binary: true", true},
	} {
		f := nodeOn(t, spec.Facts{Glibc: spec.Version{Major: 2, Minor: test.minor}}, test.vars).Files["containerd"]
		hasItsChecksum := f.Checksum == publishedChecksums()[releaseFile{"containerd-static", "amd64", "2.3.4"}]
		if strings.Contains(f.URL, "-static-") != test.isStatic || hasItsChecksum != test.isStatic {
			t.Errorf("%+v gets %+v", test, f)
		}
	}
}

func TestCgroupV1IsAllowedInKubeadmToo(t *testing.T) {
	const allows = "kubelet_fail_cgroup_v1: false"
	spectest.Equal(t, "with v1", nodeOn(t, spec.Facts{CgroupV1: true}, allows).Ignores("SystemVerification"), true)
	spectest.Equal(t, "with v2", nodeOn(t, spec.Facts{}, allows).Ignores("SystemVerification"), false)
	spectest.Equal(t, "by default", nodeOn(t, spec.Facts{CgroupV1: true}, "").RefusesCgroupV1(), true)
}

func TestOldestEtcdFollowsKubeadmsPatchReleases(t *testing.T) {
	for kubernetes, want := range map[string]string{
		"1.30.3": "3.4.13", "1.31.13": "3.5.11", "1.31.14": "3.5.24", "1.33.5": "3.5.11", "1.34.1": "3.5.21", "1.36.0": "3.5.24",
	} {
		v, _ := spec.ParseVersion(kubernetes)
		spectest.Equal(t, kubernetes, spec.OldestEtcdFor(v).String(), want)
	}
}
