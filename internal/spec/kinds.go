package spec

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/etcdspray/etcdspray/inventory"
)

// kind is the type of a variable.
type kind struct {
	// label completes "must be ...", in messages and in the reference.
	label string
	// parse gives a bool, int64, time.Duration, string, []string or map[string]string.
	// It may return errKind to say only that the value is not of this kind.
	parse  func(data any) (any, error)
	schema schema
}

var errKind = errors.New("wrong kind")

// scalar is the text that Ansible's templates would print for a value.
func scalar(data any) (string, bool) {
	switch v := data.(type) {
	case string:
		return v, true
	case bool:
		return strconv.FormatBool(v), true
	case int64:
		return strconv.FormatInt(v, 10), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	}
	return "", false
}

// textKind is a kind whose values are scalars that parse accepts.
func textKind(label string, s schema, parse func(string) (any, error)) kind {
	return kind{label, func(data any) (any, error) {
		text, ok := scalar(data)
		if !ok {
			return nil, errKind
		}
		if strings.ContainsFunc(text, unicode.IsControl) {
			return nil, errors.New("it holds a control character, such as a line break")
		}
		return parse(text)
	}, s}
}

func validText(label string, valid func(string) bool) kind {
	return textKind(label, schema{Type: []string{"string"}}, func(text string) (any, error) {
		if !valid(text) {
			return nil, errKind
		}
		return text, nil
	})
}

func matching(label, pattern string) kind {
	k := validText(label, regexp.MustCompile(pattern).MatchString)
	k.schema = schema{Type: []string{"string", "number"}, Pattern: pattern}
	return k
}

func oneOf(values ...string) kind {
	k := validText("one of "+strings.Join(values, ", "), func(text string) bool { return slices.Contains(values, text) })
	k.schema = schema{Enum: values}
	return k
}

func integer(least, most int64) kind {
	label := fmt.Sprintf("a whole number from %d to %d", least, most)
	s := schema{Type: []string{"integer", "string"}, Pattern: `^-?[0-9]+$`, Minimum: &least, Maximum: &most}
	if most == math.MaxInt64 {
		label, s.Maximum = fmt.Sprintf("a whole number, %d or more", least), nil
	}
	return textKind(label, s, func(text string) (any, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least || n > most {
			return nil, errKind
		}
		return n, nil
	})
}

func atLeast(least int64) kind { return integer(least, math.MaxInt64) }

func listOf(item kind) kind {
	return kind{"a list, each item " + item.label, func(data any) (any, error) {
		items, ok := data.([]any)
		if !ok {
			return nil, errKind
		}
		texts := make([]string, len(items))
		for i, data := range items {
			if _, err := item.parse(data); err != nil {
				return nil, fmt.Errorf("item %d is not", i+1)
			}
			texts[i], _ = scalar(data)
		}
		return texts, nil
	}, schema{Type: []string{"array"}, Items: item.schema.orTemplate()}}
}

func tableOf(label, keyPattern string) kind {
	validKey := regexp.MustCompile(keyPattern)
	return kind{label, func(data any) (any, error) {
		entries, ok := data.(*inventory.Map)
		if !ok {
			return nil, errKind
		}
		texts := map[string]string{}
		for k, data := range entries.All() {
			key, _ := scalar(k)
			if !validKey.MatchString(key) {
				return nil, fmt.Errorf("the key %q is not a valid name", key)
			}
			text, err := anyText.parse(data)
			if err != nil {
				return nil, fmt.Errorf("the value of %s is not one line of text", key)
			}
			texts[key] = text.(string)
		}
		return texts, nil
	}, schema{Type: []string{"object"}}}
}

var (
	anyText = textKind("text", schema{Type: []string{"string", "number", "boolean"}}, func(text string) (any, error) { return text, nil })

	// mapping is handed on as it is, to end up in a YAML or TOML file.
	mapping = kind{"a mapping", func(data any) (any, error) {
		if _, ok := data.(*inventory.Map); !ok {
			return nil, errKind
		}
		return data, nil
	}, schema{Type: []string{"object"}}}

	boolean = textKind("true or false", schema{Type: []string{"boolean", "string"}}, func(text string) (any, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return nil, errKind
	})

	duration = textKind("a duration such as 5s or 1h30m", schema{Type: []string{"string"}}, func(text string) (any, error) {
		if d, err := time.ParseDuration(text); err == nil && d > 0 {
			return d, nil
		}
		return nil, errKind
	})

	memorySize = textKind("a size such as 512M or 2G, or 0", schema{Type: []string{"string", "integer"}, Pattern: sizePattern.String()}, parseSize)

	cronSchedule = textKind("a cron schedule such as \"0 3 * * *\"", schema{Type: []string{"string"}}, func(text string) (any, error) {
		_, err := calendar(text)
		return text, err
	})

	release     = versionKind(func(Version) error { return nil })
	etcdRelease = versionKind(func(v Version) error {
		if v.Major != 3 || v.Minor < oldestEtcdMinor || v.Minor > newestEtcdMinor {
			return fmt.Errorf("only etcd 3.%d to 3.%d is supported", oldestEtcdMinor, newestEtcdMinor)
		}
		return nil
	})

	port     = integer(1, 65535)
	word     = matching("a name of letters, digits, dots, dashes and underscores", `^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	checksum = matching("sha256:<hex> or sha512:<hex>", `^((sha256:)?[0-9a-fA-F]{64}|sha512:[0-9a-fA-F]{128})$`)
	gate     = matching("Name=true or Name=false", `^\w+=([Tt]rue|[Ff]alse)$`)

	// A colon would split a docker volume, and the root is never a directory of ours.
	directory = textKind("an absolute path without a colon", schema{Type: []string{"string"}, Pattern: `^/[^:]+$`}, func(text string) (any, error) {
		if !path.IsAbs(text) || path.Clean(text) == "/" || strings.Contains(text, ":") {
			return nil, errKind
		}
		return path.Clean(text), nil
	})
	retention = validText("a number of hours, or a duration such as 30m", func(text string) bool {
		_, notHours := strconv.ParseUint(text, 10, 31)
		d, notDuration := time.ParseDuration(text)
		return notHours == nil || notDuration == nil && d >= 0
	})
	ipAddress = validText("an IP address", isIP)
	hostName  = validText("an IP address or a DNS name", func(text string) bool { return isIP(text) || isDNSName(text) })
	altName   = validText("an IP address or a DNS name", func(text string) bool {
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
		return err == nil && !strings.Contains(text, "//")
	})
)

func versionKind(supported func(Version) error) kind {
	k := textKind("a full version such as 1.34.3", schema{Type: []string{"string"}, Pattern: versionPattern.String()}, func(text string) (any, error) {
		v, err := ParseVersion(text)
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

var sizePattern = regexp.MustCompile(`^([0-9]{1,15}(?:\.[0-9]+)?)(?:([kKmMgGtT])i?)?[bB]?$`)

// parseSize counts in powers of 1024, as docker does.
func parseSize(text string) (any, error) {
	match := sizePattern.FindStringSubmatch(text)
	if match == nil {
		return nil, errKind
	}
	size, _ := strconv.ParseFloat(match[1], 64)
	if match[2] != "" {
		size *= math.Pow(1024, float64(1+strings.Index("kmgt", strings.ToLower(match[2]))))
	}
	if size >= math.MaxInt64 {
		return nil, errKind
	}
	return int64(size), nil
}

// Size reads a size such as 512M as bytes. It gives 0 for any other text.
func Size(text string) int64 {
	size, _ := parseSize(text)
	bytes, _ := size.(int64)
	return bytes
}

func isIP(text string) bool {
	addr, err := netip.ParseAddr(text)
	return err == nil && addr.Zone() == ""
}

var (
	dnsName       = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9_-]{0,62})(\.[A-Za-z0-9_]([A-Za-z0-9_-]{0,62}))*\.?$`)
	digitsAndDots = regexp.MustCompile(`^[0-9.]+$`)
)

// isDNSName leaves out mistyped addresses such as 10.0.0.300.
func isDNSName(text string) bool {
	return dnsName.MatchString(text) && !digitsAndDots.MatchString(text)
}

func isEndpoint(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) {
		return false
	}
	n, err := strconv.ParseUint(u.Port(), 10, 16)
	return err == nil && n > 0 && text == u.Scheme+"://"+hostPort(u.Hostname(), int(n)) && (isIP(u.Hostname()) || isDNSName(u.Hostname()))
}
