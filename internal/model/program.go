package model

import (
	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/event"
)

// Program is what may be kept of a process's image. It never changes, and
// processes share it.
type Program struct {
	Name, Executable string
	// Script is the base name of what an interpreter runs.
	Script string
	// Flags are those that would be no secret if the program is Chromium.
	Flags browser.Command
	// Argv is kept only while a job of the process asks for it.
	Argv      []string
	Truncated bool
	UID       uint32
}

type programKey struct {
	name, executable, script string
	uid                      uint32
}

const maxInternedPrograms = 4096

// intern lets the million runs of one compiler share a Program.
func (m *Model) intern(program Program) *Program {
	if program.Flags != nil || program.Argv != nil || program.Truncated {
		return new(program)
	}
	key := programKey{program.Name, program.Executable, program.Script, program.UID}
	known := m.programs[key]
	if known == nil {
		if len(m.programs) >= maxInternedPrograms {
			clear(m.programs)
		}
		known = new(program)
		m.programs[key] = known
	}
	return known
}

// programOf returns what p, which may be nil, runs, but as the given user.
func (m *Model) programOf(p *process, uid uint32) *Program {
	if p == nil {
		return m.intern(Program{UID: uid})
	}
	if p.program.UID == uid {
		return p.program
	}
	program := *p.program
	program.UID = uid
	return m.intern(program)
}

// describe gives a process its program, and draws what follows from that.
func (m *Model) describe(p *process, image event.Image, uid uint32) {
	parse := browser.SplitArgs
	if image.Retitled {
		parse = browser.ParseCommand
	}
	command := parse(image.Args)
	program := Program{
		Name: image.Name, Executable: image.Executable, UID: uid, Truncated: image.Truncated,
		Script: ScriptOf(image.Name, image.Executable, command), Flags: command.PublicFlags(),
	}
	if image.Retitled && program.Flags != nil {
		program.Flags = program.Flags.WithProfile(image.Profile)
	}
	for job := range openJobs(p.run.jobs) {
		job.keepArguments(&program, command, len(image.Args))
		job.noteDaemonClient(image.Executable, image.Name)
	}
	p.program = m.intern(program)
	p.run.untitled, p.run.renamed = false, ""
	p.claimed = browser.RoleOf(image.Executable, command)
	if p.claimed.ProvesBrowser() {
		m.recogniseCreatorOf(p)
	}
	p.updateRole()
	if p.isStrayCrashpad() {
		m.placeStrayCrashpads()
	}
	m.claimCrashpad(p, command.CrashpadPID())
}

// maxKeptBytes bounds what one job's command lines can take of a shared agent.
const maxKeptBytes = 64 << 20

// keepArguments gives a program the long arguments that the job has room for.
func (j *Job) keepArguments(program *Program, command []string, size int) {
	profile, _ := program.Flags.Flag("user-data-dir")
	if !j.FullArgv {
		size = len(profile)
	}
	if j.keptBytes += size; size > 0 && j.keptBytes > maxKeptBytes {
		program.Flags, program.Truncated = program.Flags.WithProfile(""), true
	} else if j.FullArgv {
		program.Argv = command
	}
}

// Rename notes the name that a live process has given itself. It serves only
// to match --keep: a title can hold arguments, so it is never shown.
func (m *Model) Rename(id event.ID, name string) {
	if p := m.find(id); p != nil {
		p.run.renamed = name
	}
}
