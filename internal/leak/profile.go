package leak

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
)

// desktopReason says why a tree may contain a person's desktop browser.
type desktopReason uint8

const (
	notDesktop desktopReason = iota
	headed
	flagsUnreadable
	unknownRemnant
)

// These are reasons not to remove a profile.
var (
	ErrNoProfile      = errors.New("it does not exist")
	errOtherNamespace = errors.New("its browser runs in another mount namespace")
)

// classify decides whether the tree's browsers are test browsers or desktop browsers.
func (r *treeReader) classify() {
	f := &r.facts
	for _, m := range r.browserRoots {
		switch {
		case r.isForTests(m):
			f.testBrowser = cmp.Or(f.testBrowser, m)
		case m.image().commandErr != nil:
			f.desktop = cmp.Or(f.desktop, flagsUnreadable)
		case isRemnant(m.proc):
			f.desktop = cmp.Or(f.desktop, unknownRemnant)
		default:
			f.desktop = cmp.Or(f.desktop, headed)
		}
	}
	for _, m := range r.members {
		if m.role == browser.Driver || m.depth == 0 {
			r.recordError(m.image().exeErr)
		}
		f.hasDriver = f.hasDriver || m.role == browser.Driver && !m.inBrowser
	}
}

// isForTests reports whether m is a test browser or the remnant of one, and records its profile.
func (r *treeReader) isForTests(m *member) bool {
	p := m.proc
	r.recordError(p.image().exeErr)
	profile, named := r.findProfile(p)
	if named {
		r.profiles[p] = profile
	} else if p.claims(browser.Crashpad) {
		profile = r.locate(p, p.handler().Database)
	}
	launch := browser.Launch{
		Invocation: &p.image().Invocation, Profile: profile.Path, Resolved: profile.Resolved, UnderDriver: m.underDriver,
	}
	return p.family().IsForTests(launch, r.tempRoots)
}

// findProfile returns false if p names no profile. Chromium rewrites its command line into one string with spaces,
// so there can be several candidates for where the profile's path ends.
func (r *treeReader) findProfile(p *proc) (findings.Profile, bool) {
	paths := p.family().ProfileCandidates(p.image().raw)
	var childPaths []string
	for _, child := range p.children {
		if more := p.family().ProfileCandidates(child.image().raw); child.isBrowserChild() && len(more) > 0 {
			childPaths = more
			break
		}
	}
	if len(paths) == 0 {
		// A headless browser creates a profile of its own, which appears only in its children's flags.
		paths, childPaths = childPaths, nil
	}
	if len(paths) == 0 {
		return findings.Profile{}, false
	}
	var existing []findings.Profile
	for _, candidate := range paths {
		if profile := r.locate(p, candidate); profile.File != nil || len(paths) == 1 {
			existing = append(existing, profile)
		}
	}
	plain, _, _ := strings.Cut(paths[len(paths)-1], " --")
	plain = browser.TrimURLs(plain)
	if len(existing) == 0 && !strings.Contains(plain, " ") || len(paths) == 1 {
		return r.locate(p, paths[0]), true
	}
	if chosen, ok := r.chooseProfile(p, existing, plain, childPaths); ok {
		return chosen, true
	}
	err := fmt.Errorf("the title of process %d does not show where its profile's path ends", p.PID)
	return findings.Profile{Browser: p.ID(), Err: err}, true
}

// chooseProfile picks one of the candidates that exist on disk, and returns false if no evidence singles one out.
// plain is the candidate that ends at the first flag or URL.
func (r *treeReader) chooseProfile(
	p *proc, existing []findings.Profile, plain string, childPaths []string,
) (findings.Profile, bool) {
	isOpen := func(c findings.Profile) bool {
		return p.hasOpenFunc(func(target string) bool { return browser.Within(target, c.Resolved) })
	}
	// In a child's title the path is followed by a flag, and never by a URL.
	childAgrees := func(c findings.Profile) bool {
		return len(childPaths) > 0 && strings.HasPrefix(childPaths[len(childPaths)-1]+" --", c.Path+" --")
	}
	plainPath := r.locate(p, plain).Path
	isPlain := func(c findings.Profile) bool { return c.Path == plainPath && len(existing) == 1 }
	for _, supports := range []func(findings.Profile) bool{isOpen, childAgrees, isPlain} {
		supported := slices.DeleteFunc(slices.Clone(existing), func(c findings.Profile) bool { return !supports(c) })
		if len(supported) == 1 {
			return supported[0], true
		}
	}
	return findings.Profile{}, false
}

// locate resolves a path in p's working directory and mount namespace.
func (r *treeReader) locate(p *proc, name string) findings.Profile {
	profile := findings.Profile{Browser: p.ID()}
	if name == "" {
		return profile
	}
	if path.IsAbs(name) {
		profile.Path, profile.Resolved = path.Clean(name), path.Clean(name)
	}
	err := process.With(p.ID(), func(dir process.Dir) error { return resolve(&profile, dir, name) })
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ENAMETOOLONG):
		profile.Err = ErrNoProfile
	case err != nil:
		r.recordError(fmt.Errorf("find the profile: %w", err))
		profile.Err = err
	}
	return profile
}

func resolve(p *findings.Profile, dir process.Dir, name string) error {
	status, err := dir.Status()
	if err != nil {
		return err
	}
	p.UID, p.GID = status.UID, status.GID
	if !path.IsAbs(name) {
		cwd, err := dir.WorkingDir()
		if err != nil {
			return err
		}
		name = cwd + "/" + name
		p.Path, p.Resolved = path.Clean(name), path.Clean(name)
	}
	resolved, id, err := dir.Resolve(name)
	if err != nil {
		return err
	}
	p.Resolved, p.File = resolved, &id
	theirs, err := dir.Link("ns/mnt")
	if ours, _ := os.Readlink("/proc/self/ns/mnt"); err == nil && theirs != ours {
		p.Err = errOtherNamespace
	}
	return err
}
