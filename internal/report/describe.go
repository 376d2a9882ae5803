package report

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/text"
)

// The phrases in this file hold names whole and unescaped. Each view escapes them for its format.

// IsRenderer reports whether p renders a page or an extension.
func (p *Process) IsRenderer() bool { return p.Role == "renderer" || p.Role == "extension" }

// LabelFor returns what people call a process: "node test.js", "renderer".
func LabelFor(role Role, names *program.Names) string {
	switch role {
	case "renderer", "extension", "gpu", "utility", "zygote", "crashpad":
		return string(role)
	}
	return cmp.Or(names.Label(), string(role), "process")
}

// Title returns what to call the process.
func (p *Process) Title() string {
	if p.Program == nil {
		return "process"
	}
	return cmp.Or(p.Label, p.Name, "process")
}

// Names returns what the report shows of the names of a program.
func (p *Program) Names() *program.Names {
	return program.ShownNames(p.Name, p.Executable, p.Script, p.StartScripts)
}

// IsNamedBy reports whether a name given to --keep or --allow-crash means the process.
func (p *Process) IsNamedBy(name string) bool {
	return p.Names().Matches(name) || p.Role == "" && p.Label == name
}

// TitleWithPID distinguishes the process from others with its title: "renderer (pid 42)".
func (p *Process) TitleWithPID() string {
	if p.PID == 0 {
		return "an unlisted process"
	}
	return fmt.Sprintf("%s (pid %d)", p.Title(), p.PID)
}

// Fate says how and when a process ended: "exited 1 at 3.2 s".
func (p *Process) Fate() string {
	if p.Exit == nil {
		return "was still running"
	}
	return p.Exit.How() + At(p.Exit.At)
}

// How says in what way a process ended: "exited 1", "died of SIGSEGV".
func (e *Exit) How() string {
	switch {
	case e.isOOMKill():
		return "was OOM-killed"
	case e.Signal != nil:
		return "died of " + SignalName(*e.Signal)
	case e.Code != nil:
		return fmt.Sprintf("exited %d", *e.Code)
	}
	return "ended unobserved"
}

// SignalName returns "SIGTERM", or "signal 99" for a number that has no name.
func SignalName(number int) string {
	return cmp.Or(unix.SignalName(syscall.Signal(number)), fmt.Sprint("signal ", number))
}

// Why says in one sentence why the evidence is incomplete.
func (e Evidence) Why() string {
	why := text.JoinReasons(e.Reasons)
	if e.LostEvents > 0 && !strings.Contains(why, "lost") {
		why = strings.TrimSuffix(text.Count(int(min(e.LostEvents, maxCount)), "event", "events")+" lost; "+why, "; ")
	}
	return cmp.Or(why, "no reason was recorded")
}

func (m Millis) String() string {
	if m < 0 {
		return "-" + text.Duration(-m.Duration())
	}
	return text.Duration(m.Duration())
}

// At returns " at 4.2 s", or nothing for an unknown moment.
func At(moment *Millis) string {
	if moment == nil {
		return ""
	}
	return " at " + moment.String()
}

// PeakedIn returns `, peaked in "NAME"`, or nothing if no mark applied.
func (p *Process) PeakedIn() string {
	if p.PeakMark == nil || *p.PeakMark == "" {
		return ""
	}
	return `, peaked in "` + *p.PeakMark + `"`
}
