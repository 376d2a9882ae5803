package program

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	// kernelNameBytes is the length to which the kernel truncates the name of a process.
	kernelNameBytes  = 15
	maxFileNameBytes = 255
	// maxStartScriptBytes bounds the lists of scripts, which an endless chain of execs would keep extending.
	maxStartScriptBytes = 1024
)

// Names holds every name of a process. Only the exported fields may be shown.
type Names struct {
	// Name is the kernel's name for the file that was run. It may be truncated.
	Name       string
	Executable string
	// Script is the base name of what an interpreter runs, or a JVM's jar or main class.
	Script string
	// Tool is the name of a well-known tool, such as "jest worker", or empty.
	Tool string

	// startedAs is the base name of argv[0], if that differs from the executable's.
	startedAs string
	// class is the last part of a JVM's main class.
	class string
	// ownName and title are what the process has put in place of Name and of its arguments.
	ownName, title string
	// startScripts lists the scripts that exec'd this program. Each has a slash before it, which
	// no base name contains. It is a string and not a slice so that Names is comparable.
	startScripts string
	// possibleScripts is a list in the same form. It holds arguments that may be either
	// the script or a secret, so --keep matches them but they are never shown.
	possibleScripts string
	// scriptLost is true if the command line was cut before its script or main class.
	// startScriptLost is true if that happened to a program that exec'd this one.
	scriptLost, startScriptLost bool
}

// ShownNames rebuilds the names of a process from those that a report shows.
func ShownNames(name, executable, script string, startScripts []string) *Names {
	n := &Names{Name: name, Executable: executable, Script: script}
	if path.Base(executable) == "java" && qualifiedClass().MatchString(script) {
		n.class = simpleClassName(script)
	}
	for _, script := range startScripts {
		n.AddStartScript(script)
	}
	return n
}

// cutName truncates a name as the kernel does.
func cutName(name string) string { return name[:min(len(name), kernelNameBytes)] }

// Label returns what people call the process, such as "jest worker" or "node test.js".
func (n *Names) Label() string {
	if n.Tool != "" {
		return n.Tool
	}
	isCutFrom := func(whole string) bool { return len(n.Name) == kernelNameBytes && cutName(whole) == n.Name }
	name := n.Name
	if file := path.Base(n.Executable); n.Executable != "" && (name == "" || isCutFrom(file)) {
		name = file
	}
	if n.Script == name || isCutFrom(n.Script) {
		return n.Script
	}
	if n.Script == "" {
		return name
	}
	return strings.TrimSpace(name + " " + n.Script)
}

// StartScripts returns the scripts that the process ran before it exec'd this program.
func (n *Names) StartScripts() []string {
	if n.startScripts == "" {
		return nil
	}
	return strings.Split(n.startScripts[1:], "/")
}

// AddStartScript records a script that exec'd this program, so that --keep matches the script's name too.
func (n *Names) AddStartScript(script string) {
	hasRoom := len(n.startScripts) < maxStartScriptBytes
	if hasRoom && script != "" && script != n.Script && !slices.Contains(n.StartScripts(), script) {
		n.startScripts += "/" + script
	}
}

// InheritScripts carries over the scripts of the program that the process ran before its exec.
// A bare shell or env has no script, and so adds no name.
func (n *Names) InheritScripts(previous *Names) {
	n.startScripts = previous.startScripts
	n.AddStartScript(previous.Script)
	n.startScriptLost = previous.startScriptLost || previous.scriptLost
	if len(previous.possibleScripts) < maxStartScriptBytes {
		n.possibleScripts += previous.possibleScripts
	}
}

// Update adds the names that the same process shows in /proc now. An exiting
// process shows no title, so its last one is kept.
func (n *Names) Update(now *Names) {
	n.ownName = cmp.Or(now.ownName, now.Name)
	n.title = cmp.Or(now.title, now.startedAs, n.title)
	if n.Script == "" { // The exec event may have been truncated in a long class path.
		n.Script = now.Script
		n.class = now.class
		n.Tool = cmp.Or(n.Tool, now.Tool)
		n.scriptLost = n.scriptLost && n.Script == ""
	}
}

// Matches reports whether a name given to --keep matches the process. It must equal one of the
// process's names in full, and a path counts by its base name. A process whose script was lost
// matches every name, since it may be the one that the user wants to keep.
func (n *Names) Matches(keep string) bool {
	if keep == "" {
		return false
	}
	if n.scriptLost || n.startScriptLost {
		return true
	}
	name := path.Base(keep)
	fullNames := []string{path.Base(n.Executable), n.startedAs, n.Script, n.class, n.nameInTitle()}
	fullNames = slices.Concat(fullNames, n.StartScripts(), strings.Split(n.possibleScripts, "/"))
	if keep == n.title || keep == n.Tool || name != "." && slices.Contains(fullNames, name) {
		return true
	}
	if keep == n.ownName && strings.Contains(keep, " ") {
		return true // The user has copied the first 15 bytes of a title from ps.
	}
	// The kernel's names count too, unless they are a truncated form of the title or of a full name.
	// If a process gave itself a long name and no title, the truncated form is all there is.
	for _, short := range [...]string{n.Name, n.ownName} {
		isCutFrom := func(other string) bool { return len(other) >= kernelNameBytes && cutName(other) == short }
		matches := short == keep || short == cutName(name)
		if matches && !isCutFrom(n.title) && !slices.ContainsFunc(fullNames, isCutFrom) {
			return true
		}
	}
	return false
}

// MatchesAny reports whether any of the names given to --keep matches the process.
func (n *Names) MatchesAny(keep []string) bool { return slices.ContainsFunc(keep, n.Matches) }

// File returns the base name of the executable. If that could not be read, it returns
// the name in the process's command line, so the result must not be shown.
func (n *Names) File() string {
	return path.Base(cmp.Or(n.Executable, n.startedAs, firstWord(n.title), n.Name))
}

// nameInTitle returns the "nginx" in "nginx: worker process". A lone argv[0]
// looks like a title, but its spaces are part of a path.
func (n *Names) nameInTitle() string {
	if file := path.Base(n.title); file == n.startedAs || file == path.Base(n.Executable) {
		return ""
	}
	return path.Base(strings.TrimSuffix(firstWord(n.title), ":"))
}
