package leak

import (
	"slices"
	"strings"

	chromium "github.com/brood/brood/internal/browser"
)

// containerInits run one command, and collect the orphans below it.
var containerInits = []string{"tini", "tini-static", "docker-init", "dumb-init", "catatonit", "podman-init"}

// isReaper reports whether orphans end up as p's children. The kernel does not
// show who is a subreaper, so those are known by name.
func (p *process) isReaper() bool {
	is, _ := p.reaper.get(func() (bool, error) {
		switch name := p.Name; {
		case p.PID == 1, name == "systemd", name == "init", name == "conmon",
			strings.HasPrefix(name, "containerd-shim"), slices.Contains(containerInits, name):
			return true, nil
		}
		return p.isNamespaceInit() && !p.isTyped(), nil
	})
	return is
}

// isOrphan reports whether p, as the root of a tree, has lost its owner.
func (t *table) isOrphan(p *process) bool {
	if creator := p.creator(); creator != nil {
		return creator.Ended || slices.ContainsFunc(p.origin.Jobs, func(job Job) bool { return !job.Open })
	}
	return p.PID == 1 || p.PPID == 1 || p.parent != nil && p.parent.isReaper()
}

// isBrowser reports whether p has no --type, and started a child that only a
// browser starts.
func (p *process) isBrowser() bool {
	is, _ := p.browser.get(func() (bool, error) {
		if p.origin != nil && p.origin.Role == chromium.Browser.String() {
			return true, nil
		}
		return slices.ContainsFunc(p.children, p.isProvenBy) && p.role() == chromium.NoRole && !p.program().command.Has("type"), nil
	})
	return is
}

func (p *process) isProvenBy(child *process) bool {
	if child.reparented() || !child.role().ProvesBrowser() {
		return false
	}
	// A reaper inherits such children from every browser that dies, and so does
	// brood while it polls a job.
	inherits := p.isReaper() || p.Name == "brood"
	return !inherits || p.program().executable == child.program().executable
}

// wrapped returns the only child of a shell, or nil.
func (p *process) wrapped() *process {
	var only *process
	for _, child := range p.children {
		// A shell that is an init also inherits its browser's crashpad handlers.
		if p.isReaper() && child.role() == chromium.Crashpad {
			continue
		}
		if only != nil {
			return nil
		}
		only = child
	}
	if only == nil || only.reparented() || !p.isShell() {
		return nil
	}
	return only
}

// launches reports whether p is a browser, a driver, or a shell around one.
func (t *table) launches(p *process) bool {
	for left := len(t.all); p != nil && left > 0; left-- {
		if p.role() == chromium.Driver || p.isBrowser() {
			return true
		}
		p = p.wrapped()
	}
	return false
}

// isTop reports whether p launches a browser and has no launcher above it.
func (t *table) isTop(p *process) bool {
	return t.launches(p) && (p.parent == nil || p.parent.role() != chromium.Driver && p.parent.wrapped() != p)
}

// allBrowsers reads the command line of every process, so it is a last resort.
func (t *table) allBrowsers() []*process {
	if t.browsers == nil {
		t.browsers = []*process{}
		for _, p := range t.all {
			if p.isBrowser() {
				t.browsers = append(t.browsers, p)
			}
		}
	}
	return t.browsers
}
