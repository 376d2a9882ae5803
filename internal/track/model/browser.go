package model

import (
	"cmp"
	"path"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
	"github.com/brood/brood/internal/track/model/memory"
)

// A browser's own command line rarely proves that it is one. It is usually recognised
// later, when a child claims a role that only browsers start, such as a renderer.

// Browser is a browser process with all its descendants.
type Browser struct {
	Root      event.ID
	Family    browser.Family
	Processes int
	Peak      memory.Peak
	Time      cpu.Time
	Profile   string
}

// browserTree is the model's record of a [Browser]. A process is only in the innermost browser around it.
type browserTree struct {
	root   *process
	family browser.Family
	// program is what the root ran while it was this browser.
	program *program.Program
	// outer is the browser that the root was in before, or nil.
	outer     *browserTree
	processes int
	// orphanedCrashpads counts the crash handlers that were assigned to it without a known lineage.
	orphanedCrashpads int
	ledger            memory.Ledger
	cpu               cpu.Account
}

func (p *process) isBrowser() bool { return p.browser != nil && p.browser.root == p }

// family returns the family of the process's browser, or else that of the role that it claims.
func (p *process) family() browser.Family {
	if p.browser != nil && p.role != browser.Driver {
		return p.browser.family
	}
	return p.claim.Family
}

// setClaim records the role that a process claims, and recognises any browser that this proves.
func (m *Model) setClaim(p *process, claim browser.Claim) {
	// A browser's forked child has the same title, but is not a second browser.
	isForkOfBrowser := p.browser != nil && p.browser.program.Executable == p.program.Executable
	if claim.Role == browser.Browser && claim.Proven && !isForkOfBrowser {
		m.makeBrowser(p, claim.Family)
	}
	// If the creator is known, only being in a browser proves a claim.
	claim.Proven = claim.Proven && p.creatorUnknown
	p.claim = claim
	if claim.Role.ProvesBrowser() && p.parent != nil {
		m.recogniseParentOf(p, browser.NoRole)
		m.recogniseParentOf(p.parent, claim.Role)
		m.recheckAncestors(p)
	}
	p.updateRole()
	if p.isOrphanedCrashpad() {
		m.assignOrphanedCrashpads()
	}
}

// recogniseParentOf makes a browser of a child's parent, if the child proves it to be one.
// grandchildRole is the role that one of the child's own children claims, or NoRole.
func (m *Model) recogniseParentOf(child *process, grandchildRole browser.Role) {
	root := child.parent
	if root == nil || root.live == nil || root.isBrowser() || child.id.Start < root.live.programSince {
		return
	}
	isClaimedBelowRoot := func(role browser.Role) bool {
		return len(m.liveWhere(func(p *process) bool {
			return p.claim.Family == child.claim.Family && p.claim.Role == role && p.descendsFrom(root)
		})) > 0
	}
	evidence := browser.Child{
		Program: child.program, Claim: child.claim, Forked: grandchildRole,
		HasRelative: isClaimedBelowRoot, MayBeOrphan: child.creatorUnknown,
		ParentIsFromZygote: root.parent != nil && root.parent.role == browser.Zygote,
	}
	if browser.IsBrowser(root.program, evidence) {
		m.makeBrowser(root, child.claim.Family)
	}
}

// recheckAncestors tries again to recognise each ancestor of p that has a child of p's family.
// Some families need descendants in two roles, and p may be the second.
func (m *Model) recheckAncestors(p *process) {
	if p.parent.isBrowser() || p.parent.role == browser.Zygote {
		return
	}
	isChildOfAncestor := func(other *process) bool {
		return other.claim.Family == p.claim.Family && other.parent != nil && p.descendsFrom(other.parent)
	}
	for _, child := range m.liveWhere(isChildOfAncestor) {
		m.recogniseParentOf(child, browser.NoRole)
	}
}

// makeBrowser makes a browser of a live process and of all that it has started since its last exec.
func (m *Model) makeBrowser(root *process, family browser.Family) {
	for ancestor := range root.ancestors() {
		ancestor.proveDriver()
	}
	b := cmp.Or(root.live.formerBrowser, &browserTree{root: root})
	b.program, b.family = root.program, family
	b.outer = root.browser
	isMember := func(p *process) bool {
		branch := p.branchBelow(root)
		return p.browser == b.outer && (p == root || branch != nil && branch.id.Start >= root.live.programSince)
	}
	for _, p := range m.liveWhere(isMember) {
		m.joinBrowser(p, b)
	}
	for job := range openJobs(root.live.jobs) {
		for _, p := range slices.Backward(job.finished) {
			if p.exit.At < root.live.programSince {
				break
			}
			if isMember(p) {
				m.joinBrowser(p, b)
			}
		}
	}
	m.assignOrphanedCrashpads()
}

// joinBrowser moves a live or finished process into a browser.
func (m *Model) joinBrowser(p *process, b *browserTree) {
	if old := p.browser; old != nil {
		old.processes--
		if p.live != nil {
			p.leaveLedger(&old.ledger)
		}
	}
	if p != b.root {
		b.cpu.Include(cpu.Time{Usage: p.time.Usage}) // What its waits have cost overlaps with the root's.
	} else if p.live.formerBrowser == nil {
		b.cpu.Include(p.time)
	}
	p.browser = b
	b.processes++
	p.updateRole()
	b.ledger.IncludeMemberPeak(p.peak, m.now)
	if p.live != nil {
		p.enterLedger(&b.ledger)
		b.ledger.UpdatePeaks(m.now)
	}
}

// leaveOwnBrowser takes a root that has exec'd another program out of its browser. The other
// members stay. If the root becomes a browser again, it continues the same one.
func (p *process) leaveOwnBrowser() {
	b := p.browser
	p.leaveLedger(&b.ledger)
	b.processes--
	p.live.formerBrowser = b
	p.browser = b.outer
	if p.browser != nil {
		p.browser.processes++
	}
}

func (p *process) updateRole() {
	p.role = browser.RoleOf(p.claim, p.browser != nil)
	if p.isBrowser() {
		p.role = browser.Browser
	}
	if p.live != nil && p.live.space != nil {
		p.live.space.SetRole(p.id, p.role)
	}
}

// isOrphanedCrashpad reports whether p is a crash handler whose creator was not seen.
// Handlers double-fork, so polling finds them as orphans.
func (p *process) isOrphanedCrashpad() bool {
	return p.claim.Role == browser.Crashpad && p.creatorUnknown && !p.adopted
}

// assignOrphanedCrashpads guesses the browser of each orphaned handler. A browser starts its
// handlers in its first moments, so each goes to the newest browser that may have started it.
func (m *Model) assignOrphanedCrashpads() {
	for _, handler := range m.liveWhere(func(p *process) bool { return p.isOrphanedCrashpad() && p.browser == nil }) {
		candidates := m.liveWhere(func(p *process) bool { return p.isBrowser() && p.mayHaveStarted(handler) })
		if n := len(candidates); n > 0 {
			candidates[n-1].browser.orphanedCrashpads++
			m.joinBrowser(handler, candidates[n-1].browser)
		}
	}
}

// mayHaveStarted reports whether the browser process p lacks a crash handler, and this one fits.
func (p *process) mayHaveStarted(handler *process) bool {
	b := p.browser
	return b.family == handler.claim.Family && b.orphanedCrashpads < b.family.Handlers() &&
		p.id.Start <= handler.id.Start && p.program.UID == handler.program.UID &&
		path.Dir(p.program.Executable) == path.Dir(handler.program.Executable) &&
		slices.Equal(p.live.jobs, handler.live.jobs)
}

// reassignCrashpad corrects the guess for a handler whose PID is in a member's arguments. Often no member has it.
func (m *Model) reassignCrashpad(member *process, pid int) {
	handler := m.live[pid]
	if handler == nil || !handler.isOrphanedCrashpad() || member.browser == nil || handler.browser == member.browser {
		return
	}
	if handler.browser != nil {
		handler.browser.orphanedCrashpads--
	}
	member.browser.orphanedCrashpads++
	m.joinBrowser(handler, member.browser)
}

func (p *process) isUnprovenDriver() bool { return p.claim.Role == browser.Driver && !p.claim.Proven }

func (p *process) proveDriver() {
	if p.isUnprovenDriver() {
		p.claim.Proven = true
		p.updateRole()
	}
}

// UnprovenDrivers returns the live processes that are named like a browser's driver, but have not started a browser.
func (m *Model) UnprovenDrivers() []event.ID { return idsOf(m.liveWhere((*process).isUnprovenDriver)) }

// ProveDriver records that one of the UnprovenDrivers listens on a port, which makes it a driver.
func (m *Model) ProveDriver(id event.ID) {
	if p := m.find(id); p != nil {
		p.proveDriver()
	}
}

// browserViews returns the browsers whose root is listed.
func (j *Job) browserViews(l listing) (views []Browser) {
	seen := map[*browserTree]bool{}
	for _, p := range l {
		if b := p.browser; b != nil && !seen[b] && l.has(b.root) {
			seen[b] = true
			views = append(views, Browser{
				Root: b.root.id, Family: b.family, Processes: b.processes,
				Peak: b.ledger.Peak(), Time: b.cpu.Time().Minus(j.cpu.browsersBefore[b]),
				Profile: b.family.Profile(b.program.Flags),
			})
		}
	}
	return views
}
