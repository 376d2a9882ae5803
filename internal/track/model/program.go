package model

import (
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// Exec implements event.Sink.
func (m *Model) Exec(e event.Exec) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil {
		return
	}
	p.live.programSince = e.At
	p.live.execed = true
	if p.isBrowser() && e.Image.Executable != "" && e.Image.Executable != p.program.Executable {
		p.leaveOwnBrowser()
	}
	if name, kind, isMark := parseMarkArguments(e.Image); isMark {
		m.markForCreator(p, name, kind)
	} else {
		invocation := m.replaceProgram(p, e.Image, e.UID)
		m.followRuntime(p, &invocation, e.MountNamespace)
		m.markOrNameStep(p, &invocation)
		m.markIfTestProcess(p, &invocation, e.Image.Directory, e.MountNamespace)
	}
	m.enterSpace(p, e.Space, nil)
	m.addScopeIfWorker(p)
}

// Title implements event.Sink. A child of a browser's zygote takes its flags from its title,
// and keeps its names. Other programs can put anything in their titles, so those are ignored.
func (m *Model) Title(e event.Title) {
	m.advance(e.At)
	p := m.find(e.Process)
	if p == nil {
		return
	}
	if p.live.execed && !p.live.mayLackType && p.claim.Role != browser.Browser {
		return // Its exec gave the true arguments.
	}
	if e.Cut {
		p.recordCutLine()
	}
	image := event.Image{Name: e.Name, Executable: p.program.Executable, Args: e.Args, Retitled: true, Truncated: e.Cut}
	invocation := browser.Parse(image)
	invocation.Names, invocation.UID = p.program.Names, p.program.UID
	switch claim := browser.ClaimOf(&invocation); {
	case p.claim.Role == browser.Browser:
		if claim.Role == browser.Browser {
			m.setClaim(p, claim)
		}
	case claim.IsTyped() || claim.Role == browser.Crashpad:
		m.setProgram(p, &invocation, image)
	}
}

// replaceProgram records that a process runs a new program.
func (m *Model) replaceProgram(p *process, image event.Image, uid uint32) program.Invocation {
	invocation := browser.Parse(image)
	invocation.UID = uid
	if !p.live.programInherited {
		invocation.InheritScripts(&p.program.Names)
	}
	p.live.names = nil
	m.setProgram(p, &invocation, image)
	if image.Cut {
		p.recordCutLine()
	}
	return invocation
}

// setProgram stores the part of an invocation that may be kept, and derives the process's roles from it.
func (m *Model) setProgram(p *process, invocation *program.Invocation, image event.Image) {
	stored := invocation.Program
	if image.Retitled && stored.Flags != nil {
		stored.Flags = browser.WithProfile(stored.Flags, image.Profile)
	}
	for job := range openJobs(p.currentAndPendingJobs()) {
		job.keepArguments(&stored, invocation.Command)
	}
	p.classifyDaemon(invocation)
	p.program = m.intern(stored)
	p.live.programInherited = false
	m.setClaim(p, browser.ClaimOf(invocation))
	p.live.mayLackType = image.Retitled && !p.claim.IsTyped()
	m.reassignCrashpad(p, p.family().HandlerPID(invocation))
}

// recordCutLine counts a command line or title that was cut short. In a browser
// that makes the evidence incomplete, because roles are read from the flags.
func (p *process) recordCutLine() {
	for job := range openJobs(p.live.jobs) {
		job.cutLines++
		if p.browser != nil {
			job.RecordGap("a command line in a browser was cut as the kernel's ring ran short, " +
				"so a role or a profile may be missing")
		}
	}
}

type programKey struct {
	names program.Names
	uid   uint32
}

const maxInternedPrograms = 4096

// intern returns a shared copy of p if it has no arguments, so that a million runs of one compiler need one Program.
func (m *Model) intern(p program.Program) *program.Program {
	if p.Flags != nil || p.Argv != nil || p.Truncated {
		return new(p)
	}
	key := programKey{p.Names, p.UID}
	shared := m.programs[key]
	if shared == nil {
		if len(m.programs) >= maxInternedPrograms {
			clear(m.programs)
		}
		shared = new(p)
		m.programs[key] = shared
	}
	return shared
}

// programWithUID returns the program of p with the given user. If p is nil, the program has no name.
func (m *Model) programWithUID(p *process, uid uint32) *program.Program {
	if p == nil {
		return m.intern(program.Program{UID: uid})
	}
	if p.program.UID == uid {
		return p.program
	}
	changed := *p.program
	changed.UID = uid
	return m.intern(changed)
}
