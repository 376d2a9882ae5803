package model

import "github.com/brood/brood/internal/track/event"

// Use is how many descriptors or processes a mark has taken and not given back.
type Use struct {
	Mark   string
	Amount int
}

// descriptorCount divides a process's open descriptors among the marks that opened them. Only their number is known,
// so the latest are taken to be closed first.
type descriptorCount struct {
	total  int
	layers []descriptorLayer
}

type descriptorLayer struct {
	count int
	marks *markChain
}

// Descriptors implements event.Sink.
func (m *Model) Descriptors(e event.Descriptors) {
	m.advance(e.At)
	if p := m.find(e.Process); p.isInOpenJob() {
		p.live.descriptors.update(e.Count, p.ownMarks())
	}
}

// ownMarks returns the current marks if the process has set the innermost itself, and otherwise nil. The marks of other
// processes come and go without a count of this one's descriptors.
func (p *process) ownMarks() *markChain {
	for s := range p.ownScopes {
		if s.span != nil {
			return p.currentMarks()
		}
	}
	return nil
}

func (d *descriptorCount) update(total int, marks *markChain) {
	for d.total > total {
		top := &d.layers[len(d.layers)-1]
		closed := min(top.count, d.total-total)
		top.count -= closed
		d.total -= closed
		if top.count == 0 {
			d.layers = d.layers[:len(d.layers)-1]
		}
	}
	if total > d.total {
		d.layers = append(d.layers, descriptorLayer{total - d.total, marks})
		d.total = total
	}
}

// usedMost returns the mark that has taken the most of what a member was refused, or nil.
func (j *Job) usedMost(p *process, r event.Refusal) *Use {
	amounts := map[string]int{}
	unexplained := int(r.Value)
	add := func(marks *markChain, amount int) {
		if name := marks.nameIn(j); name != nil {
			amounts[*name] += amount
			unexplained -= amount
		}
	}
	switch r.Limit {
	case event.OpenFilesLimit:
		for _, layer := range p.live.descriptors.layers {
			add(layer.marks, layer.count)
		}
	case event.UserTasksLimit, event.CgroupTasksLimit:
		for _, member := range j.model.live {
			if j.has(member) && (r.Limit == event.CgroupTasksLimit || member.program.UID == p.program.UID) {
				add(member.birthMarks, 1)
			}
		}
	default:
	}
	// Threads, other jobs and the time between marks use the limit too. The mark must exceed all of that together.
	most := Use{Amount: max(unexplained, 0)}
	for name, amount := range amounts {
		if amount > most.Amount || amount == most.Amount && name < most.Mark {
			most = Use{name, amount}
		}
	}
	if most.Mark == "" {
		return nil
	}
	return &most
}
