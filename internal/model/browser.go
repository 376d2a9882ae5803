package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/chromium"
	"github.com/brood/brood/internal/event"
)

type browser struct {
	root      *process
	processes int
	ledger    ledger
}

func (p *process) isBrowser() bool { return p.browser != nil && p.browser.root == p }

// recogniseCreatorOf makes a browser of the process that started child, which
// has just shown a --type.
func (m *Model) recogniseCreatorOf(child *process) {
	root := child.parent
	if root == nil || root.run == nil || root.isBrowser() || child.id.Start < root.run.since || root.program.hasType() {
		return
	}
	// An orphan hangs from init, which is no browser for that.
	if child.uncertain && !sameProgram(root.program, child.program) {
		return
	}
	outer := root.browser
	b := &browser{root: root}
	isMember := func(p *process) bool {
		branch := p.branchBelow(root)
		return p.browser == outer && (p == root || branch != nil && branch.id.Start >= root.run.since)
	}
	for _, p := range m.liveWhere(isMember) {
		m.joinBrowser(p, b)
	}
	for job := range openJobs(root.run.jobs) {
		for _, p := range slices.Backward(job.finished) {
			if p.exit.At < root.run.since {
				break
			}
			if isMember(p) {
				m.joinBrowser(p, b)
			}
		}
	}
	// Its sum was not kept until now, but was never below its own figures.
	b.ledger.peak.RSS = max(b.ledger.peak.RSS, root.peak.RSS)
	b.ledger.peak.Private = max(b.ledger.peak.Private, root.peak.Private)
}

func (m *Model) joinBrowser(p *process, b *browser) {
	if old := p.browser; old != nil {
		old.processes--
		if p.run != nil {
			old.ledger.leave(p)
		}
	}
	p.browser = b
	b.processes++
	p.updateRole()
	if p.run != nil {
		b.ledger.enter(p)
		b.ledger.settle(m.now)
	}
}

func (p *process) updateRole() {
	switch {
	case p.isBrowser():
		p.role = chromium.Browser
	case p.claimed != chromium.NoRole && (p.browser != nil || p.uncertain || p.claimed == chromium.Driver):
		p.role = p.claimed
	case p.browser != nil:
		p.role = chromium.Helper
	default:
		p.role = chromium.NoRole
	}
	if p.run == nil || p.run.space == nil {
		return
	}
	for _, sh := range p.run.space.shares {
		if sh.holder == p {
			sh.setRole(p.role)
		}
	}
}

// claimCrashpad brings a browser's crashpad handlers into it where lineage
// cannot: they double-fork, which neither polling nor adoption sees. A member
// names the first, and that starts a second at once to watch over itself.
func (m *Model) claimCrashpad(member *process, pid int) {
	isStray := func(p *process) bool { return p.claimed == chromium.Crashpad && p.browser == nil && p.uncertain }
	first := m.live[pid]
	if member.browser == nil || first == nil || !isStray(first) {
		return
	}
	m.joinBrowser(first, member.browser)
	seconds := m.liveWhere(func(p *process) bool {
		delay := p.id.Start - first.id.Start
		return isStray(p) && !p.program.Flags.Has("monitor-self") && delay >= 0 && delay < event.Time(time.Second)
	})
	if first.program.Flags.Has("monitor-self") && len(seconds) > 0 {
		m.joinBrowser(seconds[0], member.browser)
	}
}

func (p *Program) hasType() bool { return p.Flags.Has("type") }

func sameProgram(a, b *Program) bool {
	if a.Executable == "" || b.Executable == "" {
		return a.Name == b.Name
	}
	return a.Executable == b.Executable
}
