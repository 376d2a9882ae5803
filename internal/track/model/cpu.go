package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

// Each reading of a process gives a slice of time, which goes to the accounts of its groups. The source reads all
// members about every 100 ms, and then calls EndCPUWindow.

// cpuState is the model's part in that.
type cpuState struct {
	// members has those of the open jobs, and some that no longer are.
	members []*process
	// groups has the accounts of the browsers and containers that have had a slice in this window.
	groups []groupAccount
	marks  markTimes
	// dying has the processes whose last figures are still to come, and that recentExits has no more room for.
	dying map[event.ID]*recentExit
	// dyingCount also counts those in recentExits.
	dyingCount int
	// dyingCheckedAt is when those were last checked for their age.
	dyingCheckedAt event.Time
}

// groupAccount is an account, and a job that the group is in.
type groupAccount struct {
	*cpu.Account
	job *Job
}

// processCPU is the state of one process's CPU time, until its last figures have come.
type processCPU struct {
	meter   cpu.Meter
	account cpu.Account
	// isListed says that it is among the model's members.
	isListed bool
	// isMarkCommand says that it is `brood mark`, and in no mark.
	isMarkCommand bool
}

// lifetime is the wall time in which a group has had a live process.
type lifetime struct {
	live   int
	since  event.Time
	before time.Duration
}

func (l *lifetime) begin(at event.Time) {
	if l.live == 0 {
		l.since = max(l.since, at)
	}
	l.live++
}

func (l *lifetime) end(at event.Time) {
	l.before, l.since = l.until(at), max(l.since, at)
	l.live--
}

func (l *lifetime) until(at event.Time) time.Duration {
	if l.live <= 0 {
		return l.before
	}
	return l.before + max(time.Duration(at-l.since), 0)
}

// CPU implements event.Sink.
func (m *Model) CPU(e event.CPU) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil {
		return
	}
	own, children := p.live.cpu.meter.Read(e)
	own = m.addOwnTime(p, &p.live.cpu, own, supplyOf(p.live.jobs))
	if cpu.IsWork(own.Demand(), own.Length()) {
		p.live.workedAt = e.At
	}
	for s := range p.ownScopes {
		s.ledger.WorkerWaited(own.From, own.To, own.Wait)
	}
	own.Usage = own.Plus(cpu.Usage{Run: children, Unseen: children})
	m.addToGroups(p.groups(), own)
}

// innermostOpen returns nil if none of the jobs is open.
func innermostOpen(jobs []*Job) *Job {
	for _, job := range slices.Backward(jobs) {
		if job.open {
			return job
		}
	}
	return nil
}

var unknownSupply cpu.Supply

// supplyOf returns the latest supply of a process that is in these jobs.
func supplyOf(jobs []*Job) *cpu.Supply {
	if job := innermostOpen(jobs); job != nil {
		return &job.cpu.supply
	}
	return &unknownSupply
}

// addOwnTime returns the slice as it has added it.
func (m *Model) addOwnTime(p *process, c *processCPU, s cpu.Slice, supply *cpu.Supply) cpu.Slice {
	s = supply.WithSteal(s)
	c.account.Add(s)
	p.time, p.timed = c.account.TimeUnder(supply), true
	// Its work is not the test's, but the test stands still while it waits.
	if c.isMarkCommand && p.parent != nil && p.parent.live != nil {
		m.cpu.marks.add(p.parent.live.scopes, cpu.Slice{From: s.From, To: s.To, Usage: cpu.Usage{Wait: s.Wait}})
	}
	return s
}

func (m *Model) addToGroups(g groups, s cpu.Slice) {
	innermost := innermostOpen(g.jobs)
	if innermost == nil || s.Usage == (cpu.Usage{}) {
		return
	}
	addTo := func(account *cpu.Account) {
		if account.Window() == (cpu.Slice{}) {
			m.cpu.groups = append(m.cpu.groups, groupAccount{account, innermost})
		}
		account.Add(s)
	}
	for job := range openJobs(g.jobs) {
		job.cpu.account.Add(s)
		if account := job.workers.addTime(g.scopes, s); account != nil {
			addTo(account)
		}
	}
	for c := range g.task.allContainers {
		addTo(&c.cpu)
	}
	if g.browser != nil {
		addTo(&g.browser.cpu)
	}
	m.cpu.marks.add(g.scopes, s)
}

// HasRecentMarks reports whether a span is open, or has just ended.
func (m *Model) HasRecentMarks() bool { return len(m.cpu.marks.scopes) > 0 }

// MemberPIDs appends the PIDs of the open jobs' live members.
func (m *Model) MemberPIDs(pids []uint32) []uint32 {
	m.cpu.dropFormerMembers()
	for _, p := range m.cpu.members {
		pids = append(pids, uint32(p.id.PID))
	}
	return pids
}

// addMember is for a live process that may have joined a job. The agent has far more processes than members.
func (c *cpuState) addMember(p *process) {
	if p.live.cpu.isListed || !p.isInOpenJob() {
		return
	}
	if len(c.members) == cap(c.members) {
		c.dropFormerMembers()
		c.members = slices.Grow(c.members, len(c.members)+16)
	}
	p.live.cpu.isListed = true
	c.members = append(c.members, p)
}

func (c *cpuState) dropFormerMembers() {
	c.members = slices.DeleteFunc(c.members, func(p *process) bool {
		if p.live != nil {
			p.live.cpu.isListed = p.isInOpenJob()
		}
		return !p.isInOpenJob()
	})
}

// EndCPUWindow is for a source that has just sent a reading of each member that has used anything. It returns the
// highest demand of a job in the window.
func (m *Model) EndCPUWindow(at event.Time) (demand time.Duration) {
	m.advance(at)
	m.cpu.dropFormerMembers()
	for _, p := range m.cpu.members {
		c := &p.live.cpu
		c.meter.Since = max(c.meter.Since, at)
		c.account.EndWindow(supplyOf(p.live.jobs))
		p.time = c.account.Time()
	}
	m.giveUpOnLostFigures()
	m.cpu.marks.endWindow(at)
	for _, group := range m.cpu.groups {
		group.EndWindow(supplyOf([]*Job{group.job}))
	}
	clear(m.cpu.groups)
	m.cpu.groups = m.cpu.groups[:0]
	for _, job := range m.jobs {
		demand = max(demand, job.cpu.account.Window().Demand())
		job.cpu.endWindow(at)
	}
	return demand
}
