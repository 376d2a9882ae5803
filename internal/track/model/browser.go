package model

import (
	"cmp"
	"path"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// browserTree is a browser process with all that it started.
type browserTree struct {
	root   *process
	family browser.Family
	// program is the root's while it was this browser, and outer the browser around it.
	program   *program.Program
	outer     *browserTree
	processes int
	strays    int // crashpad handlers that joined without lineage
	ledger    ledger
}

func (p *process) isBrowser() bool { return p.browser != nil && p.browser.root == p }

// family is that of the process's browser, or else of the role that it claims.
func (p *process) family() browser.Family {
	if p.browser != nil && p.role != browser.Driver {
		return p.browser.family
	}
	return p.claim.Family
}

// setClaim notes the role that a process claims, and whom that shows to be a browser.
func (m *Model) setClaim(p *process, claim browser.Claim) {
	// A browser's forked child has the same title, and is no second browser.
	if isCopy := p.browser != nil && p.browser.program.Executable == p.program.Executable; claim.Role == browser.Browser && claim.Proven && !isCopy {
		m.makeBrowser(p, claim.Family)
	}
	// Outside a browser a claim needs proof, and only where the creator is unknown
	// can that be anything but the browser itself.
	claim.Proven = claim.Proven && p.uncertain
	if p.claim = claim; claim.Role.ProvesBrowser() && p.parent != nil {
		m.recogniseCreatorOf(p, browser.NoRole)
		m.recogniseCreatorOf(p.parent, claim.Role)
		m.recogniseBeside(p)
	}
	p.updateRole()
	if p.isStrayCrashpad() {
		m.placeStrayCrashpads()
	}
}

// recogniseCreatorOf makes a browser of the process that started child, if child
// shows it to be one. forked is the role that a child of child's has claimed.
func (m *Model) recogniseCreatorOf(child *process, forked browser.Role) {
	root := child.parent
	if root == nil || root.run == nil || root.isBrowser() || child.id.Start < root.run.since {
		return
	}
	beside := func(role browser.Role) bool {
		return len(m.liveWhere(func(p *process) bool {
			return p.claim.Family == child.claim.Family && p.claim.Role == role && p.branchBelow(root) != nil
		})) > 0
	}
	if browser.IsBrowser(root.program, browser.Child{Program: child.program, Claim: child.claim, Forked: forked, Beside: beside, MayBeOrphan: child.uncertain}) {
		m.makeBrowser(root, child.claim.Family)
	}
}

// recogniseBeside asks again about the older processes for which p may be the second sign.
func (m *Model) recogniseBeside(p *process) {
	if p.parent.isBrowser() || p.parent.role == browser.Zygote {
		return
	}
	for _, other := range m.liveWhere(func(q *process) bool {
		return q.claim.Family == p.claim.Family && q.parent != nil && p.branchBelow(q.parent) != nil
	}) {
		m.recogniseCreatorOf(other, browser.NoRole)
	}
}

// makeBrowser gathers a live root and all that it has started since its last exec.
func (m *Model) makeBrowser(root *process, family browser.Family) {
	for ancestor := range root.ancestors() {
		ancestor.proveDriver()
	}
	outer := root.browser
	b := cmp.Or(root.run.wasBrowser, &browserTree{root: root})
	b.program, b.outer, b.family = root.program, outer, family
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
	b.ledger.peak.cover(p.peak, m.now)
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
	if p.role = browser.RoleOf(p.claim, p.browser != nil); p.isBrowser() {
		p.role = browser.Browser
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
// orphans, since they double-fork. A browser starts them in its first moments, so
// each goes to the latest that started before it and has room.
func (m *Model) placeStrayCrashpads() {
	for _, stray := range m.liveWhere(func(p *process) bool { return p.isStrayCrashpad() && p.browser == nil }) {
		candidates := m.liveWhere(func(p *process) bool {
			return p.isBrowser() && p.browser.family == stray.claim.Family && p.browser.strays < p.browser.family.Handlers() &&
				p.id.Start <= stray.id.Start && p.program.UID == stray.program.UID &&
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
	return p.claim.Role == browser.Crashpad && p.uncertain && !p.adopted
}

func (p *process) isUnprovenDriver() bool { return p.claim.Role == browser.Driver && !p.claim.Proven }

func (p *process) proveDriver() {
	if p.isUnprovenDriver() {
		p.claim.Proven = true
		p.updateRole()
	}
}

// UnprovenDrivers returns the live processes that are named like a driver, and
// have not started a browser.
func (m *Model) UnprovenDrivers() []event.ID { return idsOf(m.liveWhere((*process).isUnprovenDriver)) }

// ProveDriver tells the model that one of those listens on a port.
func (m *Model) ProveDriver(id event.ID) {
	if p := m.find(id); p != nil {
		p.proveDriver()
	}
}
