package main

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	model "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// metricHelp has every metric, without its prefix. docs/unattended.md lists them too.
var metricHelp = map[string]string{
	"healthy":                              "1 if status has found no problem of any kind.",
	"status_timestamp_seconds":             "When status ran.",
	"status_failed":                        "1, with the error's code, if status could not look at the cluster.",
	"problems":                             "The number of problems with an ID.",
	"voters":                               "The number of voting members.",
	"quorum_margin":                        "How many more voters may fail before quorum is lost. Below 0, it is lost.",
	"has_leader":                           "1 if a member is known to lead.",
	"alarm":                                "1 if any member has the alarm.",
	"member_healthy":                       "1 if the member serves.",
	"member_is_leader":                     "1 if the member leads.",
	"db_size_bytes":                        "The size of the member's database.",
	"db_size_in_use_bytes":                 "The part of it that defrag would keep.",
	"db_quota_bytes":                       "The size at which the member takes no more writes.",
	"apiserver_ready":                      "1 if the API server is ready.",
	"node_ready":                           "1 if the node is Ready.",
	"certificate_expiry_timestamp_seconds": "When the first certificate that is in use expires.",
	"backup_age_seconds":                   "The age of the newest backup in a place. It is +Inf if the place has none.",
	"drift_changes":                        "The number of changes that apply would make.",
}

type labels map[string]string

// metrics gathers gauges, each with the cluster's label if it has one.
type metrics struct {
	label    string
	now      time.Time
	families map[string]*model.MetricFamily
}

func newMetrics(label string, now time.Time) *metrics {
	m := &metrics{label, now, map[string]*model.MetricFamily{}}
	m.add("status_timestamp_seconds", float64(now.Unix()), nil)
	return m
}

func (m *metrics) add(name string, value float64, with labels) {
	if m.families[name] == nil {
		m.families[name] = &model.MetricFamily{
			Name: new("etcdspray_" + name), Help: new(metricHelp[name]), Type: model.MetricType_GAUGE.Enum(),
		}
	}
	all := labels{"cluster": m.label}
	maps.Copy(all, with)
	sample := &model.Metric{Gauge: &model.Gauge{Value: &value}}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if all[key] != "" {
			sample.Label = append(sample.Label, &model.LabelPair{Name: &key, Value: new(all[key])})
		}
	}
	m.families[name].Metric = append(m.families[name].Metric, sample)
}

func one(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func (m *metrics) addStatus(s *workflow.Status) {
	m.add("healthy", one(s.Healthy), nil)
	problems := map[string]float64{}
	for _, p := range s.Problems {
		problems[p.ID]++
	}
	for _, id := range slices.Sorted(maps.Keys(problems)) {
		m.add("problems", problems[id], labels{"id": id})
	}
	m.addCluster(spec.MainService.Name, s.Report)
	if s.Events != nil {
		m.addCluster(spec.EventsService.Name, *s.Events)
	}
	for _, server := range s.APIServers {
		m.add("apiserver_ready", one(server.Ready), labels{"host": server.Host})
	}
	for _, n := range s.Nodes {
		m.add("node_ready", one(n.Ready), labels{"node": n.Name})
	}
	if !s.CertificatesExpire.IsZero() {
		m.add("certificate_expiry_timestamp_seconds", float64(s.CertificatesExpire.Unix()), nil)
	}
	if s.Stored != nil {
		m.addBackupAge(spec.MainService.Name, s.Stored.Folder, s.Stored.Created)
	}
}

func (m *metrics) addCluster(name string, r etcd.Report) {
	var voters, healthy int
	for _, member := range r.Members {
		of := labels{"etcd": name, "member": cmp.Or(member.Name, member.ID), "host": member.Host}
		m.add("member_healthy", one(member.Healthy), of)
		m.add("member_is_leader", one(member.Leader), of)
		if member.Size > 0 {
			m.add("db_size_bytes", float64(member.Size), of)
			m.add("db_size_in_use_bytes", float64(member.SizeInUse), of)
			m.add("db_quota_bytes", float64(member.Quota), of)
		}
		if !member.Learner {
			voters++
			healthy += int(one(member.Healthy))
		}
	}
	of := labels{"etcd": name}
	m.add("voters", float64(voters), of)
	m.add("quorum_margin", float64(healthy-(voters/2+1)), of)
	m.add("has_leader", one(slices.ContainsFunc(r.Members, func(member etcd.Member) bool { return member.Leader })), of)
	for _, alarm := range []string{"NOSPACE", "CORRUPT"} {
		isOn := slices.ContainsFunc(r.Alarms, func(text string) bool { return strings.Contains(text, alarm) })
		m.add("alarm", one(isOn), labels{"etcd": name, "alarm": alarm})
	}
	if !r.NewestBackup.IsZero() {
		m.addBackupAge(name, "hosts", r.NewestBackup)
	}
}

func (m *metrics) addBackupAge(cluster, place string, taken time.Time) {
	age := math.Inf(1)
	if !taken.IsZero() {
		age = max(0, m.now.Sub(taken).Truncate(time.Second).Seconds())
	}
	m.add("backup_age_seconds", age, labels{"etcd": cluster, "place": place})
}

func (m *metrics) addDrift(changes int) { m.add("drift_changes", float64(changes), nil) }

func (m *metrics) print(w io.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(m.families)) {
		if _, err := expfmt.MetricFamilyToText(w, m.families[name]); err != nil {
			return err
		}
	}
	return nil
}

// printFailedStatus leaves a collector something to alert on.
func printFailedStatus(w io.Writer, label string, code errorCode) error {
	m := newMetrics(label, time.Now())
	m.add("healthy", 0, nil)
	m.add("status_failed", 1, labels{"code": string(code)})
	return m.print(w)
}
