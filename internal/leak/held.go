package leak

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
)

// commandRunners start one command and wait for it. Runners such as npm are not listed, because they are recognised
// as interpreters.
var commandRunners = []string{"timeout", "time", "sudo", "uv", "bun"}

// logFilters follow a command in a pipeline, as in `npm test | tee log`.
var logFilters = []string{"tee", "cat", "grep", "sed", "awk", "mawk", "gawk", "head", "tail", "ts"}

// ownersHeldBy returns the processes that own a browser or a driver, and are connected to the orphan by wrappers
// alone. The orphan itself may be one of them.
func (h *host) ownersHeldBy(orphan *proc) []*proc {
	if len(orphan.children) == 0 || orphan.isReaper() || orphan.isLauncher() ||
		orphan.image().claim.Role != browser.NoRole {
		return nil
	}
	owners := orphan.ownersBelow()
	if len(owners) == 0 || orphan.isContainerCommand() {
		return nil
	}
	// If the service cannot be read, the tree is listed, and blocked as unreadable.
	if service, _ := h.serviceLedBy(orphan); service != "" {
		return nil
	}
	return owners
}

func (p *proc) ownersBelow() (owners []*proc) {
	for _, child := range p.children {
		switch {
		case child.group != nil || child.reparented():
		case child.mayBeLauncher() && child.isLauncher():
			if !slices.Contains(owners, p) {
				owners = append(owners, p)
			}
		case p.wraps(child):
			if below := child.ownersBelow(); len(below) > 0 && p.onlyWaits() {
				owners = append(owners, below...)
			}
		}
	}
	return owners
}

// mayBeLauncher is a cheap test that avoids reading the command line of every child of a shell.
func (p *proc) mayBeLauncher() bool { return !p.image().IsShell() || p.wrapped() != nil }

// wraps reports whether p runs only for the sake of child. That is true of a shell or npm whose other children are
// log filters, of xvfb-run, and of a test runner above its workers.
func (p *proc) wraps(child *proc) bool {
	image := p.image()
	isOtherWork := func(other *proc) bool { return other != child && !slices.Contains(logFilters, other.Name) }
	switch {
	case image.Script == "xvfb-run":
		return true
	case !slices.ContainsFunc(p.children, isOtherWork):
		return image.IsInterpreter() || slices.Contains(commandRunners, image.File())
	}
	return image.IsInterpreter() && !image.IsShell() && image.File() == child.image().File()
}

// onlyWaits reads a shell's children again, because the process table may have caught a loop between two of its
// commands. It is true for every other kind of wrapper.
func (p *proc) onlyWaits() bool {
	if !p.image().IsShell() {
		return true
	}
	waits, err := process.Read(p.ID(), func(dir process.Dir) (bool, error) {
		children, err := dir.Read("task/" + strconv.Itoa(p.PID) + "/children")
		if err != nil {
			return false, err
		}
		stat, err := dir.Stat()
		return stat.State != 'R' && len(strings.Fields(string(children))) == len(p.children), err
	})
	return waits || err != nil // Not every kernel has that file.
}

// isContainerCommand reports whether p is a reaper's child because it was started there: by a container's init or
// entry script, or from outside, as by docker exec.
func (p *proc) isContainerCommand() bool {
	if p.parent == nil {
		return false
	}
	own, _ := p.readStatus()
	parents, err := p.parent.readStatus()
	if err == nil && len(own.NSPIDs) > len(parents.NSPIDs) {
		return true // An orphan would have a parent in its own PID namespace.
	}
	isEntryScript := p.parent.isNamespaceInit() && p.parent.image().IsShell()
	isEntryCommand := isEntryScript && slices.MinFunc(p.parent.children, byAge) == p
	return !p.reparented() && (p.findContainerInit() != nil || isEntryCommand)
}
