package model

import (
	"cmp"
	"path"
	"strings"
)

// inlineCodeOptions maps each interpreter to the short options after which it
// takes code or a module, and no script.
var inlineCodeOptions = map[string]string{
	"sh": "cs", "bash": "cs", "dash": "cs", "ash": "cs", "zsh": "cs", "ksh": "cs", "busybox": "cs",
	"python": "cm", "pypy": "cm", "node": "ep", "nodejs": "ep", "ruby": "e", "perl": "eE", "php": "r", "lua": "e",
}

var scriptExtensions = map[string]bool{
	".sh": true, ".bash": true, ".py": true, ".js": true, ".mjs": true, ".cjs": true, ".ts": true, ".mts": true,
	".rb": true, ".pl": true, ".php": true, ".lua": true,
}

// ScriptOf returns the base name of the script that an interpreter runs. Any
// other argument may be a secret, so in doubt it returns nothing.
func ScriptOf(name, executable string, command []string) string {
	return cmp.Or(shebangScript(name, command), scriptArgument(executable, command))
}

func scriptArgument(executable string, command []string) string {
	interpreter := strings.TrimRight(path.Base(executable), "0123456789.")
	inline, ok := inlineCodeOptions[interpreter]
	if !ok || len(command) < 2 || interpreter == "busybox" && path.Base(command[0]) != "sh" {
		return ""
	}
	mayBeValue := false
	for _, arg := range command[1:] {
		switch {
		case arg == "-", arg == "--eval", arg == "--print", strings.HasPrefix(arg, "--eval="), strings.HasPrefix(arg, "--print="):
			return ""
		case strings.HasPrefix(arg, "--"):
			mayBeValue = mayBeValue || arg != "--" && !strings.Contains(arg, "=")
		case strings.HasPrefix(arg, "-"):
			if strings.ContainsAny(arg, inline) {
				return ""
			}
			mayBeValue = true
		case mayBeValue && !scriptExtensions[path.Ext(arg)]:
			return ""
		default:
			// A copy, or it would keep the whole command line in memory.
			return strings.Clone(path.Base(arg))
		}
	}
	return ""
}

// shebangScript returns the script of a #! line, whatever its interpreter and
// option. The kernel names the process after it, and puts it next in line.
func shebangScript(name string, command []string) string {
	for _, arg := range command[min(1, len(command)):min(3, len(command))] {
		if base := path.Base(arg); name == base[:min(len(base), maxNameBytes)] && name != path.Base(command[0]) {
			return strings.Clone(base)
		}
	}
	return ""
}
