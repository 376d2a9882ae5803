// Package program says what a process runs: what it is called, which of its
// arguments may be shown, and whether --keep names it.
//
// A process is shown by the program that it ran. The title that it gives itself
// may hold its arguments, as npm's does, so that serves only to match --keep.
package program

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// Program is what may be kept of a command line. Processes share one, so it
// must not change once it is stored.
type Program struct {
	Names
	// Flags are those that are no secret if the process is a browser's.
	Flags Command
	// Argv is the whole command line, and kept only for a job that asks for it.
	Argv []string
	// Truncated says that the end of the command line was not seen.
	Truncated bool
	UID       uint32
}

// Invocation is a Program with its whole command line, which may hold secrets.
type Invocation struct {
	Program
	Command Command
	// Rewritten says that the process has joined its flags into one title.
	Rewritten bool
	// KernelName is what the kernel calls the process now. It may be part of a title, and is not to be shown.
	KernelName string
}

// Parse describes what a process runs. It leaves Flags, Argv and UID to the caller.
func Parse(image event.Image) Invocation {
	i := Invocation{Program: Program{Names: Names{Name: image.Name, Executable: image.Executable}, Truncated: image.Truncated}}
	i.KernelName = image.Name
	isOneString := image.Retitled && !HasBoundaries(image.Args)
	if image.Retitled {
		i.Command = ParseCommand(image.Args)
		i.Rewritten = len(i.Command) > 1 && bytes.HasPrefix(image.Args, []byte(i.Command[0]+" --"))
	} else {
		i.Command = SplitArgs(image.Args)
	}
	line := string(bytes.TrimRight(image.Args, "\x00"))
	switch {
	case isOneString && strings.Contains(line, "/") && cutName(path.Base(line)) == image.Name:
		i.startedAs = boundedCopy(path.Base(line)) // It is no title, but a path with no arguments after it.
	case isOneString:
		i.title = boundedCopy(line)
	case len(i.Command) > 0 && path.Base(i.Command[0]) != path.Base(i.Executable):
		i.startedAs = boundedCopy(path.Base(i.Command[0]))
	}
	i.Tool = i.findTool(i.findScript())
	i.scriptLost = image.Cut && i.Script == "" && i.scriptMayFollow()
	if image.Retitled && !i.hasNameFromExec(image.Args) {
		i.ownName, i.Name = i.Name, firstWord(i.Name)
		if i.Executable != "" {
			i.Name = path.Base(i.Executable)
		}
	}
	return i
}

// Read describes what a live process runs now, as far as /proc lets us read it.
func Read(id process.ID) (Invocation, error) { return process.Read(id, ReadDir) }

// ReadDir is [Read] for a process that is open already.
func ReadDir(dir process.Dir) (Invocation, error) {
	stat, err := dir.Stat()
	image, _, _ := dir.Image(stat.Name)
	return Parse(image), err
}

// NameIn returns the name to show for a process of any /proc, given the
// kernel's. It keeps that if the directory is a copy without command lines.
func NameIn(root procfs.FS, member procfs.Member, name string) string {
	dir, err := root.Open(member)
	if err != nil {
		return firstWord(name)
	}
	defer dir.Close()
	image, err, _ := process.Dir{Process: dir}.Image(name)
	if err != nil && root.Root() != procfs.Default().Root() {
		return name
	}
	return Parse(image).Name
}

// hasNameFromExec reports whether the kernel's name for a running process is
// still that of the file that it ran: its executable, its script, or a link.
func (i *Invocation) hasNameFromExec(args []byte) bool {
	isFrom := func(file string) bool { return file != "" && i.Name == cutName(path.Base(file)) }
	if isFrom(i.Executable) || isFrom(i.Script) {
		return true
	}
	// Scripts often set a title of one word, which looks like the name of a link.
	if len(i.Command) == 0 || i.Executable != "" && i.interpreter() != nil && interpreterCalled(i.Name) == nil {
		return false
	}
	// A title has spaces, or is padded to the length of the arguments that it replaced.
	line := string(bytes.TrimRight(args, "\x00"))
	isTitle := !HasBoundaries(args) && (strings.Contains(line, " ") || len(args) > len(line)+1)
	if isTitle && i.Name == cutName(line) {
		return false
	}
	first := strings.TrimPrefix(i.Command[0], "-") // A login shell has a dash before its name.
	return isFrom(first) || isFrom(strings.TrimSuffix(firstWord(first), ":"))
}

// boundedCopy keeps a name from holding a whole command line in memory. One
// that is too long for a file's name is cut to its first word, or dropped.
func boundedCopy(name string) string {
	if len(name) > maxFileNameBytes {
		name = firstWord(name)
	}
	if len(name) > maxFileNameBytes {
		return ""
	}
	return strings.Clone(name)
}

// File returns the base name of the executable. Where that may not be read, it
// is the name that the process claims in its command line, and not to be shown.
func (n *Names) File() string {
	return path.Base(cmp.Or(n.Executable, n.startedAs, firstWord(n.title), n.Name))
}
