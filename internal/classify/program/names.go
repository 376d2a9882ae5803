package program

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	// kernelNameBytes is where the kernel cuts the name of a process.
	kernelNameBytes  = 15
	maxFileNameBytes = 255
	// maxStartScriptBytes bounds the names of a script that execs others for ever.
	maxStartScriptBytes = 1024
)

// Names holds all that a process is called. Only the exported names may be shown.
type Names struct {
	// Name is the kernel's name for the file that was run, and may be cut short.
	Name       string
	Executable string
	// Script is the base name of what an interpreter runs, or a JVM's jar or main class.
	Script string
	// Tool is a better name than those, or empty.
	Tool string

	// startedAs is the base name of argv[0], where it is not the executable's.
	startedAs string
	// class is the last part of a JVM's main class.
	class string
	// ownName and title are what the process has put in place of Name and of its arguments.
	ownName, title string
	// startScripts has a slash before each, which no base name holds.
	startScripts string
	// possibleScripts is such a list too. It holds arguments that may be the script
	// or a secret, so --keep matches them and nothing shows them.
	possibleScripts string
	// scriptLost says that the command line was cut before its script or main class,
	// and startScriptLost the same of a program that exec'd this one.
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

// AddStartScript notes a script that exec'd this program, and so lends it its name.
func (n *Names) AddStartScript(script string) {
	if script != "" && script != n.Script && len(n.startScripts) < maxStartScriptBytes && !slices.Contains(n.StartScripts(), script) {
		n.startScripts += "/" + script
	}
}

// Follow notes that the process ran previous until it exec'd this program. A
// bare shell or env has no script, and so leaves no name behind.
func (n *Names) Follow(previous *Names) {
	n.startScripts = previous.startScripts
	n.AddStartScript(previous.Script)
	n.startScriptLost = previous.startScriptLost || previous.scriptLost
	if len(previous.possibleScripts) < maxStartScriptBytes {
		n.possibleScripts += previous.possibleScripts
	}
}

// Update adds the names that the same process shows in /proc now. One that is
// on its way out shows no title, and keeps the last.
func (n *Names) Update(now *Names) {
	n.ownName, n.title = cmp.Or(now.ownName, now.Name), cmp.Or(now.title, now.startedAs, n.title)
	if n.Script == "" { // The exec's record may have ended before a long class path did.
		n.Script, n.class, n.Tool = now.Script, now.class, cmp.Or(n.Tool, now.Tool)
		n.scriptLost = n.scriptLost && n.Script == ""
	}
}

// Matches reports whether a name given to --keep means the process. It must be
// one of its names in full, and a path counts by its base name. Any name may
// mean a process whose script was lost.
func (n *Names) Matches(keep string) bool {
	if keep == "" {
		return false
	}
	if n.scriptLost || n.startScriptLost {
		return true
	}
	name := path.Base(keep)
	whole := append([]string{path.Base(n.Executable), n.startedAs, n.Script, n.class, n.nameInTitle()}, n.StartScripts()...)
	whole = append(whole, strings.Split(n.possibleScripts, "/")...)
	if keep == n.title || keep == n.Tool || name != "." && slices.Contains(whole, name) {
		return true
	}
	if keep == n.ownName && strings.Contains(keep, " ") {
		return true // The user has copied the first 15 bytes of a title from ps.
	}
	// The kernel's names count too, unless they are only the start of one above.
	// If a process gave itself a long name and no title, that start is all there is.
	for _, short := range [...]string{n.Name, n.ownName} {
		isCutFrom := func(other string) bool { return len(other) >= kernelNameBytes && cutName(other) == short }
		if (short == keep || short == cutName(name)) && !isCutFrom(n.title) && !slices.ContainsFunc(whole, isCutFrom) {
			return true
		}
	}
	return false
}

// MatchesAny is [Names.Matches] for several names.
func (n *Names) MatchesAny(keep []string) bool { return slices.ContainsFunc(keep, n.Matches) }

// nameInTitle returns the "nginx" in "nginx: worker process". A lone argv[0]
// looks like a title, but its spaces are part of a path.
func (n *Names) nameInTitle() string {
	if file := path.Base(n.title); file == n.startedAs || file == path.Base(n.Executable) {
		return ""
	}
	return path.Base(strings.TrimSuffix(firstWord(n.title), ":"))
}
