package tasks

import (
	"fmt"
	"slices"
)

// Step is a set of tasks that ends before the next begins.
// Hosts work side by side, unless a task is disruptive: then the tasks go one by one.
type Step struct {
	Tasks []Task
	// Outage lets disruptive tasks run together, for a service that is down anyway or is meant to be.
	Outage bool
	// Limit, unless it is zero, splits the step into batches of that many hosts, disruptive or not.
	// A batch is verified before the next begins.
	Limit int
}

// Plan is a list of steps.
type Plan []Step

// Add appends a step with the tasks, if there are any.
func (p *Plan) Add(tasks ...Task) { p.add(Step{Tasks: tasks}) }

// AddOutage appends a step in which disruptive tasks run together.
func (p *Plan) AddOutage(tasks ...Task) { p.add(Step{Tasks: tasks, Outage: true}) }

// AddBatches appends a step that takes at most limit hosts at a time.
func (p *Plan) AddBatches(limit int, tasks ...Task) { p.add(Step{Tasks: tasks, Limit: limit}) }

func (p *Plan) add(step Step) {
	if len(step.Tasks) > 0 {
		*p = append(*p, step)
	}
}

// Append puts other plans after this one.
func (p *Plan) Append(plans ...Plan) { *p = append(*p, slices.Concat(plans...)...) }

// Tasks lists every task in order.
func (p Plan) Tasks() []Task {
	var all []Task
	for _, step := range p {
		all = append(all, step.Tasks...)
	}
	return all
}

// Numbered gives a plan in which a host and an ID tell each task from all others: a host's second etcd.start is etcd.start#2.
func (p Plan) Numbered() Plan {
	type key struct{ host, id string }
	seen := map[key]int{}
	numbered := slices.Clone(p)
	for i := range numbered {
		numbered[i].Tasks = slices.Clone(p[i].Tasks)
		for j, t := range p[i].Tasks {
			seen[key{t.Host, t.ID}]++
			if n := seen[key{t.Host, t.ID}]; n > 1 {
				numbered[i].Tasks[j].ID = fmt.Sprintf("%s#%d", t.ID, n)
			}
		}
	}
	return numbered
}

// batches splits a step into the sets of tasks that run together.
func (s Step) batches() [][]Task {
	switch {
	case s.Limit > 0:
		var batches [][]Task
		for hosts := range slices.Chunk(byHost(s.Tasks), s.Limit) {
			batches = append(batches, slices.Concat(hosts...))
		}
		return batches
	case anyDisruptive(s.Tasks) && !s.Outage:
		return slices.Collect(slices.Chunk(s.Tasks, 1))
	}
	return [][]Task{s.Tasks}
}

func anyDisruptive(all []Task) bool {
	return slices.ContainsFunc(all, func(t Task) bool { return t.Disruptive })
}

// byHost keeps the order of the hosts, and of each one's tasks.
func byHost(all []Task) [][]Task {
	var groups [][]Task
	index := map[string]int{}
	for _, t := range all {
		if _, seen := index[t.Host]; !seen {
			index[t.Host] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[t.Host]] = append(groups[index[t.Host]], t)
	}
	return groups
}
