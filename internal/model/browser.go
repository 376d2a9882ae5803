package model

import (
	"cmp"
	"path"
	"slices"

	"github.com/brood/brood/internal/browser"
)

type browserTree struct {
	root *process
	// program is the root's while it was this browser, and outer the browser around it.
	program   *Program
	outer     *browserTree
	processes int
	strays    int // crashpad handlers that joined without lineage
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
	b := cmp.Or(root.run.wasBrowser, &browserTree{root: root})
	b.program, b.outer = root.program, outer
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
	m.placeStrayCrashpads()
}

func (m *Model) joinBrowser(p *process, b *browserTree) {
	if old := p.browser; old != nil {
		old.processes--
		if p.run != nil {
			old.ledger.leave(p)
		}
	}
	p.browser = b
	b.processes++
	p.updateRole()
	// The sum was not kept until now, but was never below a member's own figures.
	b.ledger.peak.cover(p.peak)
	if p.run != nil {
		b.ledger.enter(p)
		b.ledger.settle(m.now)
	}
}

// retire takes a root that has exec'd another program out of its browser. The
// members that it had stay, and are joined by more if it proves a browser again.
func (p *process) retire() {
	b := p.browser
	b.ledger.leave(p)
	b.processes--
	if p.browser, p.run.wasBrowser = b.outer, b; p.browser != nil {
		p.browser.processes++
	}
}

func (p *process) updateRole() {
	switch {
	case p.isBrowser():
		p.role = browser.Browser
	case p.claimed != browser.NoRole && (p.browser != nil || p.uncertain || p.claimed == browser.Driver):
		p.role = p.claimed
	case p.browser != nil:
		p.role = browser.Helper
	default:
		p.role = browser.NoRole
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

// placeStrayCrashpads gives a browser to the handlers that polling found as
// orphans, since they double-fork. A browser starts two in its first moments, so
// each goes to the latest that started before it and has room.
func (m *Model) placeStrayCrashpads() {
	for _, stray := range m.liveWhere(func(p *process) bool { return p.isStrayCrashpad() && p.browser == nil }) {
		candidates := m.liveWhere(func(p *process) bool {
			return p.isBrowser() && p.browser.strays < 2 && p.id.Start <= stray.id.Start && p.program.UID == stray.program.UID &&
				path.Dir(p.program.Executable) == path.Dir(stray.program.Executable) && slices.Equal(p.run.jobs, stray.run.jobs)
		})
		if n := len(candidates); n > 0 {
			candidates[n-1].browser.strays++
			m.joinBrowser(stray, candidates[n-1].browser)
		}
	}
}

// claimCrashpad corrects that guess where a member names its handler. Often none does.
func (m *Model) claimCrashpad(member *process, pid int) {
	handler := m.live[pid]
	if handler == nil || !handler.isStrayCrashpad() || member.browser == nil || handler.browser == member.browser {
		return
	}
	if handler.browser != nil {
		handler.browser.strays--
	}
	member.browser.strays++
	m.joinBrowser(handler, member.browser)
}

func (p *process) isStrayCrashpad() bool {
	return p.claimed == browser.Crashpad && p.uncertain && !p.adopted
}

func (p *Program) hasType() bool { return p.Flags.Has("type") }

func sameProgram(a, b *Program) bool {
	if a.Executable == "" || b.Executable == "" {
		return a.Name == b.Name
	}
	return a.Executable == b.Executable
}
