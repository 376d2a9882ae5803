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

// The words in this file hold names as they are. Each renderer escapes them.

const (
	nameRunes    = 48
	markRunes    = 120
	namedReasons = 3
)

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

// Title returns the process's label, cut to fit a line. It makes one up in an older report.
func (p *Process) Title() string {
	known := cmp.Or(p.Program, &Program{})
	return Shorten(cmp.Or(known.Label, LabelFor(p.Role, known.Names())), nameRunes)
}

// Names returns what the report shows of the names of a program.
func (p *Program) Names() *program.Names {
	return program.ShownNames(p.Name, p.Executable, p.Script, p.StartScripts)
}

// IsNamedBy reports whether a name given to --keep or --allow-crash means the process.
func (p *Process) IsNamedBy(name string) bool {
	return p.Names().Matches(name) || p.Role == "" && p.Label == name
}

// TitleWithPID tells the process from others of its kind.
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
	case e.OOMKilled != nil && *e.OOMKilled:
		return "was OOM-killed"
	case e.Signal != nil:
		return "died of " + cmp.Or(unix.SignalName(syscall.Signal(*e.Signal)), fmt.Sprintf("signal %d", *e.Signal))
	case e.Code != nil:
		return fmt.Sprintf("exited %d", *e.Code)
	}
	return "ended unobserved"
}

// Why says in one sentence what the evidence lacks.
func (e Evidence) Why() string {
	reasons := e.Reasons[:min(len(e.Reasons), namedReasons)]
	why := strings.Join(reasons, "; ")
	if more := len(e.Reasons) - len(reasons); more > 0 {
		why += "; and " + text.Count(more, "other reason", "other reasons")
	}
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

// InMark returns `, in mark "NAME"`, or nothing without a mark.
func InMark(name string) string {
	if name == "" {
		return ""
	}
	return `, in mark "` + Shorten(name, markRunes) + `"`
}

// PeakedIn returns `, peaked in "NAME"`, or nothing if no mark applied.
func (p *Process) PeakedIn() string {
	if p.PeakMark == nil {
		return ""
	}
	return strings.Replace(InMark(*p.PeakMark), "in mark", "peaked in", 1)
}

// Shorten cuts the middle out of a string of more than limit characters:
// paths and tests' names tend to differ at the end.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	const gap = "..."
	head := (limit - len(gap)) / 2
	tail := limit - len(gap) - head
	total := 0
	for range s {
		total++
	}
	if total <= limit {
		return s
	}
	var n, from int
	for offset := range s {
		switch n {
		case head:
			from = offset
		case total - tail:
			return s[:from] + gap + s[offset:]
		}
		n++
	}
	return s
}
