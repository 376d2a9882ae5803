package program

import (
	"path"
	"slices"
	"strings"
)

// interpreter says how a program that runs scripts takes its options.
type interpreter struct {
	// After one of the short options in inline, it takes code or a module and no
	// script. Those in plain have no value, and those in valued take the next argument.
	inline, plain, valued string
	longValued            []string
	isShell               bool
}

var (
	posixShell = &interpreter{inline: "cs", plain: "abefhilmnpuvxCE", valued: "oO", isShell: true}
	otherShell = &interpreter{inline: "csC", isShell: true}
	python     = &interpreter{inline: "cm", plain: "bBdEiIOPqsSuv", valued: "WX"}
	node       = &interpreter{inline: "ep", valued: "rC", longValued: []string{
		"--require", "--import", "--loader", "--experimental-loader", "--conditions", "--env-file", "--title", "--inspect-port",
	}}

	interpreters = map[string]*interpreter{
		"sh": posixShell, "bash": posixShell, "dash": posixShell, "ash": posixShell, "zsh": posixShell, "ksh": posixShell,
		"mksh": posixShell, "csh": otherShell, "tcsh": otherShell, "fish": otherShell,
		"python": python, "pypy": python, "node": node, "nodejs": node,
		"ruby": {inline: "e", plain: "w", valued: "Ir"}, "perl": {inline: "eE", plain: "wT", valued: "IMm"},
		"php": {inline: "r", valued: "cd"}, "lua": {inline: "e", valued: "l"},
	}

	scriptExtensions = []string{".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".lua"}
)

// interpreter returns nil for any other program.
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

// IsInterpreter reports whether the program runs other people's code, so that
// its arguments and its title say nothing about what it is.
func (n *Names) IsInterpreter() bool { return n.Script != "" || n.interpreter() != nil }

// findScript sets what an interpreter or a JVM runs, and returns its whole path.
// Any other argument may be a secret, so in doubt there is no script.
func (i *Invocation) findScript() string {
	args := i.Command
	if i.Truncated && len(args) > 0 {
		args = args[:len(args)-1] // The last may be cut in the middle.
	}
	if len(args) < 2 {
		return ""
	}
	script, isClass := shebangScript(i.Name, args), false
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

// scriptMayFollow reports whether a script or a main class can be in the part of a
// command line that was cut. It cannot after code that is given inline.
func (i *Invocation) scriptMayFollow() bool {
	// No argument holds a NUL. There are two, as the first may be an option's value.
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

// shebangScript returns the script of a #! line, whatever its interpreter and
// option. The kernel names the process after it, and puts it next in line.
func shebangScript(name string, args []string) string {
	isNamedAfter := func(arg string) bool { return name == cutName(path.Base(arg)) && !strings.HasPrefix(arg, "--") }
	if i := slices.IndexFunc(args[:min(3, len(args))], isNamedAfter); i > 0 {
		return args[i]
	}
	return ""
}

// script returns the script, or else the arguments that may be it.
func (in *interpreter) script(args []string) (certain string, possible []string) {
	// After an option that we do not know, a word may be its value.
	mayBeValue := false
	for ; len(args) > 0; args = args[1:] {
		arg := args[0]
		option, _, hasValue := strings.Cut(arg, "=")
		switch {
		case arg == "-", option == "--eval", option == "--print", option == "--command":
			return "", nil
		case slices.Contains(in.longValued, arg) && len(args) > 1:
			args = args[1:]
		case strings.HasPrefix(arg, "--"):
			mayBeValue = mayBeValue || arg != "--" && !hasValue
		case strings.HasPrefix(arg, "-"), in.isShell && strings.HasPrefix(arg, "+"):
			// The letters after one that takes a value are that value, and no options.
			rest := strings.TrimLeft(arg[1:], in.plain)
			if first := strings.IndexAny(rest, in.inline+in.valued); first >= 0 && strings.Contains(in.inline, rest[first:first+1]) {
				return "", nil
			}
			if len(rest) == 1 && strings.Contains(in.valued, rest) && len(args) > 1 {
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
