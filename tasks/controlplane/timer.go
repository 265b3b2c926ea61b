package controlplane

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// The timer of auto_renew_certificates has Kubespray's names, so that a host never has both tools'.
const (
	timerName = "k8s-certs-renew.timer"
	timerLink = "/etc/systemd/system/timers.target.wants/" + timerName
	// timerSpacing is in seconds, and leaves each control plane the time to come back before the next one restarts.
	timerSpacing = 600
)

// timerPaths lists the script, the unit and the timer.
func timerPaths(paths spec.Paths) []string {
	return []string{paths.Program("k8s-certs-renew.sh"), "/etc/systemd/system/k8s-certs-renew.service", "/etc/systemd/system/" + timerName}
}

func (p *settingsPlanner) planTimers() {
	var all []tasks.Task
	for i, s := range p.servers {
		if h := s.host; h.Usable() && (s.established() || slices.Contains(p.NewNodes, h)) {
			all = append(all, p.timerTasks(h, i)...)
		}
	}
	p.change.Timers.Add(all...)
}

func (p *settingsPlanner) timerTasks(h *host.Host, position int) []tasks.Task {
	const variable = "auto_renew_certificates"
	k, paths := p.want.Kubernetes, timerPaths(h.Paths)
	timer := h.Files[paths[2]]
	var task tasks.Task
	if k.Renewal.Calendar == "" {
		if timer == nil || !templates.IsOurs(timer) && !p.isSetForCluster(h.Name, variable) {
			return nil
		}
		task = h.Task("control-plane.unschedule", "end the scheduled renewal of certificates",
			h.Run(script.RemoveTimer(timerName, paths...)))
	} else {
		program, service, wanted := templates.Renewal{
			Host: p.want.Hosts[h.Name], Calendar: k.Renewal.Calendar, Delay: position * timerSpacing,
			Certificates: renewable(p.change.Oldest),
		}.Files()
		files := []host.File{
			{Path: paths[0], Mode: 0o700, Content: program},
			{Path: paths[1], Mode: 0o644, Content: service},
			{Path: paths[2], Mode: 0o644, Content: wanted},
		}
		// Kubespray's own timer is no difference until the cluster has been handed over.
		if len(h.Changed(files...)) == 0 && h.Exists(timerLink) || p.IsForeign() && timer != nil {
			return nil
		}
		// The link goes first and comes back last, so that a run which is cut short does all this again.
		task = h.Task("control-plane.schedule", "schedule the renewal of certificates",
			h.Remove(timerLink), h.Write(files...), h.Run(script.EnableTimer(timerName)))
		task.Diff = h.Diff(files...)
	}
	p.differs(spec.Difference{Host: h.Name, Variables: []string{variable}, What: "the timer that renews the certificates"})
	return []tasks.Task{task}
}
