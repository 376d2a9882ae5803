package model

import (
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

type programKey struct {
	names program.Names
	uid   uint32
}

const maxInternedPrograms = 4096

// intern lets the million runs of one compiler share a Program.
func (m *Model) intern(p program.Program) *program.Program {
	if p.Flags != nil || p.Argv != nil || p.Truncated {
		return new(p)
	}
	key := programKey{p.Names, p.UID}
	known := m.programs[key]
	if known == nil {
		if len(m.programs) >= maxInternedPrograms {
			clear(m.programs)
		}
		known = new(p)
		m.programs[key] = known
	}
	return known
}

// programOf returns what p, which may be nil, runs, but as the given user.
func (m *Model) programOf(p *process, uid uint32) *program.Program {
	if p == nil {
		return m.intern(program.Program{UID: uid})
	}
	if p.program.UID == uid {
		return p.program
	}
	other := *p.program
	other.UID = uid
	return m.intern(other)
}

// replaceProgram is for a process that runs a new program.
func (m *Model) replaceProgram(p *process, image event.Image, uid uint32) program.Invocation {
	invocation := browser.Parse(image)
	if !p.run.inherited {
		invocation.Follow(&p.program.Names)
	}
	invocation.UID, p.run.names = uid, nil
	m.setProgram(p, &invocation, image)
	if image.Cut {
		p.noteCutLine()
	}
	return invocation
}

// retitle gives a zygote's child the flags in its title, and leaves it its names.
// Other programs put what they like in their titles, so those are dropped.
func (m *Model) retitle(p *process, title event.Title) {
	if p.run.execed && p.claim.Role != browser.Browser {
		return // Its exec has told more than a title can.
	}
	if title.Cut {
		p.noteCutLine()
	}
	image := event.Image{Name: title.Name, Executable: p.program.Executable, Args: title.Args, Retitled: true, Truncated: title.Cut}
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

// noteCutLine tells the jobs of a process that its command line or title was cut.
// That costs a browser more than a name: its roles are read from them.
func (p *process) noteCutLine() {
	for job := range openJobs(p.run.jobs) {
		job.cutLines++
		if p.browser != nil {
			job.NoteGap("a command line in a browser was cut as the kernel's ring ran short, so a role or a profile may be missing")
		}
	}
}

// setProgram stores what may be kept of an invocation, and works out the roles
// that follow from it.
func (m *Model) setProgram(p *process, invocation *program.Invocation, image event.Image) {
	stored := invocation.Program
	if image.Retitled && stored.Flags != nil {
		stored.Flags = browser.WithCertainProfile(stored.Flags, image.Profile)
	}
	for job := range openJobs(p.concerned()) {
		job.keepArguments(&stored, invocation.Command, len(image.Args))
	}
	p.noteDaemon(invocation)
	p.program, p.run.inherited = m.intern(stored), false
	m.setClaim(p, browser.ClaimOf(invocation))
	m.claimCrashpad(p, p.family().HandlerPID(invocation))
}

// maxKeptBytes bounds what one job's command lines can take of a shared agent.
const maxKeptBytes = 64 << 20

// keepArguments gives a program the long arguments that the job has room for.
func (j *Job) keepArguments(p *program.Program, command []string, size int) {
	if !j.FullArgv {
		size = browser.ProfileBytes(p.Flags)
	}
	if j.keptBytes += size; size > 0 && j.keptBytes > maxKeptBytes {
		p.Flags, p.Truncated = browser.WithoutProfile(p.Flags), true
	} else if j.FullArgv {
		p.Argv = command
	}
}
