package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Version is a release of etcd or Kubernetes. The zero value means unknown.
type Version struct{ Major, Minor, Patch int }

// VersionPattern matches what ParseVersion reads. The suffix covers image tags such as 3.6.5-0.
const VersionPattern = `^v?(\d{1,3})\.(\d{1,3})\.(\d{1,3})(?:[-+][\w.+-]+)?$`

var versionRegexp = regexp.MustCompile(VersionPattern)

// ParseVersion reads MAJOR.MINOR.PATCH, with or without a leading v.
func ParseVersion(text string) (Version, error) {
	match := versionRegexp.FindStringSubmatch(text)
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a version of the form MAJOR.MINOR.PATCH", text)
	}
	part := func(i int) int {
		n, _ := strconv.Atoi(match[i]) // The pattern allows only digits.
		return n
	}
	return Version{part(1), part(2), part(3)}, nil
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// IsZero reports whether the version is unknown.
func (v Version) IsZero() bool { return v == Version{} }

// Compare orders versions as cmp.Compare orders numbers.
func (v Version) Compare(other Version) int { return cmp.Compare(v.Number(), other.Number()) }

// AtLeast reports whether v is the given release or a later one.
func (v Version) AtLeast(major, minor, patch int) bool {
	return v.Compare(Version{major, minor, patch}) >= 0
}

// Number orders versions as Compare does.
func (v Version) Number() int64 { return int64(v.Major)*1e6 + int64(v.Minor)*1e3 + int64(v.Patch) }

// The minor versions of etcd 3 that are supported.
const (
	OldestEtcdMinor = 4
	NewestEtcdMinor = 7
)

// RecommendedEtcd is the patch release to use of a minor version of etcd 3. It is zero for one that is not supported.
func RecommendedEtcd(minor int) Version {
	return map[int]Version{4: {3, 4, 45}, 5: {3, 5, 33}, 6: {3, 6, 14}, 7: {3, 7, 1}}[minor]
}

// OldestEtcdFor is the oldest external etcd that a release of kubeadm accepts.
func OldestEtcdFor(kubernetes Version) Version {
	raisedIn, isKnown := map[int]int{31: 14, 32: 10, 33: 6, 34: 2}[kubernetes.Minor]
	switch {
	case kubernetes.Minor < 31:
		return Version{3, 4, 13}
	case !isKnown || kubernetes.Patch >= raisedIn:
		return Version{3, 5, 24}
	case kubernetes.Minor == 34:
		return Version{3, 5, 21}
	}
	return Version{3, 5, 11}
}

// GlibcFor is the version of glibc that a release of containerd is linked with.
func GlibcFor(containerd Version) Version {
	if containerd.AtLeast(2, 0, 5) {
		return Version{Major: 2, Minor: 35}
	}
	return Version{}
}
