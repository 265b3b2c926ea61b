package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Version is a release of etcd or Kubernetes. The zero value means unknown.
type Version struct{ Major, Minor, Patch int }

// The suffix covers image tags such as 3.6.5-0.
var versionPattern = regexp.MustCompile(`^v?(\d{1,3})\.(\d{1,3})\.(\d{1,3})(?:[-+][\w.+-]+)?$`)

// ParseVersion reads MAJOR.MINOR.PATCH, with or without a leading v.
func ParseVersion(text string) (Version, error) {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a version of the form MAJOR.MINOR.PATCH", text)
	}
	part := func(i int) int { n, _ := strconv.Atoi(match[i]); return n }
	return Version{part(1), part(2), part(3)}, nil
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// IsZero reports whether the version is unknown.
func (v Version) IsZero() bool { return v == Version{} }

// Compare orders versions as cmp.Compare orders numbers.
func (v Version) Compare(other Version) int { return cmp.Compare(v.number(), other.number()) }

// AtLeast reports whether v is the given release or a later one.
func (v Version) AtLeast(major, minor, patch int) bool {
	return v.Compare(Version{major, minor, patch}) >= 0
}

func (v Version) number() int64 { return int64(v.Major)*1e6 + int64(v.Minor)*1e3 + int64(v.Patch) }

const (
	oldestEtcdMinor = 4
	newestEtcdMinor = 7
)

// steppingStones are the patches at which an upgrade should stop in each minor.
var steppingStones = map[int]Version{
	4: {3, 4, 45},
	5: {3, 5, 33},
	6: {3, 6, 14},
	7: {3, 7, 1},
}

// etcdFor is the etcd of a new cluster: the minor that Kubespray pairs with this Kubernetes,
// at a patch without known data corruption.
func etcdFor(kubernetes Version) Version {
	switch {
	case kubernetes.Minor <= 21:
		return steppingStones[4]
	case kubernetes.Minor <= 34:
		return steppingStones[5]
	}
	return steppingStones[6]
}

// pauseFor is the sandbox image tag that kubeadm expects.
func pauseFor(kubernetes Version) string {
	switch {
	case kubernetes.Minor <= 30:
		return "3.9"
	case kubernetes.Minor <= 33:
		return "3.10"
	case kubernetes.Minor <= 35:
		return "3.10.1"
	}
	return "3.10.2"
}

// upgradePath lists the versions to apply in turn, one minor at a time.
func upgradePath(from, to Version) []Version {
	var path []Version
	step := cmp.Compare(to.Minor, from.Minor)
	if stone := steppingStones[from.Minor]; step > 0 && from.Minor > oldestEtcdMinor && from.Compare(stone) < 0 {
		path = append(path, stone)
	}
	for minor := from.Minor + step; minor != to.Minor; minor += step {
		if stone, ok := steppingStones[minor]; ok {
			path = append(path, stone)
		}
	}
	return append(path, to)
}
