// Package program describes what a process runs: what it is called, which of its
// arguments may be shown, and whether --keep names it.
//
// Arguments may be secrets, so a process is shown only by the name of its program or script.
// A process can overwrite its command line with one string, its "title". A title may include
// the arguments, as npm's does, so it is used only to match --keep.
package program

import (
	"bytes"
	"path"
	"strings"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// Program is the part of a command line that may be stored. Several processes can
// share one, so it must not change once it is stored.
type Program struct {
	Names
	// Flags holds the flags that are safe to show if the process turns out to belong to a browser.
	Flags Command
	// Argv is the whole command line. It is stored only for a job that asks for it.
	Argv []string
	// Truncated is true if the end of the command line was not seen.
	Truncated bool
	UID       uint32
}

// Invocation is a Program with its whole command line, which may hold secrets.
type Invocation struct {
	Program
	Command Command
	// Rewritten is true if the process has joined its flags into a title.
	Rewritten bool
	// KernelName is the kernel's current name for the process. It may be part of a title, so it must not be shown.
	KernelName string
}

// Parse describes what a process runs. It leaves Flags, Argv and UID to the caller.
func Parse(image event.Image) Invocation {
	names := Names{Name: image.Name, Executable: image.Executable}
	i := Invocation{Program: Program{Names: names, Truncated: image.Truncated}, KernelName: image.Name}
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
		i.startedAs = boundedCopy(path.Base(line)) // This is a path with no arguments after it, and not a title.
	case isOneString:
		i.title = boundedCopy(line)
	case len(i.Command) > 0 && path.Base(i.Command[0]) != path.Base(i.Executable):
		i.startedAs = boundedCopy(path.Base(i.Command[0]))
	}
	scriptPath := i.setScript()
	i.Tool = i.findTool(scriptPath)
	i.scriptLost = image.Cut && i.Script == "" && i.scriptMayFollow()
	if image.Retitled && !i.hasNameFromExec(image.Args) {
		// The process has renamed itself, perhaps to the start of its title.
		i.ownName = i.Name
		i.Name = firstWord(i.Name)
		if i.Executable != "" {
			i.Name = path.Base(i.Executable)
		}
	}
	return i
}

// Read describes what a live process runs now. It leaves out what /proc does not let brood read.
func Read(id process.ID) (Invocation, error) { return process.Read(id, ReadDir) }

// ReadDir is like [Read], for a process that is already open.
func ReadDir(dir process.Dir) (Invocation, error) {
	stat, err := dir.Stat()
	image, _, _ := dir.Image(stat.Name)
	return Parse(image), err
}

// NameIn returns the name to show for a process in any /proc, given the kernel's name for it.
// If root is a copy of /proc without command lines, it returns the kernel's name unchanged.
func NameIn(root procfs.FS, member procfs.Member, name string) string {
	dir, err := root.Open(member)
	if err != nil {
		return firstWord(name)
	}
	defer dir.Close()
	image, argsErr, _ := process.Dir{Process: dir}.Image(name)
	if argsErr != nil && root.Root() != procfs.Default().Root() {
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

// boundedCopy copies a name, so that it does not keep the whole command line in memory. A name that
// is too long for a file is cut to its first word, or dropped if that is too long as well.
func boundedCopy(name string) string {
	if len(name) > maxFileNameBytes {
		name = firstWord(name)
	}
	if len(name) > maxFileNameBytes {
		return ""
	}
	return strings.Clone(name)
}
