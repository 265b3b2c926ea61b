package deprecations

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/inventory"
)

const flagsVar = "etcd_extra_vars"

var (
	etcdMinor  = regexp.MustCompile(`^v?3\.(\d{1,3})\b`)
	writtenKey = regexp.MustCompile(`(?m)(?:^|[{,])\s*["']?([\w-]+)["']?\s*:`)
)

// checkFlags finds the keys of etcd_extra_vars that etcd no longer knows.
func (c *checker) checkFlags() {
	for _, d := range c.byName[flagsVar] {
		minor, known := c.etcdMinor(d)
		if !known {
			continue
		}
		keys, secret := c.keysOf(d)
		for _, key := range keys {
			if replacement, dropped := etcdflag.Dropped(etcdflag.Name(key), minor); dropped {
				c.reportFlag(d, key, replacement, minor, secret)
			}
		}
	}
}

func (c *checker) reportFlag(d *inventory.Definition, key, replacement string, minor int, secret bool) {
	found := c.at(d, c.rules.ByID["etcd-flag-dropped"], "")
	subject := "a flag"
	if !secret {
		subject, found.Name, found.Replacement = key, key, spelledLike(key, replacement)
		found.Line = c.sources.lineOf(d, regexp.MustCompile(`(?:^|[^\w-])(`+regexp.QuoteMeta(key)+`)["']?\s*:`))
	}
	found.problem = fmt.Sprintf("%s sets %s, which etcd 3.%d no longer has.", flagsVar, subject, minor)
	found.action = useOrRemove(found.Replacement)
	if secret {
		found.action = "Remove or replace it."
	}
	c.report(found)
}

// spelledLike writes a flag, or flag=value, as an environment variable if key is one.
func spelledLike(key, flag string) string {
	name, value, hasValue := strings.Cut(flag, "=")
	if name != "" && strings.HasPrefix(key, "ETCD_") {
		name = etcdflag.EnvName(name)
	}
	if hasValue {
		return name + ": " + value
	}
	return name
}

// etcdMinor is the minor version of the etcd that gets the flags in d.
func (c *checker) etcdMinor(d *inventory.Definition) (int, bool) {
	version := c.EtcdVersion
	if version == "" {
		version = c.pinnedEtcdVersion(d)
	}
	match := etcdMinor.FindStringSubmatch(version)
	if match == nil {
		return 0, false
	}
	minor, err := strconv.Atoi(match[1])
	return minor, err == nil
}

func (c *checker) pinnedEtcdVersion(d *inventory.Definition) string {
	for _, host := range c.view.HostsOf(d) {
		if pinned := winner(c.view, host, "etcd_version"); pinned != nil {
			value := c.value(pinned)
			return fmt.Sprint(value.Data)
		}
	}
	return ""
}

// keysOf lists a map's keys. Where its values cannot be had, its text still shows them.
func (c *checker) keysOf(d *inventory.Definition) (keys []string, secret bool) {
	value := c.value(d)
	if flags, ok := value.Data.(*inventory.Map); ok {
		for _, key := range flags.Keys() {
			keys = append(keys, fmt.Sprint(key))
		}
		return keys, value.Secret
	}
	for _, match := range writtenKey.FindAllStringSubmatch(c.sources.valueText(d), -1) {
		keys = append(keys, match[1])
	}
	return keys, false
}
