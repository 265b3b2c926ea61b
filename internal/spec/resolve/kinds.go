package resolve

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/etcdspray/etcdspray/internal/spec"
)

var (
	anyText = textKind("text", schema{Type: []string{"string", "number", "boolean"}}, func(text string) (any, error) {
		return text, nil
	})

	mapping     = mappingOf("a mapping", func(any) bool { return true })
	flatMapping = mappingOf("a mapping of scalars and lists", isScalarOrList)

	boolean = textKind("true or false", schema{Type: []string{"boolean", "string", "integer"}, Pattern: booleanPattern}, parseBoolean)

	duration = textKind("a duration such as 5s or 1h30m", schema{Type: []string{"string"}}, parseDuration)

	memorySize = textKind("a size such as 512M or 2G, or 0",
		schema{Type: []string{"string", "integer"}, Pattern: spec.SizePattern}, parseSize)

	cronSchedule = textKind("a cron schedule such as \"0 3 * * *\"", schema{Type: []string{"string"}}, parseSchedule)

	release     = versionKind("1.34.3", func(spec.Version) error { return nil })
	etcdRelease = versionKind("3.6.14", func(v spec.Version) error {
		if v.Major != 3 || v.Minor < spec.OldestEtcdMinor || v.Minor > spec.NewestEtcdMinor {
			return fmt.Errorf("only etcd 3.%d to 3.%d is supported", spec.OldestEtcdMinor, spec.NewestEtcdMinor)
		}
		return nil
	})

	port     = integer(1, 65535)
	word     = matching("a name of letters, digits, dots, dashes and underscores", `^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	imageTag = matching("an image tag, with or without @sha256:<hex>", `^[A-Za-z0-9_][A-Za-z0-9_.-]*(@sha256:[0-9a-f]{64})?$`)
	checksum = matching("sha256:<hex> or sha512:<hex>", `^((sha256:)?[0-9a-fA-F]{64}|sha512:[0-9a-fA-F]{128})$`)
	gate     = matching("Name=true or Name=false", `^\w+=(true|True|false|False)$`)

	// A colon would split a docker volume, and the root is never a directory of ours.
	directory = textKind("an absolute path without a colon", schema{Type: []string{"string"}, Pattern: `^/[^:]+$`}, parseDirectory)
	// systemd starts no program whose path has these characters.
	programDirectory = textKind("an absolute path without a colon, a quote or a backslash", directory.schema, parseProgramDirectory)
	blkioWeight      = textKind("a whole number from 10 to 1000, or 0", integer(0, 1000).schema, parseBlkioWeight)
	interval         = validText("a duration such as 5m, or 0", func(text string) bool {
		d, err := time.ParseDuration(text)
		return err == nil && d >= 0
	}).orNumber()
	retention = validText("a number of hours, or a duration such as 30m", func(text string) bool {
		_, notHours := strconv.ParseUint(text, 10, 31)
		d, notDuration := time.ParseDuration(text)
		return notHours == nil || notDuration == nil && d >= 0
	}).orNumber()
	ipAddress  = validText("an IP address", isIP)
	ip6Address = validText("an IPv6 address", func(text string) bool { return isIP(text) && strings.Contains(text, ":") })
	hostName   = validText("an IP address or a DNS name", func(text string) bool { return isIP(text) || isDNSName(text) })
	altName    = validText("an IP address or a DNS name", func(text string) bool {
		return isIP(text) || isDNSName(strings.TrimPrefix(text, "*."))
	})
	subnet = validText("a subnet such as 10.233.0.0/18", func(text string) bool {
		_, err := netip.ParsePrefix(text)
		return err == nil
	})
	memberURL  = validText("a URL of the form https://host:port", func(text string) bool { return isEndpoint(text, "https") })
	listenURLs = validText("URLs of the form http://address:port, comma-separated", func(text string) bool {
		return !slices.ContainsFunc(strings.Split(text, ","), func(u string) bool { return !isEndpoint(u, "http", "https") })
	})
	webURL = validText("an http or https URL", func(text string) bool {
		u, err := url.Parse(text)
		return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	})
	repository = validText("a registry or an image repository, without a scheme", func(text string) bool {
		_, err := name.NewRepository(text + "/image")
		return err == nil && !strings.Contains(text+"/", "//")
	})
)

func versionKind(example string, supported func(spec.Version) error) kind {
	s := schema{Type: []string{"string"}, Pattern: spec.VersionPattern}
	k := textKind("a full version such as "+example, s, func(text string) (any, error) {
		v, err := spec.ParseVersion(text)
		if err != nil {
			return nil, errKind
		}
		return strings.TrimPrefix(text, "v"), supported(v)
	})
	parseText := k.parse
	k.parse = func(data any) (any, error) {
		if _, isNumber := data.(float64); isNumber {
			return nil, errors.New("YAML reads it as a number, in which 1.30 is 1.3; add the patch level")
		}
		return parseText(data)
	}
	return k
}

// parseSize gives bytes.
func parseSize(text string) (any, error) {
	bytes, ok := spec.ParseSize(text)
	if !ok {
		return nil, errKind
	}
	return bytes, nil
}

func parseBoolean(text string) (any, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return nil, errKind
}

func parseDuration(text string) (any, error) {
	if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return d, nil
	}
	return nil, errKind
}

func parseSchedule(text string) (any, error) {
	_, err := spec.Calendar(text)
	return text, err
}

func parseDirectory(text string) (any, error) {
	if !path.IsAbs(text) || path.Clean(text) == "/" || strings.Contains(text, ":") {
		return nil, errKind
	}
	return path.Clean(text), nil
}

func parseProgramDirectory(text string) (any, error) {
	if strings.ContainsAny(text, `"'\`) {
		return nil, errKind
	}
	return parseDirectory(text)
}

func parseBlkioWeight(text string) (any, error) {
	if text == "0" {
		return int64(0), nil
	}
	return integer(10, 1000).parse(text)
}
