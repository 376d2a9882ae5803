package build

import (
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// figures holds the values that a report.Process points to, so that they take one allocation instead of seven.
type figures struct {
	exit      report.Exit
	peak      event.Usage
	atExit    event.Usage
	at        report.Millis
	status    int
	oomKilled bool
}

func (b *builder) buildProcesses() {
	b.processes = make([]report.Process, len(b.Processes))
	for i := range b.Processes {
		from := &b.Processes[i]
		b.processes[i] = report.Process{
			ID: from.ID.String(), PID: from.ID.PID, StartTicks: process.IDFromEvent(from.ID).StartTicks,
			Parent: b.reference(from.Parent), Browser: b.reference(from.Browser), Role: report.Role(from.Role.String()),
			Program: b.program(from), Started: b.since(from.ID.Start), PeakMark: from.PeakMark,
			Adopted: from.Adopted, ParentInferred: from.ParentInferred,
			Crashed: from.Crashed, Leaked: from.Leaked, Kept: from.Kept,
		}
		if from.Mark != nil {
			b.processes[i].Mark = *from.Mark
		}
		if from.Container != nil {
			b.processes[i].Container = from.Container.ID
		}
		if b.Namespace != (event.ID{}) {
			b.processes[i].NamespacePID = from.Nesting.PIDFor(b.Namespace, from.ID.PID)
		}
		b.addFigures(&b.processes[i], from)
	}
}

func (b *builder) addFigures(p *report.Process, from *model.Process) {
	exit := from.Exit
	f := &figures{peak: from.Peak, atExit: exit.Usage, oomKilled: exit.OOMKilled, at: b.since(exit.At)}
	if from.Timed {
		p.Timing = b.timing(from.Time, b.Lifetime(from))
	}
	if reading, ok := b.Readings[from.ID]; ok {
		p.Now = &report.Now{Memory: report.Memory{RSSBytes: reading.RSS, PrivateBytes: reading.Private}}
	}
	if from.Measured {
		p.PeakRSSBytes, p.PeakPrivateBytes = &f.peak.RSS, &f.peak.Private
	}
	if !from.Ended {
		return
	}
	p.Exit = &f.exit
	switch {
	case exit.Observed && exit.Status.Signaled():
		f.status = int(exit.Status.Signal())
		f.exit = report.Exit{Signal: &f.status, At: &f.at}
	case exit.Observed:
		f.status = exit.Status.ExitStatus()
		f.exit = report.Exit{Code: &f.status, At: &f.at}
	default:
		f.exit.NoticedAt = &f.at
	}
	if exit.Sender != nil {
		f.exit.Sender = b.sender(*exit.Sender)
	}
	if exit.Traced {
		f.exit.OOMKilled = &f.oomKilled
	}
	if exit.Measured {
		f.exit.Memory = report.Memory{RSSBytes: &f.atExit.RSS, PrivateBytes: &f.atExit.Private}
	}
}

func (b *builder) process(id event.ID) *report.Process { return &b.processes[b.Index(id)] }

// reference returns a pointer to a process's ID field, which may be filled in later. It returns nil for the zero
// ID.
func (b *builder) reference(id event.ID) *string {
	if id == (event.ID{}) {
		return nil
	}
	return &b.process(id).ID
}

type programKey struct {
	program *program.Program
	family  browser.Family
	role    browser.Role
}

func (b *builder) program(p *model.Process) *report.Program {
	// The flags that are safe to show depend on the role, because other programs' flags may hold secrets.
	key := programKey{program: p.Program, family: p.Family, role: p.Role}
	if known := b.programs[key]; known != nil {
		return known
	}
	from := p.Program
	shown := &report.Program{
		Name: from.Name, Executable: from.Executable, Script: from.Script, StartScripts: from.StartScripts(),
		UID: new(from.UID), ArgvTruncated: from.Truncated, Flags: p.Family.PublicFlags(from.Flags),
		Label: report.LabelFor(report.Role(p.Role.String()), &from.Names),
	}
	// A helper can be any program, whose --profile may be a secret.
	if p.Role == browser.Helper {
		shown.Flags = browser.WithoutProfile(shown.Flags)
	}
	if b.FullArgv {
		shown.Argv = from.Argv
	}
	b.programs[key] = shown
	return shown
}
