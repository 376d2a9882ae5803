package tracker

import (
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// ID names one process until the next boot, through execs and whoever else gets
// its PID. IDs can be compared, and the zero ID names nobody.
type ID struct{ id event.ID }

// PID returns the number that the caller's /proc shows.
func (id ID) PID() int { return id.id.PID }

// StartTicks returns the start time that /proc/PID/stat shows.
func (id ID) StartTicks() uint64 { return process.IDOf(id.id).StartTicks }

// String returns the id that a report would give.
func (id ID) String() string { return id.id.String() }

// Process is a thread group.
type Process struct {
	ID ID
	// Parent is its creator, whatever reparenting has happened since. It is zero
	// for the root, and for an Adopted process the parent that it had then.
	Parent ID
	// ParentInferred says that the creator is not known, and Parent is an ancestor.
	ParentInferred bool
	// Adopted says that it ran before [Follow] was called.
	Adopted bool

	// Browser is the main process of the browser that it belongs to, or zero.
	Browser ID
	// Role is "browser", "zygote", "renderer", "extension", "gpu", "utility",
	// "crashpad", "helper", "driver", or empty for none.
	Role string

	// Name, Executable and Script, the base name of what an interpreter runs or a
	// JVM's jar or main class, are arbitrary bytes. Argv needs [Options.FullArgv].
	Name, Executable, Script string
	Argv                     []string

	// Peak is the highest that each figure has been since its last exec.
	Peak *Memory
	// Now is set in a snapshot for a process that runs.
	Now *Memory
	// CPU is the time that its threads have run.
	CPU *time.Duration
	// Exit is nil while it runs.
	Exit *Exit
}

// Memory is an amount of memory.
type Memory struct {
	// RSS is the resident set. In a sum, a shared page counts for every process.
	RSS uint64
	// Private is anonymous RSS plus swap. In a sum's peak, a page that is shared
	// since a fork counts once, and one that was copied counts twice.
	Private uint64
}

// Exit is how a process ended.
type Exit struct {
	// Status is nil if the end was only inferred.
	Status *syscall.WaitStatus
	// Memory is what it held when it ended.
	Memory    *Memory
	OOMKilled bool
	// Crashed says that it was OOM-killed, or was a browser's member and died of
	// a fault such as SIGSEGV.
	Crashed bool
}

func processOf(from *model.Process) Process {
	program := from.Program
	p := Process{
		ID: ID{from.ID}, Parent: ID{from.Parent}, ParentInferred: from.ParentInferred, Adopted: from.Adopted,
		Browser: ID{from.Browser}, Role: from.Role.String(),
		Name: program.Name, Executable: program.Executable, Script: program.Script, Argv: slices.Clone(program.Argv),
	}
	if from.Measured {
		p.Peak = new(Memory(from.Peak))
	}
	if !from.Ended {
		return p
	}
	exit := from.Exit
	p.Exit = &Exit{OOMKilled: exit.OOMKilled, Crashed: from.Crashed}
	if exit.Observed {
		p.Exit.Status = new(exit.Status)
	}
	if exit.Measured {
		p.Exit.Memory = new(Memory(exit.Usage))
	}
	if exit.Traced {
		p.CPU = new(time.Duration(exit.CPU))
	}
	return p
}
