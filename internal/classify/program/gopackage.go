package program

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// GoTestRun is a process whose command line is like that of a Go test binary. It may have ended.
type GoTestRun struct {
	*Invocation
	// Directory and MountNamespace are as at its exec. They are zero if the source of events does not tell them.
	Directory      string
	MountNamespace uint64
	// Lineage has the process and then its live ancestors.
	Lineage []event.ID
}

// FindGoPackage returns the import path of the package whose tests a process runs, or "" if it is no Go test binary.
// If the path cannot be learnt, it returns the short name.
func FindGoPackage(run GoTestRun) string { return cmp.Or(run.findImportPath(), run.ShortName()) }

// ShortName returns the last element of the import path, which is in the binary's name. It reads no file, and returns
// "" unless the command line shows a test binary.
func (run GoTestRun) ShortName() string {
	if name, isNamedSo := strings.CutSuffix(path.Base(run.Executable), goTestSuffix); isNamedSo && run.hasGoTestFlag() {
		return name
	}
	return ""
}

// findImportPath needs a live process in the same mount namespace, to open files as the test binary would.
func (run GoTestRun) findImportPath() string {
	try := func(dir process.Dir) (string, error) {
		mounts, err := dir.Link("ns/mnt")
		if err != nil || run.MountNamespace != 0 && mounts != fmt.Sprintf("mnt:[%d]", run.MountNamespace) {
			return "", os.ErrNotExist
		}
		return run.importPath(dir), nil
	}
	if self, err := procfs.Default().Self(); err == nil && run.MountNamespace != 0 {
		if found, err := process.ReadPID(self, try); err == nil {
			return found
		}
	}
	for _, id := range run.Lineage {
		if found, err := process.Read(process.IDFromEvent(id), try); err == nil {
			return found
		}
	}
	return ""
}

func (run GoTestRun) importPath(dir process.Dir) string {
	// Only `go test` is sure to run a binary in its package's directory.
	isInPackage := run.IsRunByGoTest()
	if isInPackage && run.Directory != "" {
		if found := importPathOfDirectory(dir, run.UID, run.Directory); found != "" {
			return found
		}
	}
	found := run.importPathOfBinary(dir)
	if found == "" && isInPackage && run.Directory == "" {
		// A test may have changed the directory since, so the binary's name must agree with it.
		if cwd, err := dir.Link("cwd"); err == nil && path.Base(cwd)+goTestSuffix == path.Base(run.Executable) {
			return importPathOfDirectory(dir, run.UID, cwd)
		}
	}
	return found
}

func (run GoTestRun) importPathOfBinary(dir process.Dir) string {
	file, err := dir.OpenFor(run.UID, run.Executable)
	if err != nil {
		return ""
	}
	defer file.Close()
	// The tests of a command have the command's own build information, which lacks the suffix.
	found, isTest := strings.CutSuffix(mainPackageOf(file), goTestSuffix)
	if !isTest && !run.hasGoTestFlag() || found == "command-line-arguments" || !importPathPattern().MatchString(found) {
		return ""
	}
	return strings.Clone(found)
}

var (
	importPathPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.~+/-]+$`) })
	moduleDirective   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)^[ \t]*module[\\s(]+[\"`]?([\\w.~/-]+)")
	})
)

// importPathOfDirectory goes by the nearest go.mod. It returns "" if there is none.
func importPathOfDirectory(dir process.Dir, uid uint32, directory string) string {
	for root := directory; path.IsAbs(root); root = path.Dir(root) {
		file, err := dir.OpenFor(uid, path.Join(root, "go.mod"))
		if os.IsNotExist(err) && root != "/" {
			continue
		} else if err != nil {
			return ""
		}
		const maxHeadBytes = 64 << 10
		head, _ := io.ReadAll(io.LimitReader(file, maxHeadBytes)) // A failed read has no match.
		_ = file.Close()
		match := moduleDirective().FindSubmatch(head)
		if match == nil {
			return ""
		}
		// The standard library's module is no part of its import paths.
		return strings.TrimPrefix(path.Join(string(match[1]), strings.TrimPrefix(directory, root)), "std/")
	}
	return ""
}
