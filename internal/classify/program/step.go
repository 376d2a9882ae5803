package program

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A CI runner tells a step its name only in the environment, if at all, and a step's script has secrets expanded into
// it. So a step is called by what it runs.

// actionPath matches the script of a GitHub action, where GitHub's runner or act has put it.
var actionPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/_actions/([^/]+/[^/]+)/|/act/actions/([^/@]+)@`)
})

// incidental lists the programs that only prepare for a step's work, or start it.
const incidental = "[ awk basename brood cat chmod chown cp cut date dbus-run-session dirname echo env find grep " +
	"head id ln ls mkdir mkfifo mktemp mv nice nohup nproc printf pwd readlink realpath rm sed seq " +
	"setsid sleep sort stdbuf sudo tail tee test time timeout touch tr true uname wc which xargs"

// subcommands lists the only arguments that a step's name may show. Any other could be a secret.
const subcommands = "bench build check ci clippy compose cypress diff e2e eslint exec fmt generate install " +
	"integration jest lint mocha nextest package playwright pytest run start test tsc typecheck " +
	"unit up update verify vet vitest"

const maxSubcommands = 2

func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// ActionName returns the GitHub action that the process runs, such as "actions/checkout", or "".
func (i *Invocation) ActionName() string {
	if i.File() != "node" || len(i.Command) < 2 {
		return ""
	}
	match := actionPath().FindStringSubmatch(i.Command[1])
	if match == nil {
		return ""
	}
	return boundedCopy(cmp.Or(match[1], match[2]))
}

// StepTitle returns the program with its well-known subcommands, such as "npm run build", and whether that says what
// a step is for.
func (i *Invocation) StepTitle() (title string, isTelling bool) {
	words := []string{i.Label()}
	isProgram := func(arg string) bool { return path.Base(arg) == cmp.Or(i.Script, i.startedAs, i.File()) }
	if at := slices.IndexFunc(i.Command, isProgram); at >= 0 {
		for _, arg := range i.Command[at+1:] {
			// The name of a script is in package.json, and so is no secret.
			isScript := len(words) == 2 && words[1] == "run" && hasWord("npm pnpm yarn", words[0]) &&
				!strings.HasPrefix(arg, "-")
			if len(words) > maxSubcommands || !isScript && !hasWord(subcommands, arg) {
				break
			}
			words = append(words, boundedCopy(arg))
		}
	}
	isBareShell := i.IsShell() && i.Script == ""
	return strings.Join(words, " "), !isBareShell && !hasWord(incidental, words[0])
}
