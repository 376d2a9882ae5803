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

// desktopSign says why a tree may hold a person's browser.
type desktopSign uint8

const (
	notDesktop desktopSign = iota
	headed
	flagsUnreadable
	unknownRemnant
)

// Reasons not to remove a profile.
var (
	ErrNoProfile      = errors.New("it does not exist")
	errOtherNamespace = errors.New("its browser runs in another mount namespace")
)

// classify tells a test browser from a person's.
func (r *treeReader) classify() {
	f := &r.facts
	for _, decider := range r.deciders {
		switch {
		case r.isForTests(decider):
			f.testBrowser = cmp.Or(f.testBrowser, decider)
		case decider.image().commandErr != nil:
			f.desktop = cmp.Or(f.desktop, flagsUnreadable)
		case isRemnant(decider.node):
			f.desktop = cmp.Or(f.desktop, unknownRemnant)
		default:
			f.desktop = cmp.Or(f.desktop, headed)
		}
	}
	for _, m := range r.members {
		if m.role == browser.Driver || m.depth == 0 {
			r.doubt(m.image().exeErr)
		}
		f.hasDriver = f.hasDriver || m.role == browser.Driver && !m.inBrowser
	}
}

// isForTests reports whether decider is a test browser or what remains of one, and notes its profile.
func (r *treeReader) isForTests(m *member) bool {
	decider := m.node
	r.doubt(decider.image().exeErr)
	profile, named := r.findProfile(decider)
	if named {
		r.profiles[decider] = profile
	} else if decider.claims(browser.Crashpad) {
		profile = r.locate(decider, decider.handler().Database)
	}
	launch := browser.Launch{Invocation: &decider.image().Invocation, Profile: profile.Path, Resolved: profile.Resolved, UnderDriver: m.underDriver}
	return decider.family().IsForTests(launch, r.tempRoots)
}

// findProfile returns false if decider names no profile.
func (r *treeReader) findProfile(decider *node) (findings.Profile, bool) {
	readings := decider.family().ProfileReadings(decider.image().raw)
	var ofChildren []string
	for _, child := range decider.children {
		if more := decider.family().ProfileReadings(child.image().raw); child.isTyped() && len(more) > 0 {
			ofChildren = more
			break
		}
	}
	if len(readings) == 0 {
		// A headless browser makes up a profile, and tells only its children.
		readings, ofChildren = ofChildren, nil
	}
	if len(readings) == 0 {
		return findings.Profile{}, false
	}
	var existing []findings.Profile
	for _, reading := range readings {
		if profile := r.locate(decider, reading); profile.File != nil || len(readings) == 1 {
			existing = append(existing, profile)
		}
	}
	plain, _, _ := strings.Cut(readings[len(readings)-1], " --")
	plain = browser.TrimURLs(plain)
	if len(existing) == 0 && !strings.Contains(plain, " ") || len(readings) == 1 {
		return r.locate(decider, readings[0]), true
	}
	if chosen, ok := r.choose(decider, existing, plain, ofChildren); ok {
		return chosen, true
	}
	return findings.Profile{Browser: decider.ID(), Doubt: fmt.Errorf("the title of process %d does not show where its profile's path ends", decider.PID)}, true
}

// choose picks among the readings of a rewritten title that exist. plain is the
// reading that ends at the first flag or URL.
func (r *treeReader) choose(decider *node, existing []findings.Profile, plain string, ofChildren []string) (findings.Profile, bool) {
	descriptors, _ := decider.readDescriptors() // without them, other evidence or none decides
	isOpen := func(p findings.Profile) bool {
		for _, target := range descriptors {
			if browser.Within(target, p.Resolved) {
				return true
			}
		}
		return false
	}
	// In a child's title a flag follows the path, never a URL.
	childSays := func(p findings.Profile) bool {
		return len(ofChildren) > 0 && strings.HasPrefix(ofChildren[len(ofChildren)-1]+" --", p.Path+" --")
	}
	plainPath := r.locate(decider, plain).Path
	isPlain := func(p findings.Profile) bool { return p.Path == plainPath && len(existing) == 1 }
	for _, supports := range []func(findings.Profile) bool{isOpen, childSays, isPlain} {
		supported := slices.DeleteFunc(slices.Clone(existing), func(p findings.Profile) bool { return !supports(p) })
		if len(supported) == 1 {
			return supported[0], true
		}
	}
	return findings.Profile{}, false
}

// locate follows a path as the process would.
func (r *treeReader) locate(p *node, name string) findings.Profile {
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
		profile.Doubt = ErrNoProfile
	case err != nil:
		r.doubt(fmt.Errorf("find the profile: %w", err))
		profile.Doubt = err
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
		p.Doubt = errOtherNamespace
	}
	return err
}
