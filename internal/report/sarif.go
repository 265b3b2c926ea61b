package report

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
)

// The parts of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID string `json:"id"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int       `json:"startLine"`
				Snippet   sarifText `json:"snippet,omitzero"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
)

func (r *report) writeSARIF(w io.Writer) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver.Name = "etcdspray"
	rules := []sarifRule{}
	for _, f := range slices.Concat(r.findings, r.unappliedNotes()) {
		index := slices.Index(rules, sarifRule{f.Rule})
		if index < 0 {
			index, rules = len(rules), append(rules, sarifRule{f.Rule})
		}
		result := sarifResult{
			RuleID: f.Rule, RuleIndex: index, Level: string(f.Severity), Message: sarifText{f.Message}, Locations: locate(f),
		}
		if f.Severity == deprecations.Info {
			result.Level = "note"
		}
		if f.Replacement != "" && !strings.Contains(f.Message, "Use "+f.Replacement) {
			result.Message.Text += " Use: " + f.Replacement
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver.Rules = rules
	return encode(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func locate(f deprecations.Finding) []sarifLocation {
	if f.File == "" || f.File == "-e" || f.File == "-i" {
		return nil
	}
	var location sarifLocation
	location.Physical.Artifact.URI = uri(f.File)
	if f.Line > 0 {
		location.Physical.Region.StartLine = f.Line
		location.Physical.Region.Snippet.Text = f.Source
	}
	return []sarifLocation{location}
}

// uri is relative where it can be, since viewers match it against a checkout.
func uri(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	u := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		u.Scheme = "file"
	}
	return u.String()
}
