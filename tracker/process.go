package tracker

import (
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// ID identifies one process until the next boot. It stays the same through an exec, and differs from that of any
// other process with the same PID. IDs can be compared with ==, and the zero ID means no process.
type ID struct{ id event.ID }

// PID returns the number that the caller's /proc shows.
func (id ID) PID() int { return id.id.PID }

// StartTicks returns the start time that /proc/PID/stat shows.
func (id ID) StartTicks() uint64 { return process.IDFromEvent(id.id).StartTicks }

// String returns the ID as brood's reports write it.
func (id ID) String() string { return id.id.String() }

// Process is a thread group. Later versions may add fields.
type Process struct {
	ID ID
	// Parent is the process that created it, even if that has ended since. It is zero for the root. For an Adopted
	// process it is the parent at the time of adoption.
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

	// Name, Executable and Script can hold arbitrary bytes. Script is the base name of what an interpreter runs, or a
	// JVM's jar or main class. Argv is set only with [Options.FullArgv].
	Name, Executable, Script string
	Argv                     []string

	// Peak is the highest that each figure has been since its last exec.
	Peak *Memory
	// Now is its current memory. It is set only in a snapshot, for a running process.
	Now *Memory
	// CPU is the time that its threads have run. For an Adopted process, it counts from the call of [Follow].
	CPU *time.Duration
	// Waits is as in a [Timing].
	Waits *Waits
	// Exit is nil while it runs.
	Exit *Exit
}

// Memory is an amount of memory.
type Memory struct {
	// RSS is the resident set size. In a sum, a shared page counts once for each process that maps it.
	RSS uint64
	// Private is anonymous RSS plus swap. In the peak of a sum, a page that is still shared after a fork counts once,
	// and one that has been copied counts twice.
	Private uint64
}

// Exit is how a process ended.
type Exit struct {
	// Status is nil if the exit was not seen, and only inferred from the process being gone.
	Status *syscall.WaitStatus
	// Memory is its memory when it ended.
	Memory    *Memory
	OOMKilled bool
	// Crashed says that it was OOM-killed, or that it was part of a browser and died of a fault such as SIGSEGV.
	Crashed bool
	// Sender sent the signal that ended it. It is nil if none did, if that was the kernel, and under [Options.Poll].
	Sender *Sender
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
	if from.Timed {
		p.CPU = new(from.Time.Run)
	}
	if !from.Ended {
		return p
	}
	exit := from.Exit
	p.Exit = &Exit{OOMKilled: exit.OOMKilled, Crashed: from.Crashed}
	if exit.Observed {
		p.Exit.Status = new(exit.Status)
	}
	if sender := exit.Sender; sender != nil && sender.ID.PID != 0 {
		p.Exit.Sender = &Sender{PID: sender.ID.PID, Name: sender.Name}
	}
	if exit.Measured {
		p.Exit.Memory = new(Memory(exit.Usage))
	}
	return p
}
