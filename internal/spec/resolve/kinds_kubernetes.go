package resolve

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

const (
	labelName  = `([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?`
	labelValue = `([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?`
)

var (
	quantity = matching("a quantity such as 100m or 256Mi", `^[0-9]+(\.[0-9]+)?([mkMGTPE]|[KMGTPE]i)?$`)
	dnsLabel = matching("a name of lower-case letters, digits and dashes", `^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	taint    = matching("key=value:NoSchedule, with PreferNoSchedule or NoExecute as other effects",
		`^`+labelName+`(-|(=`+labelValue+`)?:(NoSchedule|PreferNoSchedule|NoExecute)-?)$`)
	nameServer = validText("an IP address, with or without a port", func(text string) bool {
		_, err := netip.ParseAddrPort(text)
		return err == nil || isIP(text)
	})

	labels    = kind{"a mapping of label names to their values", parseLabels, schema{Type: []string{"object"}}}
	lines     = kind{"text", parseLines, schema{Type: []string{"string"}}}
	flowList  = kind{"a list of subnets", parseFlowList, schema{Type: []string{"array", "string"}}}
	yamlList  = kind{"YAML text that holds a list", parseYAMLList, schema{Type: []string{"string", "array"}}}
	base64PEM = kind{"a PEM certificate in base64", parseBase64PEM, schema{Type: []string{"string"}}}
)

var validLabelValue = regexp.MustCompile(`^` + labelValue + `$`)

var labelNames = textMapOf("", `^`+labelName+`$`)

// parseLabels spells a boolean as Ansible does, since that is what Kubespray has put on nodes.
func parseLabels(data any) (any, error) {
	parsed, err := labelNames.parse(data)
	if err != nil {
		return nil, err
	}
	all := parsed.(map[string]string)
	for key, value := range data.(*inventory.Map).All() {
		name := fmt.Sprint(key)
		if on, isBoolean := value.(bool); isBoolean {
			all[name] = map[bool]string{true: "True", false: "False"}[on]
		}
		if !validLabelValue.MatchString(all[name]) {
			return nil, fmt.Errorf("Kubernetes refuses the value of %s", name) //nolint:staticcheck // It is a name.
		}
	}
	return all, nil
}

func parseLines(data any) (any, error) {
	text, ok := data.(string)
	if !ok {
		return nil, errKind
	}
	return strings.TrimSpace(text), nil
}

// parseFlowList also takes text such as "[10.0.0.0/8]", which Kubespray pastes into a YAML file.
func parseFlowList(data any) (any, error) {
	if text, ok := data.(string); ok {
		var items []any
		if yaml.Unmarshal([]byte(text), &items) != nil {
			return nil, errKind
		}
		data = items
	}
	return listOf(anyText).parse(data)
}

func parseYAMLList(data any) (any, error) {
	items, isList := rules.Native(data).([]any)
	if text, isText := data.(string); isText {
		isList = yaml.Unmarshal([]byte(text), &items) == nil
	}
	if !isList {
		return nil, errKind
	}
	return items, nil
}

func parseBase64PEM(data any) (any, error) {
	text, _ := data.(string)
	decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if block, _ := pem.Decode(decoded); err != nil || block == nil {
		return nil, errKind
	}
	return string(decoded), nil
}
