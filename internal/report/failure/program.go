package failure

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brood/brood/internal/report"
)

// kind says what a program does when a child fails.
type kind uint8

const (
	// other may do anything. A test, for one, may expect its child to fail.
	other kind = iota
	// shell goes on, or ends with the child's status.
	shell
	// driver fails too, with a status of its own, once the children that it has started have ended.
	driver
	// makeTool is a driver that can be told to ignore a failure, or to keep going.
	makeTool
)

var (
	shells  = []string{"sh", "dash", "bash", "ash", "zsh", "ksh", "mksh"}
	drivers = []string{
		"collect2", "lto-wrapper", "ccache", "ninja", "go", "cargo", "rustc", "xargs", "timeout",
		"npm", "npx", "yarn", "pnpm", "sudo", "time", "tini", "dumb-init", "flock", "unshare", "brood",
	}
	compiler = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|-)(gcc|g\+\+|cc|c\+\+|clang|clang\+\+|gfortran)(-[0-9.]+)?$`)
	})
	// queries answer a question with the code 1.
	queries = []string{"grep", "egrep", "fgrep", "which", "test", "[", "expr", "pgrep", "pkill", "pidof"}
	// cleaners are what a script's trap runs on its way out.
	cleaners = []string{"rm", "rmdir", "kill", "pkill", "umount"}
)

func kindOf(p *report.Program) kind {
	file := path.Base(p.Executable)
	isAmong := func(names ...string) bool { return slices.Contains(names, file) || isOneOf(p, names) }
	switch {
	case isAmong("make", "gmake"):
		return makeTool
	case isAmong(shells...):
		return shell
	case isAmong(drivers...), compiler().MatchString(file):
		return driver
	}
	return other
}

// isOneOf goes by the name under which a program was run, so it also knows a script and BusyBox's applets.
func isOneOf(p *report.Program, names []string) bool {
	return slices.Contains(names, p.Name) || slices.Contains(names, p.Label)
}

// isGoStep reports whether a child of go is a part of the build or a test binary, and not a probe of gcc or git.
func isGoStep(p *report.Program) bool {
	return strings.HasSuffix(p.Label, " (go)") || strings.HasSuffix(p.Executable, ".test")
}
