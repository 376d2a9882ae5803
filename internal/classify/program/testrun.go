package program

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Go and cargo nextest need no adapter, since a process's command line shows which tests it runs. Only the names of
// the binary and of the test are taken from it.

// MayRunGoTests reports whether the command line is like that of a Go test binary that runs its tests. Only
// [FindGoPackage] can tell whether it is one.
func (i *Invocation) MayRunGoTests() bool {
	isNamedSo := strings.HasSuffix(i.Executable, goTestSuffix)
	if len(i.Command) < 2 {
		return isNamedSo && len(i.Command) == 1
	}
	if !isNamedSo && goTestFlag(i.Command[1]) == "" {
		return false
	}
	return i.hasGoTestFlag() && !i.hasGoTestFlag("list", "fuzzworker")
}

const goTestSuffix = ".test"

// IsRunByGoTest reports whether a Go test binary has the flag that `go test` always passes, and people do not.
func (i *Invocation) IsRunByGoTest() bool { return i.hasGoTestFlag("paniconexit0") }

// goTestFlag returns the "run" of -test.run=X, or "" for an argument that is no flag of package testing.
func goTestFlag(arg string) string {
	flag, found := strings.CutPrefix(arg, "-test.")
	if !found {
		if flag, found = strings.CutPrefix(arg, "--test."); !found {
			return ""
		}
	}
	name, _, _ := strings.Cut(flag, "=")
	return name
}

// hasGoTestFlag looks for one of the named flags, or for any if none is named.
func (i *Invocation) hasGoTestFlag(names ...string) bool {
	return slices.ContainsFunc(i.Command, func(arg string) bool {
		name := goTestFlag(arg)
		return name != "" && (len(names) == 0 || slices.Contains(names, name))
	})
}

// IsNextest reports whether the program is cargo nextest, which runs each test in a process of its own.
func (n *Names) IsNextest() bool { return n.Name == "cargo-nextest" }

// IsGotestsum reports whether the program is gotestsum, which can run Go's failed tests again.
func (n *Names) IsGotestsum() bool { return strings.HasPrefix(n.Name, "gotestsum") }

// IsJestWorker reports whether the program is one of Jest's workers.
func (n *Names) IsJestWorker() bool { return n.Tool == jestWorker }

// RunsWholeFiles reports whether the program is of a harness that never divides a file's tests among its workers.
func (n *Names) RunsWholeFiles() bool {
	return n.Tool == "jest" || n.Tool == jestWorker || n.Tool == vitestWorker
}

var cargoHash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-[0-9a-f]{16}$`) })

// NextestRun is for a child of cargo nextest. If that runs a test, it returns the path of the test's binary, and a
// name such as "shop > cart::pays". The binary can follow a runner or a wrapper script.
func (i *Invocation) NextestRun() (binary, name string, ok bool) {
	for at := 1; at+2 < len(i.Command); at++ {
		if i.Command[at] == "--exact" && i.Command[at+2] == "--nocapture" {
			binary = strings.Clone(i.Command[at-1])
			// The hash changes with the compiler and its flags, and names should not.
			return binary, cargoHash().ReplaceAllString(path.Base(binary), "") + " > " + i.Command[at+1], true
		}
	}
	return "", "", false
}
