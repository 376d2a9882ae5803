package program

import (
	"path"
	"slices"
	"strings"
)

// interpreter describes the options of a program that runs scripts. The strings list the letters of short options.
type interpreter struct {
	inline        string // options that give code or a module, so that there is no script
	noValue       string
	withValue     string   // options that take the next argument
	longWithValue []string // the same for long options
	isShell       bool
}

var (
	posixShell = &interpreter{inline: "cs", noValue: "abefhilmnpuvxCE", withValue: "oO", isShell: true}
	otherShell = &interpreter{inline: "csC", isShell: true}
	python     = &interpreter{inline: "cm", noValue: "bBdEiIOPqsSuv", withValue: "WX"}
	node       = &interpreter{inline: "ep", withValue: "rC", longWithValue: []string{
		"--require", "--import", "--loader", "--experimental-loader",
		"--conditions", "--env-file", "--title", "--inspect-port",
	}}

	interpreters = map[string]*interpreter{
		"sh": posixShell, "bash": posixShell, "dash": posixShell, "ash": posixShell, "zsh": posixShell,
		"ksh": posixShell, "mksh": posixShell, "csh": otherShell, "tcsh": otherShell, "fish": otherShell,
		"python": python, "pypy": python, "node": node, "nodejs": node,
		"ruby": {inline: "e", noValue: "w", withValue: "Ir"}, "perl": {inline: "eE", noValue: "wT", withValue: "IMm"},
		"php": {inline: "r", withValue: "cd"}, "lua": {inline: "e", withValue: "l"},
	}

	scriptExtensions = []string{
		".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".lua",
	}
)

// interpreter returns nil if the program is not a known interpreter.
func (n *Names) interpreter() *interpreter {
	file := n.File()
	if file == "busybox" {
		file = strings.TrimPrefix(n.startedAs+n.nameInTitle(), "-")
	}
	return interpreterCalled(file)
}

func interpreterCalled(file string) *interpreter {
	return interpreters[strings.TrimRight(file, "0123456789.")]
}

// IsShell reports whether the program is a shell.
func (n *Names) IsShell() bool {
	i := n.interpreter()
	return i != nil && i.isShell
}

// IsInterpreter reports whether the program runs scripts. Its arguments and
// its title then belong to the script, and say nothing about the program.
func (n *Names) IsInterpreter() bool { return n.Script != "" || n.interpreter() != nil }

// setScript records what an interpreter or a JVM runs, and returns its whole path. Any other
// argument may be a secret, so Script stays empty unless it is certain which one is the script.
func (i *Invocation) setScript() string {
	args := i.Command
	if i.Truncated && len(args) > 0 {
		args = args[:len(args)-1] // The last may be cut in the middle.
	}
	if len(args) < 2 {
		return ""
	}
	script := shebangScript(i.Name, args)
	isClass := false
	if interpreter := i.interpreter(); script == "" && interpreter != nil {
		var possible []string
		script, possible = interpreter.script(args[1:])
		for _, file := range possible {
			i.possibleScripts += "/" + boundedCopy(path.Base(file))
		}
	} else if script == "" && i.File() == "java" {
		script, isClass = jvmMain(args[1:])
	}
	if script != "" {
		i.Script = boundedCopy(path.Base(script))
	}
	if isClass {
		i.class = simpleClassName(i.Script)
	}
	return script
}

// scriptMayFollow reports whether a script or a main class can be in the part of a command line
// that was cut off. For example, none follows inline code. It appends a placeholder to the
// arguments that were seen, and checks whether the parser takes that for the script.
func (i *Invocation) scriptMayFollow() bool {
	// No real argument contains a NUL. A placeholder is added twice, as the first may become an option's value.
	const script, class = "\x00.sh", "\x00/a.Main"
	var seen []string
	if len(i.Command) > 2 {
		seen = i.Command[1 : len(i.Command)-1] // The last may be cut in the middle.
	}
	if interpreter := i.interpreter(); interpreter != nil {
		certain, possible := interpreter.script(slices.Concat(seen, []string{script, script}))
		return certain == script || slices.Contains(possible, script)
	}
	if i.File() == "java" {
		main, _ := jvmMain(slices.Concat(seen, []string{class, class}))
		return main == class
	}
	return false
}

// shebangScript returns the script if the process was started through a #! line. The kernel then
// names the process after the script, and puts its path after the interpreter and its one option.
func shebangScript(name string, args []string) string {
	isNamedAfter := func(arg string) bool { return name == cutName(path.Base(arg)) && !strings.HasPrefix(arg, "--") }
	if i := slices.IndexFunc(args[:min(3, len(args))], isNamedAfter); i > 0 {
		return args[i]
	}
	return ""
}

// script returns the script among an interpreter's arguments or, if that is uncertain, the candidates.
func (in *interpreter) script(args []string) (certain string, possible []string) {
	// After an unknown option, the next word may be that option's value.
	mayBeValue := false
	for ; len(args) > 0; args = args[1:] {
		arg := args[0]
		option, _, hasValue := strings.Cut(arg, "=")
		switch {
		case arg == "-", option == "--eval", option == "--print", option == "--command":
			return "", nil
		case slices.Contains(in.longWithValue, arg) && len(args) > 1:
			args = args[1:]
		case strings.HasPrefix(arg, "--"):
			mayBeValue = mayBeValue || arg != "--" && !hasValue
		case strings.HasPrefix(arg, "-"), in.isShell && strings.HasPrefix(arg, "+"):
			// The letters after an option that takes a value are that value, and not further options.
			rest := strings.TrimLeft(arg[1:], in.noValue)
			first := strings.IndexAny(rest, in.inline+in.withValue)
			if first >= 0 && strings.Contains(in.inline, rest[first:first+1]) {
				return "", nil
			}
			if len(rest) == 1 && strings.Contains(in.withValue, rest) && len(args) > 1 {
				args = args[1:]
			} else {
				mayBeValue = mayBeValue || rest != ""
			}
		case !mayBeValue || hasScriptExtension(arg):
			return arg, nil
		default:
			if next := slices.IndexFunc(args, hasScriptExtension); next > 0 {
				return "", []string{arg, args[next]}
			}
			return "", args[:1]
		}
	}
	return "", nil
}

func hasScriptExtension(arg string) bool {
	return !strings.HasPrefix(arg, "-") && slices.Contains(scriptExtensions, path.Ext(arg))
}
