package leak

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
)

// commandRunners start one command and wait for it. Unlike npm, they are no interpreters.
var commandRunners = []string{"timeout", "time", "sudo", "uv", "bun"}

// logFilters stand behind a command in a pipeline, as in `npm test | tee log`.
var logFilters = []string{"tee", "cat", "grep", "sed", "awk", "mawk", "gawk", "head", "tail", "ts"}

// ownersHeldBy returns the owners of browsers and drivers that hang from an orphan
// by wrappers alone. The orphan itself may be one.
func (h *host) ownersHeldBy(orphan *node) []*node {
	if len(orphan.children) == 0 || orphan.isReaper() || orphan.launches() || orphan.image().claim.Role != browser.NoRole {
		return nil
	}
	owners := orphan.ownersBelow()
	if len(owners) == 0 || orphan.isContainerCommand() {
		return nil
	}
	// If the service cannot be read, the tree is listed, and says so.
	if service, _ := h.serviceLedBy(orphan); service != "" {
		return nil
	}
	return owners
}

func (p *node) ownersBelow() (owners []*node) {
	for _, child := range p.children {
		switch {
		case child.group != nil || child.reparented():
		case child.mayLaunch() && child.launches():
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

// mayLaunch spares a scan the command lines of all that a shell has started.
func (p *node) mayLaunch() bool { return !p.image().IsShell() || p.wrapped() != nil }

// wraps reports whether p is there for child's sake: a shell or npm with no other
// child but filters, xvfb-run beside its display, or a test runner above its workers.
func (p *node) wraps(child *node) bool {
	image := p.image()
	isOtherWork := func(other *node) bool { return other != child && !slices.Contains(logFilters, other.Name) }
	switch {
	case image.Script == "xvfb-run":
		return true
	case !slices.ContainsFunc(p.children, isOtherWork):
		return image.IsInterpreter() || slices.Contains(commandRunners, image.File())
	}
	return image.IsInterpreter() && !image.IsShell() && image.File() == child.image().File()
}

// onlyWaits looks again at a shell, since the table may have caught one that runs
// a loop between two of its commands. Any other wrapper passes.
func (p *node) onlyWaits() bool {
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

// isContainerCommand reports whether p hangs from a reaper because it was started
// there: by a container's init or entry script, or from outside, as by docker exec.
func (p *node) isContainerCommand() bool {
	if p.parent == nil {
		return false
	}
	own, _ := p.readStatus()
	parents, err := p.parent.readStatus()
	if err == nil && len(own.NSPIDs) > len(parents.NSPIDs) {
		return true // An orphan stays in its own PID namespace.
	}
	isEntryScript := p.parent.isNamespaceInit() && p.parent.image().IsShell()
	return !p.reparented() && (p.findContainer() != nil || isEntryScript && slices.MinFunc(p.parent.children, byAge) == p)
}
