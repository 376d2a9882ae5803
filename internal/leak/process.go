package leak

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	chromium "github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/model"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

// process is a row of the table. What goes beyond stat is read once, on demand.
type process struct {
	procfs.Stat
	fs       procfs.FS
	parent   *process
	children []*process
	origin   *Origin
	// brood is the tree that has claimed it.
	brood *brood

	loaded          *program
	status          once[procfs.Status]
	descriptors     once[map[int]string]
	service         once[string]
	browser, reaper once[bool]
}

type once[T any] struct {
	done  bool
	value T
	err   error
}

func (o *once[T]) get(compute func() (T, error)) (T, error) {
	if !o.done {
		o.done = true
		o.value, o.err = compute()
	}
	return o.value, o.err
}

// read hands f the directory of p, and of no later process with its PID.
func read[T any](p *process, f func(procdir.Dir) (T, error)) (value T, err error) {
	dir, err := p.fs.Open(p.id().Member())
	if err != nil {
		return value, err
	}
	defer dir.Close()
	return f(procdir.Dir{Process: dir})
}

func (p *process) id() ID { return ID{p.PID, p.StartTicks} }

func (p *process) readStatus() (procfs.Status, error) {
	return p.status.get(func() (procfs.Status, error) { return read(p, procdir.Dir.Status) })
}

func (p *process) readDescriptors() (map[int]string, error) {
	return p.descriptors.get(func() (map[int]string, error) { return read(p, procdir.Dir.Descriptors) })
}

func (p *process) readService() (string, error) {
	return p.service.get(func() (string, error) { return read(p, procdir.Dir.Service) })
}

func (p *process) readLink(name string) (string, error) {
	return read(p, func(dir procdir.Dir) (string, error) { return dir.Link(name) })
}

// holds reports whether one of p's descriptors has the target.
func (p *process) holds(target string) bool {
	descriptors, _ := p.readDescriptors() // callers that need certainty ask for the error
	for _, held := range descriptors {
		if held == target {
			return true
		}
	}
	return false
}

// creator is nil unless the agent saw p being created.
func (p *process) creator() *Creator {
	if p.origin == nil || p.origin.Adopted {
		return nil
	}
	return p.origin.Creator
}

// reparented reports whether lineage shows that the parent did not start p.
func (p *process) reparented() bool {
	creator := p.creator()
	return creator != nil && (p.parent == nil || p.parent.id() != creator.ID)
}

func (p *process) isNamespaceInit() bool {
	if p.PID == 1 {
		return true
	}
	status, _ := p.readStatus() // a member's unreadable status blocks its tree
	return len(status.NSPIDs) > 0 && status.NSPIDs[len(status.NSPIDs)-1] == 1
}

// program is what a process runs.
type program struct {
	raw     []byte
	command chromium.Command
	// executable is argv[0] if exeErr is set.
	executable         string
	role               chromium.Role
	commandErr, exeErr error
}

// program does not confirm the start time, which would double its cost. That
// is done for each member of a tree afterwards.
func (p *process) program() *program {
	if p.loaded != nil {
		return p.loaded
	}
	prog := new(program)
	p.loaded = prog
	dir, err := p.fs.Open(procfs.Member{PID: p.PID})
	if err != nil {
		prog.commandErr, prog.exeErr = err, err
		return prog
	}
	defer dir.Close()
	prog.raw, prog.commandErr = dir.Cmdline()
	prog.command = chromium.ParseCommand(prog.raw)
	if prog.executable, prog.exeErr = dir.Executable(); prog.exeErr != nil && len(prog.command) > 0 {
		// A rewritten title may have anything after the first space.
		prog.executable, _, _ = strings.Cut(prog.command[0], " ")
	}
	prog.role = chromium.RoleOf(prog.executable, prog.command)
	return prog
}

func (p *process) role() chromium.Role { return p.program().role }

// helperTypes are Chromium's other values of --type. Any value would not do,
// since programs such as systemctl have the flag too.
var helperTypes = []string{"broker", "sandbox-ipc", "ppapi", "ppapi-broker", "nacl-loader", "nacl-loader-nonsfi"}

// isTyped reports whether p is one of the children that only a browser has.
func (p *process) isTyped() bool {
	return p.role().ProvesBrowser() || slices.Contains(helperTypes, p.program().command.Type())
}

func (p *process) programName() string {
	if prog := p.program(); prog.exeErr == nil {
		return path.Base(prog.executable)
	}
	return p.Name
}

// name is what people know the process by.
func (p *process) name() string { return cmp.Or(p.script(), p.programName()) }

var shells = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "csh", "tcsh", "fish"}

func (p *process) isShell() bool {
	name := p.programName()
	if command := p.program().command; name == "busybox" && len(command) > 0 {
		name = strings.TrimPrefix(path.Base(command[0]), "-")
	}
	return slices.Contains(shells, name)
}

// script returns the base name of what an interpreter runs.
func (p *process) script() string {
	return model.ScriptOf(p.Name, p.program().executable, chromium.SplitArgs(bytes.TrimRight(p.program().raw, "\x00")))
}

// isNamed reports whether a name given to --keep means p.
func (p *process) isNamed(name string) bool {
	return name != "" && (name == p.Name || name == p.programName() || name == p.script() || name == p.program().executable)
}

func sortedSet[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}
